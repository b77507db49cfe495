"""Finds phrases that are labelled one way here and another way there."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ahocorasick_rs import AhoCorasick, MatchKind
from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from annotator.errors import UserError
from annotator.project import Project
from annotator.text.tokens import UNSPACED
from annotator.work import review as reviewing
from db import corpus, review
from db.labels import Names
from db.schema import Answer, Sentence

MOST_PHRASES = 200
PREFIX = "phrase "
UNLABELLED = 0


class Use(NamedTuple):
    sentence_id: int
    start: int
    end: int
    label: int


def inconsistent(project: Project) -> list[dict[str, Any]]:
    """Those with a clear habit and few exceptions come first: the exceptions are likely slips."""
    with project.db.read() as session:
        names, dismissed = corpus.label_names(session), review.dismissed(session, PREFIX)
        rows = _finished(session)
    readings: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for phrase, use in _uses(rows, names):
        readings[phrase][use.label] += 1
    mixed = {p: c for p, c in readings.items() if len(c) > 1 and p not in dismissed}

    def habit(phrase: str) -> float:
        counts = mixed[phrase]
        return (max(counts.values()) + 1) / (counts.total() + 2)

    return [
        {
            "phrase": phrase,
            "readings": [
                {"label": names.get(id), "count": count}
                for id, count in mixed[phrase].most_common()
            ],
        }
        for phrase in sorted(mixed, key=habit, reverse=True)[:MOST_PHRASES]
    ]


def exceptions(project: Project, phrase: str, label: str | None, offset: int) -> list[dict]:
    """Sentences where the phrase does not have this label, each with the fix that gives it."""
    with project.db.read() as session:
        names = corpus.label_names(session)
        known = {name: now for name, id in names.ids().items() if (now := names.meaning(id))}
        if label is not None and label not in known:
            raise UserError(f"This project has no label {label!r}.")
        wanted = UNLABELLED if label is None else known[label]
        odd = defaultdict(list)
        for _, use in _uses(_finished(session, phrase), names, only=phrase):
            if use.label != wanted:
                odd[use.sentence_id].append([use.start, use.end])
        items = []
        for id in list(odd)[offset : offset + reviewing.PAGE]:
            sentence = session.get_one(Sentence, id)
            saved = reviewing.saved_version(session, sentence)
            fix = [span for span in saved.spans if span[:2] not in odd[id]]
            fix += [[*place, wanted] for place in odd[id] if wanted]
            proposed = reviewing.Version("proposed", sorted(fix), saved.unsure)
            items.append(reviewing.item(session, sentence, [saved, proposed]))
        return items


def dismiss(project: Project, phrase: str, key: str) -> None:
    with project.db.write() as session:
        review.dismiss(session, [PREFIX + phrase], key)


def _finished(session: Session, holding: str = "") -> Sequence[Row]:
    columns = Sentence.id, Sentence.text, Answer.spans, Answer.unsure, Answer.label_set_version
    # As a set of ids, they are read in the order in which they are stored.
    checked = Sentence.id.in_(select(Sentence.id).where(corpus.CHECKED).correlate(None))
    query = select(*columns).join(Answer, Answer.id == Sentence.answer_id + 0).where(checked)
    if holding:
        query = query.where(Sentence.text.contains(holding, autoescape=True))
    vouched = review.dismissed(session, "reading ")
    some = {int(key.split()[0]) for key in vouched}
    return [
        row
        for row in session.execute(query.order_by(Sentence.id))
        if row.id not in some
        or review.reading_key(row.id, row.spans).removeprefix("reading ") not in vouched
    ]


def _uses(rows: Sequence[Row], names: Names, only: str | None = None) -> Iterator[tuple[str, Use]]:
    """Each entity, and each place outside any entity where the text of one stands unlabelled."""
    labels = defaultdict(set)
    for id, text, spans, _, _ in rows:
        for start, end, label in names.current(spans):
            if only in (None, phrase := text[start:end]):
                labels[phrase].add(label)
                yield phrase, Use(id, start, end, label)
    # One letter or character is part of too many other things.
    phrases = [phrase for phrase in labels if len(phrase) > 1]
    finder = AhoCorasick(phrases, MatchKind.Standard)
    for id, text, spans, unsure, version in rows if phrases else ():
        taken = None
        for index, start, end in finder.find_matches_as_indexes(text, overlapping=True):
            if _joined(text, start) or _joined(text, end):
                continue
            taken = taken or [*names.current(spans), *(unsure or ())]
            if any(row[0] < end and start < row[1] for row in taken):
                continue
            if any(names.offered(label, version) for label in labels[phrases[index]]):
                yield phrases[index], Use(id, start, end, UNLABELLED)


def _joined(text: str, edge: int) -> bool:
    """Whether this offset falls inside a word."""
    pair = text[edge - 1 : edge + 1] if edge else ""
    return len(pair) == 2 and pair.isalnum() and (pair.isascii() or not UNSPACED.search(pair))
