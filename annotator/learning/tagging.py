"""Text in, entities out. An exported model carries this file and runs it."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from annotator.text.sentences import split_documents
from annotator.text.tokens import tokens_of
from annotator.text.values import Document, Sentence, Span, Token
from models import devices
from models.head import Prediction
from models.tagger import Tagger, load_tagger

# Enough sentences to sort into batches of like length, few enough to keep memory flat.
CHUNK_CHARACTERS = 80_000


class TextTagger:
    def __init__(self, tagger: Tagger) -> None:
        try:
            tagger.encoder.to(devices.best_device())
        except RuntimeError as error:
            if not devices.is_gpu_full(error):
                raise
            tagger.encoder.cpu()
        tagger.encoder.freeze()
        tagger.head.to(tagger.encoder.device)
        self.tagger = tagger

    @classmethod
    def load(cls, folder: str | Path) -> "TextTagger":
        return cls(load_tagger(Path(folder)))

    def tag(self, text: str) -> list[dict[str, Any]]:
        """The entities in a text of any length, with offsets in code points."""
        entities = []
        offset = 0
        for document in self.tag_documents(split_documents(io.StringIO(text, newline=""))):
            for sentence in document.sentences:
                shift = offset + sentence.start
                for span, confidence in zip(
                    sentence.spans, sentence.confidences or (), strict=True
                ):
                    start, end = shift + span.start, shift + span.end
                    place = {"text": text[start:end], "start": start, "end": end}
                    entities.append({**place, "label": span.label, "confidence": confidence})
            offset += len(document.text)
        return entities

    def tag_documents(self, documents: Iterable[Document]) -> Iterator[Document]:
        """The same documents, streamed, with the model's spans in place of any that they had."""
        chunk: list[Document] = []
        size = 0
        for document in documents:
            chunk.append(document)
            size += len(document.text)
            if size >= CHUNK_CHARACTERS:
                yield from self._tag_chunk(chunk)
                chunk, size = [], 0
        yield from self._tag_chunk(chunk)

    def _tag_chunk(self, documents: Sequence[Document]) -> Iterator[Document]:
        characters = self.tagger.habits.characters
        tokens = [[tokens_of(s, characters=characters) for s in d.sentences] for d in documents]
        words = [
            [words_of(s.text, cut) for s, cut in zip(document.sentences, cuts, strict=True)]
            for document, cuts in zip(documents, tokens, strict=True)
        ]
        predictions = iter(self.tagger.predict(words))
        for document, cuts in zip(documents, tokens, strict=True):
            tagged = (
                with_entities(sentence, cut, next(predictions), self.tagger.labels)
                for sentence, cut in zip(document.sentences, cuts, strict=True)
            )
            yield replace(document, sentences=tuple(tagged))


def words_of(text: str, tokens: Sequence[Token]) -> list[str]:
    return [text[start:end] for start, end in tokens]


def with_entities(
    sentence: Sentence, tokens: Sequence[Token], prediction: Prediction, labels: Sequence[str]
) -> Sentence:
    found = prediction.entities
    spans = tuple(Span(tokens[e.first][0], tokens[e.end - 1][1], labels[e.label]) for e in found)
    confidences = tuple(round(entity.confidence, 4) for entity in found)
    return replace(sentence, spans=spans, confidences=confidences, status="finished", unsure=())
