"""Finds sentences by text, label, annotator and state.

There is no text index. A scan that stops at a page of hits is quick enough, finds words of any
length in any script, and costs imports nothing.
"""

import re
from itertools import islice
from typing import Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, exists, func, or_, select
from sqlalchemy.orm import Session

from annotator.errors import UserError
from annotator.project import Project
from annotator.work.answers import Number
from annotator.work.hits import hit
from db import answers, corpus, sharing
from db.labels import Names
from db.schema import LOCAL_USER, Answer, Sentence, User

State = Literal["untouched", "skipped", "partial", "finished", "disputed", "flagged", "unsure"]
MOST_MARKED = 50


class Search(BaseModel, extra="forbid"):
    text: str = Field(default="", max_length=500)
    label: str | None = Field(default=None, max_length=200)
    annotator: str | None = Field(default=None, max_length=200)
    state: State | None = None
    after: Number = 0
    count: int = Field(default=30, ge=1, le=200)


def search(project: Project, user_id: int, wanted: Search) -> dict[str, Any]:
    """A page of hits in the order of import, and the `after` that gets the next page."""
    text = wanted.text.strip()
    with project.db.read() as session:
        names = corpus.label_names(session)
        which = [_containing(text)] if text else []
        if wanted.state:
            which += _in_state(session, user_id, wanted.state)
        if wanted.label is not None:
            which += [_with_label(names, wanted.label), sharing.may_see(session, user_id)]
        if wanted.annotator is not None:
            which.append(_answered_by(session, user_id, wanted.annotator))
        live = Sentence.status != "retired", corpus.VISIBLE
        query = select(Sentence).where(Sentence.id > wanted.after, *which, *live)
        found = session.scalars(query.order_by(Sentence.id).limit(wanted.count)).all()
        pattern = re.compile(re.escape(text), re.IGNORECASE)
        hits = []
        for sentence in found:
            matches = islice(pattern.finditer(sentence.text), MOST_MARKED if text else 0)
            hits.append(hit(session, sentence, user_id, names, [m.span() for m in matches]))
    return {"hits": hits, "after": found[-1].id if len(found) == wanted.count else None}


def annotators(project: Project, user_id: int) -> list[str]:
    """Whose work this person may search."""
    with project.db.read() as session:
        return list(_searchable(session, user_id))


def _searchable(session: Session, user_id: int) -> dict[str, int]:
    query = select(User.name, User.id).order_by(User.name)
    if sharing.is_annotator(session, user_id):
        query = query.where(User.id == user_id)
    return dict(session.execute(query).all())


def _containing(text: str) -> ColumnElement[bool]:
    if "\0" in text:  # it would end a pattern
        return func.instr(Sentence.text, text) > 0
    cases = [{c for c in (char, char.lower(), char.upper()) if len(c) == 1} for char in text]
    if all(len(forms) == 1 or char.isascii() for char, forms in zip(text, cases, strict=True)):
        return Sentence.text.contains(text, autoescape=True)
    # LIKE ignores the case of ASCII letters only. GLOB is quick if it begins with no class.
    parts = [[f"[{char}]" if char in "*?[" else char for char in sorted(forms)] for forms in cases]
    rest = "".join(forms[0] if len(forms) == 1 else f"[{''.join(forms)}]" for forms in parts[1:])
    return or_(*(Sentence.text.bool_op("GLOB")(f"*{first}{rest}*") for first in parts[0]))


def _in_force(*which: ColumnElement[bool]) -> ColumnElement[bool]:
    answered = Sentence.status != "untouched"
    return answered & exists().where(Answer.id == Sentence.answer_id, *which)


def _in_state(session: Session, user_id: int, state: State) -> list[ColumnElement[bool]]:
    if state == "flagged":
        flagged = select(Answer.sentence_id).where(answers.FLAGGED)
        if sharing.is_annotator(session, user_id):
            flagged = flagged.where(Answer.user_id == user_id)
        return [Sentence.id.in_(flagged)]
    if state == "unsure":
        return [_in_force(Answer.unsure.is_not(None)), sharing.may_see(session, user_id)]
    return [Sentence.status == state]


def _with_label(names: Names, name: str) -> ColumnElement[bool]:
    if name not in names.ids():
        raise UserError(f"This project has no label {name!r}.")
    return _in_force(answers.marking(names.same_as(names.ids()[name])))


def _answered_by(session: Session, user_id: int, name: str) -> ColumnElement[bool]:
    author = _searchable(session, user_id).get(name)
    if author is None:
        raise UserError(f"There is no annotator called {name!r} whose work you can search.")
    theirs = select(Answer.sentence_id).where(Answer.user_id == author)
    # A file that names no author is stored under the local user, but is not their work.
    kind = answers.given() if author == LOCAL_USER else answers.standing()
    return Sentence.id.in_(theirs.where(kind))
