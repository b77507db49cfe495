"""What is suggested for a sentence: the model's reading, a file's, or the term lists'."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, bindparam, exists, select
from sqlalchemy.orm import Session

from annotator.text import values
from annotator.text.spans import outermost
from annotator.text.tokens import covered, tokens_of
from annotator.work import terms
from db import head_start
from db.labels import Names
from db.schema import ModelVersion, Sentence, Suggestion
from db.schema.base import Rows
from db.schema.learning import Term

Shown = dict[str, Any]
NONE: dict[str, Any] = {
    "source": None,
    "spans": [],
    "near_misses": [],
    "alternatives": [],
    "marginals": None,
    "probability": None,
    "model_version": None,
}


# Our model takes over from imported predictions once it has saved this many corrections lately.
CLEAR_ADVANTAGE = 2
# A model that is this sure of an entity is not overruled by a term list.
SURE = 0.8
# Every poll runs this for each sentence, and building a query takes longer than running it.
_SOURCES = (
    select(Suggestion.__table__, ModelVersion.kind, ModelVersion.advantage)
    .add_columns(head_start.predicted(Sentence.id).label("imported"))
    .add_columns(exists(Term.id).label("has_terms"))
    .outerjoin_from(Sentence, Suggestion)
    .outerjoin(ModelVersion)
    .where(Sentence.id == bindparam("id"))
)


def of(
    session: Session, sentence: Sentence, tokens: Sequence[values.Token], names: Names
) -> dict[str, Any]:
    """`tokens` are those that the editor shows, which a saved span may have cut further."""
    given = sentence.tokens and tuple((start, end) for start, end in sentence.tokens)
    whole = tokens_of(values.Sentence(sentence.text, tokens=given or None))
    row = session.connection().execute(_SOURCES, {"id": sentence.id}).one()
    reply, advantage = NONE, 0.0
    if row.marginals is not None and len(row.marginals) == len(whole):
        rows = [row.marginals[covered(whole, *token)[0]] for token in tokens]
        reply, advantage = _of_model(row, rows, names), row.advantage
    if advantage < CLEAR_ADVANTAGE and row.imported is not None:
        reply = _overruled(reply, "imported", _spans(outermost(row.imported), names))
    if row.has_terms:
        listed = _spans(terms.matches(session, sentence.text, whole, names), names)
        sure = [span for span in reply["spans"] if (span["confidence"] or 0) >= SURE]
        if new := _apart([term for term in listed if not _among(term, reply["spans"])], sure):
            spans = sorted([*new, *_apart(reply["spans"], new)], key=lambda span: span["start"])
            reply = _overruled(reply, "terms", spans)
    return reply


def _of_model(row: Row, marginals: Rows, names: Names) -> dict[str, Any]:
    def shares(tags: Rows) -> dict[str, float]:
        found: dict[str, float] = defaultdict(float)
        for position, id, p in tags:
            # A merged label's share goes to the one it joined, and a retired label's to O.
            now = id and names.meaning(id)
            found[f"{position}-{names[now]}" if now else "O"] += p
        return found

    return {
        "source": "starter" if row.kind == "starter" else "model",
        "spans": _spans(row.spans, names),
        "near_misses": _spans(row.near_misses, names),
        "alternatives": [
            {"probability": p, "spans": _spans(s, names)} for p, s in row.alternatives
        ],
        "marginals": list(map(shares, marginals)),
        "probability": row.probability,
        "model_version": row.model_version,
    }


def _overruled(reply: dict[str, Any], source: str, spans: list[Shown]) -> dict[str, Any]:
    """Other spans in place of the model's, which stay one click away."""
    others = [span for span in (*reply["spans"], *reply["near_misses"]) if span["confidence"]]
    near = [span for span in others if not _among(span, spans)]
    return reply | {"source": source, "spans": spans, "near_misses": near, "probability": None}


def _spans(rows: Sequence[Sequence[Any]], names: Names) -> list[Shown]:
    return [
        {"start": start, "end": end, "label": names[id], "confidence": next(iter(rest), None)}
        for start, end, id, *rest in names.current(rows)
    ]


def _among(span: Shown, others: list[Shown]) -> bool:
    return any(
        all(span[key] == other[key] for key in ("start", "end", "label")) for other in others
    )


def _apart(spans: list[Shown], others: list[Shown]) -> list[Shown]:
    return [
        s for s in spans if not any(s["start"] < o["end"] and o["start"] < s["end"] for o in others)
    ]
