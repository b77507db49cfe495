"""Term lists: phrases that are suggested wherever they occur, until people say otherwise."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from annotator import formats
from annotator.errors import UserError
from annotator.project import Project
from annotator.text.spans import outermost
from annotator.text.values import Token
from db import corpus, head_start
from db.bulk import among, in_short_writes, pieces_of
from db.labels import Names
from db.schema.learning import Term

MOST_TERMS = 200_000
LONGEST_TERM = 200


def set_terms(project: Project, label: str, lines: Iterable[str]) -> int:
    """Replace a label's list with these terms, one a line. Returns how many there are."""
    terms: dict[str, None] = {}
    for number, line in enumerate(lines, 1):
        term = " ".join(line.split())
        if len(term) > LONGEST_TERM:
            raise UserError(
                f"Line {number} is over {LONGEST_TERM} characters long. Give one term a line."
            )
        if term:
            terms[term] = None
        if len(terms) > MOST_TERMS:
            raise UserError(f"A list can have {MOST_TERMS:,} terms at most.")
    # Two lists that were written at the same time would both stay.
    with project.lock("terms"):
        _replace(project, label, list(terms))
    return len(terms)


def _replace(project: Project, label: str, terms: Sequence[str]) -> None:
    with project.db.read() as session:
        label_id = _label_id(session, label)
        old = session.scalars(select(Term.id).where(Term.label_id == label_id)).all()
    if label_id is None:
        raise UserError(f"This project has no label {label!r}.")

    def add(session: Session, texts: list[str]) -> None:
        rows = [{"label_id": label_id, "text": text, "prefix": _prefix(text)} for text in texts]
        session.connection().execute(insert(Term), rows)

    def remove(session: Session, ids: list[int]) -> None:
        session.connection().execute(delete(Term).where(among(Term.id, ids)))

    # In this order, a crash between two writes loses no term.
    in_short_writes(project.db, pieces_of(terms), add)
    in_short_writes(project.db, pieces_of(old), remove)


def read_terms(path: Path, encoding: str | None = None) -> Iterator[str]:
    return formats.read_lines(path, encoding)


def terms_of(project: Project, label: str, limit: int) -> Sequence[str]:
    with project.db.read() as session:
        label_id = _label_id(session, label)
        query = select(Term.text).where(Term.label_id == label_id).order_by(Term.id)
        return session.scalars(query.limit(limit)).all()


def matches(
    session: Session, text: str, tokens: Sequence[Token], names: Names
) -> list[tuple[int, int, int]]:
    """Start, end and label id of the longest terms in a sentence, as people last labelled them.

    A term in lower case matches any case; one with capitals matches itself, or all capitals.
    """
    starts: dict[str, list[int]] = {}
    for start, _ in tokens:
        for length in range(1, head_start.PREFIX + 1):
            starts.setdefault(_prefix(text[start : start + length]), []).append(start)
    ends = {end for _, end in tokens}
    found = set()
    for term in head_start.terms_with(session, list(starts)):
        for start in starts[term.prefix]:
            end = start + len(term.text)
            surface = _spaced(text[start:end])
            if end in ends and (
                term.text in (surface, surface.lower()) or surface == term.text.upper()
            ):
                found.add((start, end, term.label_id))
    judged = (
        (start, end, _verdict(session, text[start:end], label))
        for start, end, label in outermost(sorted(span for span in found if names.meaning(span[2])))
    )
    return [(start, end, label) for start, end, label in judged if label is not None]


def _label_id(session: Session, name: str) -> int | None:
    names = corpus.label_names(session)
    id = names.ids().get(name)
    return id and names.merged(id)


def _verdict(session: Session, surface: str, listed: int) -> int | None:
    """The label that the newest answer with this phrase gave it, if it was suggested there."""
    for answer in head_start.answers_containing(session, surface):
        for start, end, _ in answer.shown:
            if answer.text[start:end] == surface:
                if any(a <= start and end <= b and b - a > end - start for a, b, _ in answer.spans):
                    continue  # part of a longer name, which says nothing of the phrase alone
                return next((id for a, b, id in answer.spans if (a, b) == (start, end)), None)
    return listed


def _prefix(text: str) -> str:
    return _spaced(text[: head_start.PREFIX]).lower()


def _spaced(text: str) -> str:
    return "".join(" " if char.isspace() else char for char in text)
