"""Hands out sentences, each leased to one caller and with the model's suggestions."""

import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

from sqlalchemy import Row, delete, insert, select
from sqlalchemy.orm import Session

from annotator.project import Project
from annotator.work import overlap
from annotator.work.presenting import present_all
from db import corpus, queue, sharing, training
from db.schema import Lease, Suggestion

LEASE_SECONDS = 300
# Renewing only now and then spares most polls a write.
RENEWAL_SECONDS = 30
Reasons = dict[int, str]  # sentences in the order of handing out, each with why it was chosen
# Editors hold sentences in reserve. So these wait here, and an answer waits behind one at most.
_leasing = threading.Lock()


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
    if not count:
        with project.db.read() as session:
            leases = queue.held(session, user_id, client)
            if leases.keys() == set(holding) and not _are_due(leases.values()):
                return _reply(session, user_id, {}, {id: leases[id].reason for id in holding})
    with _leasing, project.db.write() as session:
        held = _keep(session, user_id, client, holding)
        fresh = _lease(session, user_id, client, _pick(session, user_id, count, aside))
    with project.db.read() as session:
        return _reply(session, user_id, fresh, held)


def release_all(project: Project) -> None:
    with project.db.write() as session:
        session.execute(delete(Lease))


def _are_due(leases: Iterable[Row]) -> bool:
    return any(row.expires_at < time.time() + LEASE_SECONDS - RENEWAL_SECONDS for row in leases)


def _keep(session: Session, user_id: int, client: str | None, holding: Sequence[int]) -> Reasons:
    """Renew the client's leases on these, and take up again those that had lapsed."""
    queue.drop(session, user_id, client, holding)
    leases = {id: row for id, row in queue.held(session, user_id, client).items() if id in holding}
    if _are_due(leases.values()):
        queue.renew(session, list(leases), time.time() + LEASE_SECONDS)
    lapsed = [id for id in dict.fromkeys(holding) if id not in leases]
    resumed = {id: why for id in lapsed if (why := _reason_to_resume(session, user_id, id))}
    reasons = {id: row.reason for id, row in leases.items()}
    reasons |= _lease(session, user_id, client, resumed)
    return {id: reasons[id] for id in holding if id in reasons}


def _lease(session: Session, user_id: int, client: str | None, reasons: Reasons) -> Reasons:
    if not reasons:
        return {}
    for id in overlap.choose(session, corpus.sentences(session, list(reasons))):
        reasons[id] = reasons[id] if reasons[id] in ("again", "control") else "overlap"
    holder = {"user_id": user_id, "client": client, "expires_at": time.time() + LEASE_SECONDS}
    rows = [{"sentence_id": id, "reason": reason} | holder for id, reason in reasons.items()]
    session.connection().execute(insert(Lease), rows)
    return reasons


def _pick(session: Session, user_id: int, count: int, aside: bool) -> Reasons:
    if not count:
        return {}
    every = corpus.settings(session).control_every
    recent = queue.latest_served(session, every)
    control = queue.shuffled(session, count, control=True)
    picked: Reasons = {}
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
    sentence = corpus.visible_sentence(session, sentence_id)
    if sentence is None or sentence.status == "retired" or queue.is_leased(session, sentence_id):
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


def _reply(session: Session, user_id: int, fresh: Reasons, held: Reasons) -> dict[str, Any]:
    presented = present_all(session, user_id, fresh | held)
    return {
        "sentences": [presented[id] for id in fresh],
        "held": [presented[id] for id in held],
        "progress": _progress(session),
        "model": _model(session),
        "label_set_version": corpus.settings(session).label_set_version,
    }


def _progress(session: Session) -> dict[str, int]:
    counts = corpus.sentence_counts(session)
    return {
        "total": counts.total(),
        "finished": counts["finished"],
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
