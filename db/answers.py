"""Which answers stand, and which one is in force for a sentence."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import (
    BindParameter,
    ColumnElement,
    String,
    and_,
    bindparam,
    delete,
    exists,
    func,
    insert,
    or_,
    select,
    update,
)
from sqlalchemy.orm import Session, aliased

from db import consensus
from db.corpus import DONE
from db.labels import Names, label_names
from db.schema import LOCAL_USER, Answer, Label, Occurrence, Sentence
from db.schema.teamwork import Comparison, Dismissal, Overlap, Revisit

# The same for all the copies of a document, of which a file has one for each of its authors.
_PLACE = (
    select(func.coalesce(Occurrence.original_id, Occurrence.id))
    .where(Answer.import_id.is_not(None), Answer.user_id != LOCAL_USER)
    .where(Occurrence.document_id == Answer.document_id, Occurrence.start == Answer.start)
    .label("place")
)
_SAID = (
    *(Answer.id, Answer.sentence_id, Answer.document_id, Answer.start, Answer.end),
    *(Answer.user_id, Answer.import_id, Answer.status, Answer.kind, Answer.batch),
    *(Answer.spans, Answer.unsure, Answer.label_set_version, _PLACE),
)


# Building these takes longer than running them.
@lru_cache(8)
def standing(answer: type[Answer] = Answer) -> ColumnElement[bool]:
    """What someone said and has not undone, in person or in an import that is in force."""
    undo = aliased(Answer)
    return and_(
        answer.undoes.is_(None),
        answer.status != "disputed",
        ~exists().where(undo.undoes == answer.id),
        # The + keeps SQLite off the import's index, under which all people's answers are one.
        (answer.import_id + 0).is_(None) | (answer.import_id + 0).in_(DONE),
    )


@lru_cache(8)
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
FLAGGED = and_(
    Answer.flag.is_not(None),
    LAST_WORD,
    ~exists().where(Dismissal.key == "flag " + Answer.id.cast(String)),
)

# Every answer runs these.
_IDS: BindParameter[list[int]] = bindparam("ids", expanding=True)
_KEYED = select(Answer).where(Answer.key == bindparam("key"))
_GIVEN = (
    select(Answer)
    .where(Answer.sentence_id == bindparam("sentence"), Answer.user_id + 0 == bindparam("user"))
    .where(given())
    .order_by(Answer.id.desc())
)
_STANDING = select(*_SAID).where(Answer.sentence_id.in_(_IDS), standing()).order_by(Answer.id)
_FROM_FILES = select(exists().where(Answer.sentence_id.in_(_IDS), Answer.import_id + 0 > 0))
_PUT_IN_FORCE = update(Sentence).where(
    Sentence.id == bindparam("row"), Sentence.status != "retired"
)
_OVERLAPS = select(Overlap).where(Overlap.sentence_id.in_(_IDS))
_OUTDATED = exists().where(
    Sentence.id == Revisit.sentence_id,
    Sentence.status == "finished",
    Answer.id == Sentence.answer_id,
    Label.id == Revisit.label_id,
    Answer.label_set_version < Label.label_set_version,
)
_REVISITED = update(Revisit).where(Revisit.sentence_id.in_(_IDS)).values(pending=_OUTDATED)
_UNCOMPARED = delete(Comparison).where(Comparison.sentence_id.in_(_IDS))


def marking(label_ids: Sequence[int]) -> ColumnElement[bool]:
    """True of an answer with an entity that has one of these labels."""
    # The label closes each stored span. Reading that as text spares parsing the JSON.
    stored = func.replace(Answer.spans, " ", "")
    return or_(*(func.instr(stored, f",{id}]") > 0 for id in label_ids))


def with_key(session: Session, key: str) -> Answer | None:
    return session.scalar(_KEYED, {"key": key})


def given_by(session: Session, user_id: int, sentence: Sentence) -> Sequence[Answer]:
    """A person's standing answers to a sentence, newest first."""
    if sentence.answer_id is None:
        return ()
    return session.scalars(_GIVEN, {"sentence": sentence.id, "user": user_id}).all()


def any_from_files(session: Session, sentence_ids: Sequence[int]) -> bool:
    return session.scalars(_FROM_FILES, {"ids": sentence_ids}).one()


def open_flag(session: Session, answer: Answer) -> str | None:
    if answer.flag is None:
        return None
    return session.scalar(select(Answer.flag).where(Answer.id == answer.id, FLAGGED))


def outcomes(session: Session, sentence_ids: Sequence[int]) -> dict[int, consensus.Outcome]:
    answers = defaultdict(list)
    for answer in session.execute(_STANDING, {"ids": sentence_ids}):
        answers[answer.sentence_id].append(answer)
    return {id: consensus.outcome(answers[id]) for id in sentence_ids}


def refresh(session: Session, sentence_ids: Sequence[int]) -> None:
    """Bring these sentences' status and answer in force up to date with their answers."""
    session.flush()
    found = outcomes(session, sentence_ids)
    several = any(len(outcome.versions) > 1 for outcome in found.values())
    names = label_names(session) if several else Names(())
    changes = []
    for id, outcome in found.items():
        best = _in_force(session, outcome, names)
        status = best.status if best else "untouched"
        changes.append({"row": id, "status": status, "answer_id": best and best.id})
    if changes:
        session.connection().execute(_PUT_IN_FORCE, changes)
        _follow(session, found)
    session.flush()
    session.expire_all()


def _in_force(session: Session, outcome: consensus.Outcome, names: Names) -> consensus.Said | None:
    versions = outcome.versions
    if len(versions) < 2:
        return versions[0] if versions else outcome.latest
    agreed, disputed = consensus.compare(versions, names)
    # Where each lacked a label that another used, no one answer has it all.
    whole = [answer for answer in versions if sorted(names.current(answer.spans)) == agreed]
    if whole and not disputed:
        return consensus.fullest(whole)
    best = consensus.fullest(versions)
    doubts = (*disputed, *(stretch for answer in versions for stretch in answer.unsure or ()))
    summary: dict[str, Any] = {
        "status": "disputed",
        "spans": agreed,
        "unsure": [list(pair) for pair in sorted({(row[0], row[1]) for row in doubts})],
        "label_set_version": best.label_set_version,
    }
    present = select(Answer).join(Sentence, Sentence.answer_id == Answer.id)
    dispute = session.scalar(present.where(Sentence.id == best.sentence_id))
    if dispute is None or any(getattr(dispute, name) != value for name, value in summary.items()):
        place = "sentence_id", "document_id", "start", "end"
        dispute = Answer(**summary, **{name: getattr(best, name) for name in place})
        session.add(dispute)
        session.flush()
    return dispute


def _follow(session: Session, found: dict[int, consensus.Outcome]) -> None:
    """Update who is still wanted for these sentences, and whose answers are to be compared."""
    these, connection = {"ids": list(found)}, session.connection()
    for overlap in session.scalars(_OVERLAPS, these):
        outcome = found[overlap.sentence_id]
        done = overlap.people if outcome.overruled else len(outcome.independent)
        overlap.missing = max(0, overlap.people - done)
    connection.execute(_REVISITED, these)
    connection.execute(_UNCOMPARED, these)
    if compared := [
        {"sentence_id": id, "answer_ids": [answer.id for answer in outcome.independent]}
        for id, outcome in found.items()
        if len(outcome.independent) > 1
    ]:
        connection.execute(insert(Comparison), compared)
