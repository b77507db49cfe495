"""spaCy's DocBin, written through spaCy itself."""

import sys
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from annotator.errors import UserError
from annotator.text.documents import flatten
from annotator.text.spans import outermost
from annotator.text.tokens import split_at, tokenize
from annotator.text.values import Document, Sentence, Token

from . import fields
from .common import Writing
from .offsets import Mark

_USUAL = {"status": "finished", "meta": {}}


def save(documents: Iterable[Document], path: Path, writing: Writing) -> None:
    spacy = _import_spacy()
    from srsly.msgpack import Packer

    # spaCy packs span groups slowly, so they are written only if a file needs them.
    documents = list(documents)
    overlaps = any(len(outermost(s.spans)) < len(s.spans) for d in documents for s in d.sentences)
    vocabulary, pack = spacy.vocab.Vocab(), Packer(use_bin_type=True).pack
    bundle = spacy.tokens.DocBin(attrs=["ORTH", "SENT_START", "ENT_IOB", "ENT_TYPE"])
    for document in documents:
        whole = flatten(document)
        marks = fields.marks_to_write(whole)
        tokens, spaces, starts = _tokens(document, [*(mark[:2] for mark in marks), *whole.unsure])
        words = [whole.text[start:end] for start, end in tokens]
        doc = spacy.tokens.Doc(vocabulary, words, spaces, sent_starts=starts)
        if overlaps:
            doc.spans["sc"] = [doc.char_span(*mark[:3]) for mark in marks]
        entities = outermost(marks)
        nested = len(marks) - len(entities)
        writing.losses['Nested or overlapping entities, only in doc.spans["sc"]'] += nested
        unknown = _undecided(document, whole, entities)
        missing = [doc[i : i + 1] for i, token in enumerate(tokens) if token[0] in unknown]
        doc.set_ents([doc.char_span(*mark[:3]) for mark in entities], missing=missing)
        bundle.add(doc)
        extras = fields.state_record(whole, True) | {"meta": _packable(document.meta)}
        if any(mark.confidence is not None for mark in marks):
            extras["confidences"] = [mark.confidence for mark in marks]
        # Left to `add`, each Doc would get a new packer, which searches all installed packages.
        bundle.user_data.append(pack(extras))
    # spaCy reads it back slowly too.
    bundle.store_user_data = writing.with_status or bool({*bundle.user_data} - {pack(_USUAL)})
    bundle.to_disk(path)


def _import_spacy() -> Any:
    """Without torch, which it would take seconds to load and not use."""
    modules: dict[str, Any] = sys.modules
    modules.setdefault("torch", None)
    try:
        import spacy
    except ImportError:
        raise UserError(
            f"This format needs spaCy. Install it with: {sys.executable} -m pip install spacy"
        ) from None
    finally:
        if modules["torch"] is None:
            del modules["torch"]
    return spacy


def _tokens(document: Document, edges: list[Token]) -> tuple[list[Token], list[bool], list[bool]]:
    """Its tokens, whether a space follows each, and whether each begins a sentence."""
    cut = [
        [(s.start + start, s.start + end) for start, end in s.tokens or tokenize(s.text)]
        for s in document.sentences
    ]
    tokens, spaces = _with_whitespace(document.text, split_at(chain.from_iterable(cut), edges))
    starts = {0} | {sentence[0][0] for sentence in cut[1:] if sentence}
    return tokens, spaces, [start in starts for start, _ in tokens]


def _undecided(document: Document, whole: Sentence, entities: list[Mark]) -> set[int]:
    """The characters that nobody has judged, which must not be learnt as "no entity"."""
    stretches = list(whole.unsure)
    for sentence in document.sentences:
        if sentence.status != "finished" and sentence.predicted is None:
            stretches.append((sentence.start, sentence.start + len(sentence.text)))
    undecided = {index for start, end in stretches for index in range(start, end)}
    return undecided.difference(*(range(mark.start, mark.end) for mark in entities))


def _with_whitespace(text: str, tokens: list[Token]) -> tuple[list[Token], list[bool]]:
    """spaCy keeps one space after a token; any other whitespace is a token of its own."""
    pieces: list[Token] = []
    spaces: list[bool] = []
    at = 0
    for start, end in [*tokens, (len(text), len(text))]:
        if pieces and at < start and text[at] == " ":
            spaces[-1], at = True, at + 1
        for piece in (at, start), (start, end):
            if piece[0] < piece[1]:
                pieces.append(piece)
                spaces.append(False)
        at = end
    return pieces, spaces


def _packable(value: object) -> object:
    """MessagePack has no whole numbers past 64 bits."""
    if isinstance(value, dict):
        return {key: _packable(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_packable, value))
    return str(value) if isinstance(value, int) and abs(value) >= 2**63 else value
