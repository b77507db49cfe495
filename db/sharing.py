"""Queries on work that several people share."""

from sqlalchemy import ColumnElement, exists, select, true
from sqlalchemy.orm import Session, aliased

from db.schema import Answer, Sentence, User


def is_annotator(session: Session, user_id: int) -> bool:
    return session.scalar(select(User.role).where(User.id == user_id)) == "annotator"


def may_see(session: Session, user_id: int) -> ColumnElement[bool]:
    """Where this person may see the answer in force. An annotator never sees a colleague's."""
    if not is_annotator(session, user_id):
        return true()
    answer = aliased(Answer)
    open_to_all = answer.import_id.is_not(None) | answer.status.in_(["partial", "skipped"])
    allowed = exists().where(
        answer.id == Sentence.answer_id, (answer.user_id == user_id) | open_to_all
    )
    return Sentence.answer_id.is_(None) | allowed.correlate(Sentence)
