"""Queries on jobs, model versions and the worker's row."""

import time
import zlib
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Row, bindparam, exists, func, select, update
from sqlalchemy.orm import Session, aliased, undefer

from db.answers import standing
from db.corpus import CONTROL, SCORED, TRAINING, VISIBLE, labelled, settings
from db.head_start import predicted
from db.schema import Answer, Import, Job, ModelVersion, Sentence, Worker

ACTIVE = ("queued", "running")
MOST_SCORED = 1000
MOST_WAITING = 300
MILESTONE_GROWTH = 1.25

_NEWEST = select(ModelVersion).order_by(ModelVersion.id.desc())
_READ = ModelVersion.readings.is_not(None)
_SENTENCE = (
    Sentence.id,
    Sentence.text,
    Sentence.tokens,
    Sentence.status,
    Answer.spans,
    Answer.unsure,
    Answer.label_set_version,
)
# Every poll runs these, and building a query takes longer than running it.
_IDS = _NEWEST.with_only_columns(ModelVersion.id).limit(1).correlate(None)
_IN_USE = func.coalesce(
    _IDS.where(ModelVersion.pinned.is_(True)).scalar_subquery(),
    _IDS.where(~ModelVersion.rejected).scalar_subquery(),
)
_CURRENT = select(ModelVersion).where(ModelVersion.id == _IN_USE)
# The version in use and those that were before it, newest first.
_LINEAGE = _NEWEST.where(
    ModelVersion.id <= _IN_USE, ~ModelVersion.rejected | (ModelVersion.id == _IN_USE)
)
_SCORES = _LINEAGE.with_only_columns(ModelVersion.scores).where(_READ).limit(1)
_LAST_JOB = select(Job).order_by(Job.id.desc()).limit(1)
_LAST_JOB_IN = _LAST_JOB.where(Job.state.in_(bindparam("states", expanding=True)))
_WORKER = select(Worker)


def current_version(session: Session) -> ModelVersion | None:
    return session.scalar(_CURRENT)


def latest_scores(session: Session) -> dict[str, Any] | None:
    """Scoring trails fitting by a moment, so these may be the previous version's."""
    return session.scalar(_SCORES)


def read_versions(session: Session, limit: int = 60) -> list[ModelVersion]:
    """Those whose readings of the control sentences are kept, up to the one in use."""
    query = _LINEAGE.where(_READ).options(undefer(ModelVersion.readings))
    return list(session.scalars(query.limit(limit)))[::-1]


def thin_readings(session: Session, version: ModelVersion) -> None:
    """Drop the readings before this version's, unless they mark growth or flank a retrain."""
    query = _NEWEST.where(_READ, ModelVersion.id < version.id, ~ModelVersion.rejected)
    match session.scalars(query.limit(2)).all():
        case [last, before] if before.anchor_folder == last.anchor_folder == version.anchor_folder:
            # It may also be the first to have read control sentences that came later.
            sizes = [(v.sentences, len(v.readings or ())) for v in (last, before)]
            if all(new <= MILESTONE_GROWTH * old for new, old in zip(*sizes, strict=True)):
                last.readings = None


def notable_versions(session: Session, limit: int) -> list[ModelVersion]:
    """Newest first: the one in use, the retrains, and the milestones between."""
    notable = _READ | (ModelVersion.kind != "quick")
    found = {*session.scalars(_NEWEST.where(notable).limit(limit)), current_version(session)}
    return sorted(filter(None, found), key=lambda version: -version.id)


def fingerprint(session: Session, which: ColumnElement[bool] = TRAINING) -> int:
    """Changes with any new, corrected or undone answer, or the labels. 0 if there is nothing."""
    query = select(func.count(), func.sum(Sentence.answer_id), func.sum(Sentence.id)).where(which)
    count, *sums = session.execute(query).one()
    return count and 1 + zlib.crc32(
        f"{count} {sums} {settings(session).label_set_version}".encode()
    )


def control_sentences(session: Session) -> list[Row]:
    """The finished ones that scores are taken on, then some that are yet to be finished."""
    query = select(*_SENTENCE).outerjoin(Answer, Answer.id == Sentence.answer_id)
    waiting = CONTROL & Sentence.status.in_(["untouched", "skipped", "partial", "disputed"])
    return [
        row
        for which, most in ((SCORED, MOST_SCORED), (waiting, MOST_WAITING))
        for row in session.execute(query.where(which).order_by(Sentence.digest).limit(most))
    ]


def answers_after(session: Session, answer_id: int, limit: int) -> Sequence[Row]:
    """Training sentences first finished since, each with any imported prediction, oldest first."""
    earlier = aliased(Answer)
    learnt = exists().where(
        earlier.sentence_id == Sentence.id, earlier.id <= answer_id, earlier.status == "finished"
    )
    query = (
        select(*_SENTENCE, predicted(Sentence.id).label("predicted"))
        .join(Answer, Answer.id == Sentence.answer_id)
        .where(Sentence.answer_id > answer_id, Answer.status == "finished", VISIBLE)
        .where(Sentence.control.is_not(True), Answer.kind.is_(None), ~learnt)
    )
    return session.execute(query.order_by(Sentence.answer_id.desc()).limit(limit)).all()[::-1]


def answers_to_suggestions(session: Session, about: int = 3000) -> Sequence[Row]:
    """An even sample of the answers that had suggestions, each with its `number` among them."""
    first_hand = Answer.status == "finished", Answer.kind.is_(None), standing()
    suggested = Answer.shown.is_not(None), *first_hand
    number = func.row_number().over(order_by=Answer.id).label("number")
    total = session.scalar(select(func.count()).where(*suggested)) or 0
    rows = (
        select(number, Answer.shown, Answer.spans, Answer.elapsed_ms).where(*suggested).subquery()
    )
    return session.execute(select(rows).where(rows.c.number % (1 + total // about) == 0)).all()


def last_job(session: Session, *states: str) -> Job | None:
    return session.scalar(_LAST_JOB_IN, {"states": states}) if states else session.scalar(_LAST_JOB)


def learnt_withdrawn(session: Session) -> bool:
    """Whether the last retrain that was promoted had sentences that are withdrawn now."""
    job = last_job(session, "done")
    if job is None or not session.scalar(select(exists().where(Import.withdrawn))):
        return False
    known = exists().where(Answer.sentence_id == Sentence.id, Answer.id <= job.last_answer_id)
    return labelled(session, TRAINING & known).sentences < job.sentences


def end_jobs(session: Session, states: Sequence[str], state: str, error: str | None = None) -> None:
    ending = update(Job).where(Job.state.in_(states))
    session.execute(ending.values(state=state, error=error, ended_at=time.time()))


def worker(session: Session) -> Worker:
    return session.scalars(_WORKER).one()


def report(session: Session, **fields: Any) -> None:
    session.execute(update(Worker).values(**fields))
