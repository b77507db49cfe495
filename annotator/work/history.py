"""A person's own work: what they answered, how much and how fast."""

from typing import Any

from sqlalchemy import Select, func, select

from annotator.project import Project
from annotator.work.hits import hit
from db import answers, corpus
from db.schema import Answer, Sentence

PACE_ANSWERS = 50
# Longer than this on one sentence is taken as a break.
LONGEST_MS = 120_000


def history(project: Project, user_id: int, before: int | None, count: int) -> dict[str, Any]:
    """Each sentence once, the last answered first, and the `before` that gets the next page."""
    query = _own(user_id, Sentence, Answer.id, Answer.created_at).where(answers.LAST_WORD)
    if before is not None:
        query = query.where(Answer.id < before)
    with project.db.read() as session:
        names = corpus.label_names(session)
        rows = session.execute(query.order_by(Answer.id.desc()).limit(count)).all()
        hits = [hit(session, sentence, user_id, names) | {"at": at} for sentence, _, at in rows]
    return {"hits": hits, "before": rows[-1][1] if len(rows) == count else None}


def progress(project: Project, user_id: int, since: float) -> dict[str, Any]:
    """`today` counts the sentences first finished `since` the caller's own midnight."""
    finished = answers.given(), Answer.status == "finished"
    first = _own(user_id, func.min(Answer.created_at).label("at")).where(*finished)
    firsts = first.group_by(Answer.sentence_id).subquery()
    counting = select(func.count(), func.count().filter(firsts.c.at >= since)).select_from(firsts)
    timed = _own(user_id, Answer.elapsed_ms).where(*finished, Answer.elapsed_ms > 0)
    fresh = timed.where(Answer.replaces.is_(None)).order_by(Answer.id.desc())
    with project.db.read() as session:
        total, today = session.execute(counting).one()
        times = [min(ms, LONGEST_MS) for ms in session.scalars(fresh.limit(PACE_ANSWERS))]
    seconds = round(sum(times) / len(times) / 1000, 1) if times else None
    return {"finished": total, "today": today, "seconds_each": seconds}


def _own(user_id: int, *columns: Any) -> Select:
    query = select(*columns).select_from(Answer).join(Sentence, Sentence.id == Answer.sentence_id)
    return query.where(Answer.user_id == user_id, Sentence.status != "retired", corpus.VISIBLE)
