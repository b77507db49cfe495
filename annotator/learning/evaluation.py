"""A model's entities against people's."""

from collections.abc import Iterable
from itertools import tee
from typing import Any

from annotator.errors import UserError
from annotator.learning.tagging import TextTagger
from annotator.text.spans import outermost
from annotator.text.values import Document, Sentence
from models.scoring import Spans, score


def compare(pairs: Iterable[tuple[Sentence, Sentence]]) -> dict[str, Any]:
    """Scores from pairs of a gold sentence and the model's. Unsure stretches count for neither."""
    gold: list[Spans] = []
    predicted: list[Spans] = []
    for right, found in pairs:
        for spans, scored in ((outermost(right.spans), gold), (found.spans, predicted)):
            scored.append(
                [s for s in spans if not any(a < s.end and s.start < b for a, b in right.unsure)]
            )
    return score(gold, predicted)


def evaluate(tagger: TextTagger, documents: Iterable[Document], name: str) -> dict[str, Any]:
    gold, copies = tee(documents)
    scores = compare(
        pair
        for right, found in zip(gold, tagger.tag_documents(copies), strict=True)
        for pair in zip(right.sentences, found.sentences, strict=True)
        if pair[0].status == "finished"
    )
    if not scores["sentences"]:
        raise UserError(f"{name} has no labelled sentences to score against.")
    return scores
