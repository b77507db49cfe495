"""Hands out sentences, each leased to one caller and with the model's suggestions."""

import time
from collections.abc import Sequence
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

        def lease(sentence_id: int, reason: str) -> Lease:
            if reason != "again" and overlap.choose(session, sentence_id) and reason != "control":
                reason = "overlap"
            row = Lease(sentence_id=sentence_id, user_id=user_id, client=client, reason=reason)
            row.expires_at = now + LEASE_SECONDS
            session.add(row)
            return row

        own = (Lease.user_id == user_id) & (Lease.client == (client or ""))
        dropped = own & Lease.sentence_id.not_in(holding)
        session.execute(delete(Lease).where((Lease.expires_at < now) | dropped))
        held = []
        for sentence_id in dict.fromkeys(holding):
            row = session.scalar(select(Lease).where(Lease.sentence_id == sentence_id))
            if row is None and (reason := _reason_to_resume(session, user_id, sentence_id)):
                held.append(lease(sentence_id, reason))
            elif row is not None and (row.user_id, row.client) == (user_id, client):
                # Renewing only now and then spares most polls a write to disk.
                if row.expires_at < now + LEASE_SECONDS - 30:
                    row.expires_at = now + LEASE_SECONDS
                held.append(row)
        fresh: list[Lease] = []
        while len(fresh) < count and (pick := _pick(session, user_id, aside)):
            fresh.append(lease(*pick))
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


def _pick(session: Session, user_id: int, aside: bool) -> tuple[int, str] | None:
    untouched = Sentence.status == "untouched"
    every = corpus.settings(session).control_every
    recent = queue.latest_served(session, every)
    control = queue.first_shuffled(session, Sentence.control.is_(True), untouched)
    if control and 0 < every == len(recent) and not any(recent[:-1]):
        return control, "control"
    if second := sharing.next_overlap(session, user_id, most_tries=0):
        return second, "overlap"
    if outdated := sharing.next_revisit(session, user_id, most_tries=0):
        return outdated, "again"
    if ranked := queue.best_ranked(session):
        return ranked, "uncertain"
    if shuffled := queue.first_shuffled(session, ~Sentence.control, untouched):
        return shuffled, "random"
    if control:
        return control, "control"
    if skipped := queue.longest_set_aside(session, user_id, again=aside):
        return skipped, "control" if session.get_one(Sentence, skipped).control else "aside"
    tries = None if aside else 1
    if second := sharing.next_overlap(session, user_id, most_tries=tries):
        return second, "overlap"
    if outdated := sharing.next_revisit(session, user_id, most_tries=tries):
        return outdated, "again"
    return None


def _reason_to_resume(session: Session, user_id: int, sentence_id: int) -> str | None:
    sentence = session.scalar(select(Sentence).where(Sentence.id == sentence_id, corpus.VISIBLE))
    if sentence is None or sentence.status == "retired":
        return None
    if sentence.status in ("finished", "disputed"):
        if sharing.next_overlap(session, user_id, only=sentence_id):
            return "overlap"
        return "again" if sharing.next_revisit(session, user_id, only=sentence_id) else None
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
