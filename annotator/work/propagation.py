"""Label every occurrence: finds a phrase in unfinished sentences, and partly labels them."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, and_, func, select
from sqlalchemy.orm import Session

from annotator.errors import UserError
from annotator.project import Project
from annotator.text.values import Token
from annotator.work import answers
from annotator.work.answers import Key, Number, Stretch
from annotator.work.hits import pieces
from annotator.work.presenting import starting_point, whole_tokens
from db import corpus, sharing
from db.schema import Answer, Sentence

PAGE = 100
MOST_PLACES = 500
# A phrase such as "an" lies inside far more words than it is one, so a request reads no more.
MOST_READ = 3000
AROUND = 110


class Place(Stretch):
    sentence_id: Number


class Phrase(Place):
    after: Number = 0


class Propagation(BaseModel):
    key: Key
    source: Place
    label: str = Field(max_length=200)
    places: list[Place] = Field(min_length=1, max_length=MOST_PLACES)
    label_set_version: Number | None = None


def matches(project: Project, user_id: int, wanted: Phrase) -> dict[str, Any]:
    """The phrase's other places, as whole tokens and in the same case, a page at a time."""
    with project.db.read() as session:
        phrase, names = _phrase(session, wanted), corpus.label_names(session)
        query = select(Sentence).where(
            Sentence.id > wanted.after,
            func.instr(Sentence.text, phrase) > 0,
            Sentence.id != wanted.sentence_id,
            *_open(session, user_id),
        )
        query = query.order_by(Sentence.id).limit(MOST_READ).execution_options(yield_per=PAGE)
        found: list[dict[str, Any]] = []
        for read, sentence in enumerate(session.scalars(query), 1):
            saved = starting_point(session, sentence, user_id)
            rows = names.current(saved.spans) if saved else []
            spans = [(start, end, names[id]) for start, end, id in rows]
            for start, end in _free_places(sentence, saved, phrase, rows):
                shown = pieces(sentence.text, spans, [(start, end)], AROUND)
                place = {"sentence_id": sentence.id, "start": start, "end": end}
                found.append(place | {"pieces": shown})
            if len(found) >= PAGE or read == MOST_READ:
                return {"matches": found, "after": sentence.id}
    return {"matches": found, "after": None}


def propagate(project: Project, user_id: int, given: Propagation) -> int:
    """How many sentences were partly labelled. Those finished in the meantime are left alone."""
    with project.db.write() as session:
        if done := session.scalar(select(func.count()).where(Answer.batch == given.key)):
            return done
        phrase, names = _phrase(session, given.source), corpus.label_names(session)
        label = names.ids(given.label_set_version).get(given.label)
        if label is None:
            raise UserError(f"This project has no label {given.label!r}.")
        ticked = defaultdict(set)
        for place in given.places:
            ticked[place.sentence_id].add((place.start, place.end))
        version = corpus.settings(session).label_set_version
        # Selected and not filtered on, the condition cannot lure SQLite into scanning the pool.
        query = select(Sentence, and_(*_open(session, user_id))).where(Sentence.id.in_(ticked))
        changed = []
        for sentence in [sentence for sentence, is_open in session.execute(query) if is_open]:
            saved = starting_point(session, sentence, user_id)
            rows = names.current(saved.spans) if saved else []
            places = ticked[sentence.id].intersection(_free_places(sentence, saved, phrase, rows))
            if places:
                answers.append(
                    session,
                    sentence,
                    user_id=user_id,
                    batch=given.key,
                    status="partial",
                    spans=sorted(
                        [
                            *(saved.spans if saved else ()),
                            *([start, end, label] for start, end in places),
                        ]
                    ),
                    unsure=saved and saved.unsure,
                    label_set_version=version,
                )
                changed.append(sentence.id)
        if not changed:
            raise UserError("None of those places can still be labelled.")
        answers.settle(session, changed)
    return len(changed)


def _open(session: Session, user_id: int) -> list[ColumnElement[bool]]:
    # Written as negatives so that SQLite scans in the order of ids, and can stop early.
    unfinished = Sentence.status.not_in(["finished", "disputed", "retired"])
    return [
        unfinished,
        Sentence.control.is_not(True),
        corpus.VISIBLE,
        sharing.may_see(session, user_id),
    ]


def _phrase(session: Session, source: Place) -> str:
    sentence = answers.sentence_with(session, source.sentence_id, retired=True)
    if sentence.control:
        raise UserError("A control sentence only measures the model, so its labels are not spread.")
    phrase = sentence.text[source.start : source.end]
    if source.end > len(sentence.text) or not phrase.strip():
        raise UserError(f"There is no phrase from {source.start} to {source.end} in that sentence.")
    return phrase.strip()


def _free_places(
    sentence: Sentence, saved: Answer | None, phrase: str, spans: list[list[Any]]
) -> Iterator[Token]:
    tokens = whole_tokens(sentence.text, sentence.tokens)
    ends = {end for _, end in tokens}
    taken = [*spans, *((saved and saved.unsure) or ())]
    reached = 0
    for start, _ in tokens:
        end = start + len(phrase)
        whole = start >= reached and end in ends and sentence.text.startswith(phrase, start)
        if whole and not any(other[0] < end and start < other[1] for other in taken):
            reached = end
            yield start, end
