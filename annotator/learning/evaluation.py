"""A model's entities against people's."""

from collections.abc import Iterable, Sequence
from itertools import tee
from typing import Any

from annotator.errors import UserError
from annotator.learning.tagging import TextTagger
from annotator.text.values import Document, Sentence
from annotator.work.quality import scorable
from models.scoring import calibration_error, score

# A gold sentence, and the model's.
Pair = tuple[Sentence, Sentence]


def compare(pairs: Sequence[Pair]) -> dict[str, Any]:
    scored = [scorable(right, found.spans) for right, found in pairs]
    bets = [
        (confidence, span in right)
        for (_, found), (right, kept) in zip(pairs, scored, strict=True)
        for span, confidence in zip(found.spans, found.confidences or (), strict=False)
        if span in kept
    ]
    return score(scored) | {"calibration_error": calibration_error(bets)}


def evaluate(tagger: TextTagger, documents: Iterable[Document], name: str) -> dict[str, Any]:
    gold, copies = tee(documents)
    pairs = [
        pair
        for right, found in zip(gold, tagger.tag_documents(copies), strict=True)
        for pair in zip(right.sentences, found.sentences, strict=True)
        if pair[0].status == "finished"
    ]
    if not pairs:
        raise UserError(f"{name} has no labelled sentences to score against.")
    return compare(pairs)
