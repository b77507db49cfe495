"""A sentence in a list: its text ready cut at the entities and at what was looked for."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from sqlalchemy.orm import Session

from annotator.text.spans import outermost
from annotator.text.values import Token
from annotator.work.presenting import starting_point
from db import answers
from db.labels import Names
from db.schema import Sentence

SHOWN_CHARACTERS = 300


def hit(
    session: Session, sentence: Sentence, user_id: int, names: Names, matches: Sequence[Token] = ()
) -> dict[str, Any]:
    saved = starting_point(session, sentence, user_id)
    own = next(iter(answers.given_by(session, user_id, sentence)), None)
    rows = names.current(saved.spans) if saved else []
    spans = [(start, end, names[id]) for start, end, id in rows]
    return {
        "id": sentence.id,
        "status": saved.status if saved else sentence.status,
        "control": sentence.control,
        "flag": own and answers.open_flag(session, own),
        "pieces": pieces(sentence.text, spans, matches),
    }


def pieces(
    text: str,
    spans: Sequence[tuple[int, int, str]],
    matches: Sequence[Token],
    most: int = SHOWN_CHARACTERS,
) -> list[dict[str, Any]]:
    """A long text is cut down to the part around its first match."""
    first, last = matches[0] if matches else (0, 0)
    left = max(0, min(first - most // 2, len(text) - most))
    right = min(len(text), max(left + most, last))
    spans = outermost(spans)
    ranges = [*((start, end) for start, end, _ in spans), *matches]
    inner = {edge for pair in ranges for edge in pair if left < edge < right}
    found: list[dict[str, Any]] = [{"text": "…"}] if left else []
    for start, end in pairwise([left, *sorted(inner), right]):
        piece: dict[str, Any] = {"text": text[start:end]}
        if span := next((span for span in spans if span[0] <= start < span[1]), None):
            piece |= {"label": span[2], "ends": end == min(span[1], right)}
        if any(begin <= start < stop for begin, stop in matches):
            piece["match"] = True
        found.append(piece)
    return [*found, {"text": "…"}] if right < len(text) else found
