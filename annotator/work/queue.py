"""Hands out sentences, each leased to one caller and with the model's suggestions."""

import time
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from annotator.project import Project
from annotator.work import overlap
from annotator.work.presenting import present
from db import corpus, queue, sharing, training
from db.schema import Lease, Sentence, Suggestion

LEASE_SECONDS = 300


def next_sentences(
    project: Project,
    user_id: int,
    count: int,
    *,
    client: str | None = None,
    holding: Sequence[int] = (),
    aside: bool = False,
) -> dict[str, Any]:
    """New sentences, and the latest word on those that a client says it is `holding`.

    The client's other leases end. Sentences that were set aside follow the untouched ones: once,
    or with `aside` as often as they are set aside.
    """
    now = time.time()
    with project.db.write() as session:
        own = (Lease.user_id == user_id) & (Lease.client == (client or ""))
        dropped = own & Lease.sentence_id.not_in(holding)
        session.execute(delete(Lease).where((Lease.expires_at < now) | dropped))
        rows = session.scalars(select(Lease).where(Lease.sentence_id.in_(holding)))
        leases = {row.sentence_id: row for row in rows}
        free = [id for id in dict.fromkeys(holding) if id not in leases]
        resumed = {id: why for id in free if (why := _reason_to_resume(session, user_id, id))}
        leases |= {row.sentence_id: row for row in _lease(session, user_id, client, resumed)}
        held = [leases[id] for id in dict.fromkeys(holding) if id in leases]
        held = [row for row in held if (row.user_id, row.client) == (user_id, client)]
        for row in held:
            # Renewing only now and then spares most polls a write to disk.
            if row.expires_at < now + LEASE_SECONDS - 30:
                row.expires_at = now + LEASE_SECONDS
        fresh = _lease(session, user_id, client, _pick(session, user_id, count, aside))
    with project.db.read() as session:

        def leased(row: Lease) -> dict[str, Any]:
            sentence = session.get_one(Sentence, row.sentence_id)
            return present(session, sentence, user_id, row.reason)

        return {
            "sentences": [leased(row) for row in fresh],
            "held": [leased(row) for row in held],
            "progress": _progress(session),
            "model": _model(session),
            "label_set_version": corpus.settings(session).label_set_version,
        }


def release_all(project: Project) -> None:
    with project.db.write() as session:
        session.execute(delete(Lease))


def _lease(
    session: Session, user_id: int, client: str | None, reasons: dict[int, str]
) -> list[Lease]:
    if not reasons:
        return []
    sentences = session.scalars(select(Sentence).where(Sentence.id.in_(reasons))).all()
    for id in overlap.choose(session, sentences):
        reasons[id] = reasons[id] if reasons[id] in ("again", "control") else "overlap"
    holder = {"user_id": user_id, "client": client, "expires_at": time.time() + LEASE_SECONDS}
    rows = [Lease(sentence_id=id, reason=reason, **holder) for id, reason in reasons.items()]
    session.add_all(rows)
    return rows


def _pick(session: Session, user_id: int, count: int, aside: bool) -> dict[int, str]:
    """The sentences to hand out, in order, each with the reason."""
    if not count:
        return {}
    every = corpus.settings(session).control_every
    recent = queue.latest_served(session, every)
    control = queue.shuffled(session, count, control=True)
    picked: dict[int, str] = {}
    due, usual = (
        (pair for pair in pairs if pair[0] not in picked)
        for pairs in (
            zip(control, repeat("control")),
            _by_priority(session, user_id, count, aside, control),
        )
    )
    while len(picked) < count:
        is_due = 0 < every == len(recent) and not any(recent[:-1])
        pick = (is_due and next(due, None)) or next(usual, None)
        if pick is None:
            break
        picked[pick[0]] = pick[1]
        recent = [pick[1] == "control", *recent][:every]
    return picked


def _by_priority(
    session: Session, user_id: int, count: int, aside: bool, control: Sequence[int]
) -> Iterator[tuple[int, str]]:
    """Each query runs only when those before it have run dry."""
    yield from zip(sharing.second_opinions(session, count, user_id, 0), repeat("overlap"))
    yield from zip(sharing.revisits(session, count, user_id, 0), repeat("again"))
    yield from zip(queue.best_ranked(session, count), repeat("uncertain"))
    yield from zip(queue.shuffled(session, count, control=False), repeat("random"))
    yield from zip(control, repeat("control"))
    yield from zip(queue.set_aside(session, count, user_id, again=aside), repeat("aside"))
    tries = None if aside else 1
    yield from zip(sharing.second_opinions(session, count, user_id, tries), repeat("overlap"))
    yield from zip(sharing.revisits(session, count, user_id, tries), repeat("again"))


def _reason_to_resume(session: Session, user_id: int, sentence_id: int) -> str | None:
    sentence = session.scalar(select(Sentence).where(Sentence.id == sentence_id, corpus.VISIBLE))
    if sentence is None or sentence.status == "retired":
        return None
    if sentence.status in ("finished", "disputed"):
        if sharing.second_opinions(session, 1, user_id, None, only=sentence_id):
            return "overlap"
        return "again" if sharing.revisits(session, 1, user_id, None, only=sentence_id) else None
    if sentence.control:
        return "control"
    if sentence.status != "untouched":
        return "aside"
    ranked = session.scalar(select(Suggestion.id).where(Suggestion.sentence_id == sentence_id))
    return "uncertain" if ranked else "random"


def _progress(session: Session) -> dict[str, int]:
    counts = corpus.sentence_counts(session)
    return {
        "total": counts.total(),
        "finished": counts["finished"] + counts["disputed"],
        "untouched": counts["untouched"],
        "aside": counts["skipped"] + counts["partial"],
    }


def _model(session: Session) -> dict[str, Any]:
    version, worker = training.current_version(session), training.worker(session)
    scores = training.latest_scores(session)
    job = training.last_job(session, "running")
    return {
        "version": version and version.id,
        "f1": scores and scores["f1"],
        "interval": scores and scores["interval"],
        "activity": worker.activity,
        "error": worker.error,
        "retrain": job and job.progress,
    }
