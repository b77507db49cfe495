"""Sums over the whole corpus, each in one query."""

import re
from collections import Counter
from collections.abc import Sequence

from sqlalchemy import Integer, Row, bindparam, case, func, select, text
from sqlalchemy.orm import Session

from db.answers import given
from db.corpus import FINISHED, is_live
from db.labels import Names
from db.schema import Answer, Sentence
from db.schema.answers import SENT_FINISHED
from db.schema.teamwork import Revisit

# A sentence that stayed on screen for longer was left there.
LONGEST_MS = 300_000
DAY = 24 * 3600
# As a set of ids, they are read in the order in which they are stored: six times as fast.
_IN_FORCE = Answer.id.in_(select(Sentence.answer_id).where(FINISHED))
_UNDONE = select(Answer.undoes).where(Answer.undoes.is_not(None)).correlate(None)
# The finished answers that people sent and that stand. Their index holds all that this asks.
_FINISHES = text(SENT_FINISHED), Answer.id.not_in(_UNDONE), is_live(Answer.sentence_id)
_OWN_FIRSTS = (
    select(func.min(Answer.created_at).label("at"))
    .where(Answer.user_id == bindparam("user"), *_FINISHES)
    .group_by(Answer.sentence_id)
    .subquery()
)
_OWN_COUNTS = select(func.count(), func.count().filter(_OWN_FIRSTS.c.at >= bindparam("since")))
_OWN_TIMES = (
    select(Answer.elapsed_ms)
    .where(Answer.user_id == bindparam("user"), given(), Answer.status + "" == "finished")
    .where(Answer.elapsed_ms > 0, Answer.replaces.is_(None), is_live(Answer.sentence_id))
    .order_by(Answer.id.desc())
    .limit(bindparam("count"))
)


def finished_by(session: Session, user_id: int, since: float) -> tuple[int, int]:
    """How many sentences a person has finished: in all, and for the first time `since`."""
    total, recent = session.execute(_OWN_COUNTS, {"user": user_id, "since": since}).one()
    return total, recent


def latest_times(session: Session, user_id: int, count: int) -> Sequence[int]:
    """The milliseconds that a person's newest sentences took, but for corrections."""
    return [*filter(None, session.scalars(_OWN_TIMES, {"user": user_id, "count": count}))]


def finished(session: Session, names: Names) -> tuple[Counter[int], Counter[int]]:
    """Distinct finished sentences by label set, and their entities by label, retired ones too."""
    label_sets: Counter[int] = Counter()
    entities: Counter[int] = Counter()
    query = select(Answer.label_set_version, func.count(), func.group_concat(Answer.spans))
    query = query.where(_IN_FORCE).group_by(Answer.label_set_version)
    for version, sentences, stored in session.execute(query):
        label_sets[version] = sentences
        # The label closes each stored span. Reading that as text is twice as quick as reading JSON.
        for id, count in Counter(re.findall(r", ?(\d+)\]", stored)).items():
            entities[names.merged(int(id))] += count
    return label_sets, entities


def revisits(session: Session) -> dict[int, int]:
    query = select(Revisit.label_id, func.count()).where(Revisit.pending.is_(True))
    query = query.where(is_live(Revisit.sentence_id))
    return dict(session.execute(query.group_by(Revisit.label_id)).all())


def work_by_day(session: Session, utc_offset: int) -> Sequence[Row]:
    """For each person and day, sums over the first finished answer that they gave each sentence."""
    firsts = select(func.min(Answer.id)).where(*_FINISHES)
    day = ((Answer.created_at + utc_offset) / DAY).cast(Integer)
    from_model = Answer.model_version.is_not(None) | (func.json_array_length(Answer.shown) > 0)
    # One that started from saved labels differs from the suggestions without any correction.
    suggested = Answer.shown.is_not(None) & from_model & Answer.based_on.is_(None)
    query = select(
        Answer.user_id,
        day.label("day"),
        func.count().label("sentences"),
        func.count(Answer.elapsed_ms).label("timed"),
        func.total(func.min(Answer.elapsed_ms, LONGEST_MS)).label("milliseconds"),
        func.count(case((suggested, 1))).label("suggested"),
        func.count(case((suggested & (Answer.shown != Answer.spans), 1))).label("changed"),
    ).where(Answer.id.in_(firsts.group_by(Answer.user_id, Answer.sentence_id)))
    return session.execute(query.group_by(Answer.user_id, day)).all()
