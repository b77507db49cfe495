"""Which answers stand, and which one is in force for a sentence."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import ColumnElement, Row, and_, bindparam, exists, select, update
from sqlalchemy.orm import Session, aliased

from db.corpus import DONE
from db.schema import Answer, Occurrence, Sentence

# A file's answer takes over from one that says less, or from another file's that says as much.
RANKS = {"skipped": 1, "partial": 2, "finished": 3}


def standing(answer: type[Answer] = Answer) -> ColumnElement[bool]:
    """Neither an undo, nor undone, nor from an import that is not in force."""
    undo = aliased(Answer)
    return and_(
        answer.undoes.is_(None),
        ~exists().where(undo.undoes == answer.id),
        answer.import_id.is_(None) | answer.import_id.in_(DONE),
    )


def given(answer: type[Answer] = Answer) -> ColumnElement[bool]:
    """A standing answer that a person sent with that very sentence before them."""
    return and_(answer.key.is_not(None), answer.batch.is_(None), standing(answer))


_later = aliased(Answer)
LAST_WORD = and_(
    given(),
    ~exists().where(
        _later.sentence_id == Answer.sentence_id,
        # The + keeps SQLite on the sentence's index.
        _later.user_id + 0 == Answer.user_id,
        _later.id > Answer.id,
        given(_later),
    ),
)
FLAGGED = and_(Answer.flag.is_not(None), LAST_WORD)


def given_by(session: Session, user_id: int, sentence_id: int) -> Sequence[Answer]:
    """A person's standing answers to a sentence, newest first."""
    own = Answer.sentence_id == sentence_id, Answer.user_id + 0 == user_id, given()
    return session.scalars(select(Answer).where(*own).order_by(Answer.id.desc())).all()


def in_force(answers: Sequence[Row]) -> Row | None:
    """The one that trains and exports, of a sentence's standing answers from the oldest on."""
    best = None
    for answer in answers:
        if best is None:
            best = answer
        elif answer.import_id is not None:
            if RANKS[answer.status] >= RANKS[best.status] + (best.import_id is None):
                best = answer
        # A skip says nothing about the labels, so it never displaces any.
        elif answer.status != "skipped" or best.status == "skipped":
            best = answer
    return best


def refresh(session: Session, sentence_ids: Sequence[int]) -> None:
    """Bring these sentences' status and answer in force up to date with their answers."""
    session.flush()
    columns = Answer.id, Answer.sentence_id, Answer.status, Answer.import_id, Answer.user_id
    query = select(*columns).where(Answer.sentence_id.in_(sentence_ids), standing())
    answers = defaultdict(list)
    for answer in session.execute(query.order_by(Answer.id)):
        answers[answer.sentence_id].append(answer)
    chosen = {id: in_force(answers[id]) for id in sentence_ids}
    changes = [
        {"row": id, "status": best.status if best else "untouched", "answer_id": best and best.id}
        for id, best in chosen.items()
    ]
    if changes:
        live = Sentence.id == bindparam("row"), Sentence.status != "retired"
        session.connection().execute(update(Sentence).where(*live), changes)
    session.expire_all()


def refresh_places(session: Session, sentence_ids: Sequence[int]) -> None:
    """A file's labels for one place hold there, unless a person's answer is in force."""
    by_person = (
        select(Sentence.id)
        .join(Answer, Answer.id == Sentence.answer_id)
        .where(Sentence.id.in_(sentence_ids), Answer.import_id.is_(None))
    )
    for_this_place = select(Answer.id).where(
        Answer.sentence_id == Occurrence.sentence_id,
        Answer.document_id == Occurrence.document_id,
        Answer.start == Occurrence.start,
        Answer.import_id.in_(DONE),
        Answer.status != "skipped",
    )
    newest = for_this_place.order_by(Answer.id.desc()).limit(1).scalar_subquery()
    theirs = session.scalars(by_person).all()
    places = update(Occurrence).execution_options(synchronize_session=False)
    labelled = Occurrence.sentence_id.in_(theirs), Occurrence.answer_id.is_not(None)
    session.execute(places.where(*labelled).values(answer_id=None))
    if rest := set(sentence_ids) - set(theirs):
        session.execute(places.where(Occurrence.sentence_id.in_(rest)).values(answer_id=newest))
