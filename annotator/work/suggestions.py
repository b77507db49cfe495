"""What is suggested for a sentence."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.text import values
from annotator.text.tokens import covered, tokens_of
from db.schema import Sentence, Suggestion
from db.schema.base import Rows

NONE: dict[str, Any] = {
    "source": None,
    "spans": [],
    "near_misses": [],
    "alternatives": [],
    "marginals": None,
    "probability": None,
    "model_version": None,
}


def of(
    session: Session, sentence: Sentence, tokens: Sequence[values.Token], names: Mapping[int, str]
) -> dict[str, Any]:
    """`tokens` are those that the editor shows, which a saved span may have cut further."""
    row = session.scalar(select(Suggestion).where(Suggestion.sentence_id == sentence.id))
    given = sentence.tokens and tuple((start, end) for start, end in sentence.tokens)
    whole = tokens_of(values.Sentence(sentence.text, tokens=given or None))
    if row is None or len(row.marginals) != len(whole):
        return NONE

    def spans(rows: Rows) -> list[dict[str, Any]]:
        return [
            {"start": start, "end": end, "label": names[id], "confidence": confidence}
            for start, end, id, confidence in rows
        ]

    return {
        "source": "model",
        "spans": spans(row.spans),
        "near_misses": spans(row.near_misses),
        "alternatives": [{"probability": p, "spans": spans(rows)} for p, rows in row.alternatives],
        "marginals": [
            {position if id is None else f"{position}-{names[id]}": p for position, id, p in tags}
            for tags in (row.marginals[covered(whole, *token)[0]] for token in tokens)
        ],
        "probability": row.probability,
        "model_version": row.model_version,
    }
