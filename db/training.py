"""Queries on jobs, model versions and the worker's row."""

import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from db.schema import Job, ModelVersion, Worker

ACTIVE = ("queued", "running")


def current_version(session: Session) -> ModelVersion | None:
    return session.scalar(select(ModelVersion).order_by(ModelVersion.id.desc()).limit(1))


def latest_scores(session: Session) -> dict[str, Any] | None:
    """Scoring trails fitting by a moment, so these may be the previous version's."""
    scored = select(ModelVersion.scores).where(ModelVersion.scores.is_not(None))
    return session.scalar(scored.order_by(ModelVersion.id.desc()).limit(1))


def notable_versions(session: Session, limit: int) -> Sequence[ModelVersion]:
    """Newest first: the one in use, each retrain, and the last one scored before each retrain."""
    newest = select(ModelVersion.id).order_by(ModelVersion.id.desc())
    retrains = session.scalars(newest.where(ModelVersion.kind == "retrain").limit(limit)).all()
    scored = select(func.max(ModelVersion.id)).where(ModelVersion.scores.is_not(None))
    ids = {*retrains, session.scalar(newest.limit(1)), session.scalar(scored)}
    ids |= {session.scalar(scored.where(ModelVersion.id < retrain)) for retrain in retrains}
    query = select(ModelVersion).where(ModelVersion.id.in_(ids)).order_by(ModelVersion.id.desc())
    return session.scalars(query.limit(limit)).all()


def last_job(session: Session, *states: str) -> Job | None:
    query = select(Job).order_by(Job.id.desc()).limit(1)
    return session.scalar(query.where(Job.state.in_(states)) if states else query)


def end_jobs(session: Session, states: Sequence[str], state: str, error: str | None = None) -> None:
    ending = update(Job).where(Job.state.in_(states))
    session.execute(ending.values(state=state, error=error, ended_at=time.time()))


def worker(session: Session) -> Worker:
    return session.get_one(Worker, 1)


def report(session: Session, **fields: Any) -> None:
    session.execute(update(Worker).values(**fields))
