"""A person's own work: what they answered, how much and how fast."""

from typing import Any

from sqlalchemy import select

from annotator.project import Project
from annotator.work.hits import hit
from db import answers, corpus
from db.progress import LONGEST_MS, finished_by, latest_times
from db.schema import Answer, Sentence

PACE_ANSWERS = 50


def history(project: Project, user_id: int, before: int | None, count: int) -> dict[str, Any]:
    """Each sentence once, the last answered first, and the `before` that gets the next page."""
    query = (
        select(Sentence, Answer.id, Answer.created_at)
        .join_from(Answer, Sentence, Sentence.id == Answer.sentence_id)
        .where(Answer.user_id == user_id, answers.LAST_WORD)
        .where(Sentence.status != "retired", corpus.VISIBLE)
    )
    if before is not None:
        query = query.where(Answer.id < before)
    with project.db.read() as session:
        names = corpus.label_names(session)
        rows = session.execute(query.order_by(Answer.id.desc()).limit(count)).all()
        hits = [hit(session, sentence, user_id, names) | {"at": at} for sentence, _, at in rows]
    return {"hits": hits, "before": rows[-1][1] if len(rows) == count else None}


def progress(project: Project, user_id: int, since: float) -> dict[str, Any]:
    """`today` counts the sentences first finished `since` the caller's own midnight."""
    with project.db.read() as session:
        total, today = finished_by(session, user_id, since)
        times = [min(ms, LONGEST_MS) for ms in latest_times(session, user_id, PACE_ANSWERS)]
    seconds = round(sum(times) / len(times) / 1000, 1) if times else None
    return {"finished": total, "today": today, "seconds_each": seconds}
