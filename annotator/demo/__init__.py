"""Two small projects to try things on. Their sentences are model-written and model-labelled."""

import re
from importlib.resources import files

from annotator.text.values import Document, Sentence, Span

NAMES = {"en": "Demo in English", "zh": "Demo in Chinese"}
LABELS = ("PER", "ORG", "LOC", "DATE")
LABELLED = 120
MARKED = re.compile(r"\[([^|\]]+)\|(\w+)\]")


def documents(language: str) -> list[Document]:
    """The first sentences come with their labels; the rest are left for the user."""
    lines = (files(__name__) / f"{language}.txt").read_text("utf-8").splitlines()
    sentences = [*map(gold, lines[:LABELLED]), *(Sentence(gold(x).text) for x in lines[LABELLED:])]
    return [Document(sentence.text, (sentence,)) for sentence in sentences]


def gold(line: str) -> Sentence:
    """A line with entities marked as [surface|LABEL]."""
    spans = []
    for match in MARKED.finditer(line):
        start = len(MARKED.sub(r"\1", line[: match.start()]))
        spans.append(Span(start, start + len(match[1]), match[2]))
    return Sentence(MARKED.sub(r"\1", line), spans=tuple(spans), status="finished")
