"""A model's reading of the control sentences, and its score on the finished ones."""

from itertools import accumulate
from typing import Any, NamedTuple

from annotator.learning.candidates import stored_spans
from annotator.learning.tagging import words_of
from annotator.project import Project
from annotator.text.tokens import tokens_of
from annotator.work.quality import ControlSet
from db.schema.base import Rows
from models import cache
from models.learner import Learner
from models.scoring import score

# Their features must all fit in the cache, beside the answers and the candidates.
MOST_CHARACTERS = cache.MOST_TOKENS * 2 // 3


class Examined(NamedTuple):
    scores: dict[str, Any] | None  # none while no finished control sentence has an entity
    readings: dict[str, Rows]  # by sentence id
    complete: bool  # whether the unfinished ones were all read too


def examine(
    project: Project, learner: Learner, label_ids: list[int], seconds: float
) -> Examined | None:
    """None if `seconds` were too few to encode the finished ones. Another call goes on."""
    assert learner.head is not None
    with project.db.read() as session:
        control = ControlSet(session)
    sizes = accumulate(len(sentence.text) for sentence in control.sentences.values())
    tokens = {
        id: tokens_of(sentence, characters=learner.habits.characters)
        for (id, sentence), size in zip(control.sentences.items(), sizes, strict=True)
        if size <= MOST_CHARACTERS
    }
    words = (words_of(control.sentences[id].text, cut) for id, cut in tokens.items())
    found = learner.cache.fetch(words, seconds)
    ready = {id: rows for id, rows in zip(tokens, found, strict=True) if rows is not None}
    finished = [id for id in control.gold if id in tokens]
    if not ready.keys() >= set(finished):
        return None
    readings = {
        id: [span[:3] for span in stored_spans(tokens[id], prediction.entities, label_ids)]
        for id, prediction in zip(ready, learner.head.predict(list(ready.values())), strict=True)
    }
    scores = score(control.pairs(readings, finished)) if control.can_score(finished) else None
    return Examined(scores, readings, len(ready) == len(tokens))
