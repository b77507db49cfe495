"""spaCy's DocBin, written through spaCy itself."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from annotator.errors import UserError
from annotator.text.documents import flatten
from annotator.text.spans import outermost
from annotator.text.tokens import split_at, tokenize
from annotator.text.values import Document, Token

from . import fields
from .common import Writing


def save(documents: Iterable[Document], path: Path, writing: Writing) -> None:
    try:
        from spacy.tokens import Doc, DocBin
        from spacy.vocab import Vocab
    except ImportError:
        raise UserError(
            f"This format needs spaCy. Install it with: {sys.executable} -m pip install spacy"
        ) from None

    # spaCy packs span groups and user data slowly, so they are written only if a file needs them.
    documents = list(documents)
    sentences = [sentence for document in documents for sentence in document.sentences]
    overlaps = any(len(outermost(s.spans)) < len(s.spans) for s in sentences)
    extras = any(document.meta for document in documents) or any(
        s.confidences or fields.state_record(s, writing.with_status) for s in sentences
    )
    vocabulary = Vocab()
    bundle = DocBin(attrs=["ORTH", "SENT_START", "ENT_IOB", "ENT_TYPE"], store_user_data=extras)
    for document in documents:
        cut = [replace(s, tokens=s.tokens or tuple(tokenize(s.text))) for s in document.sentences]
        whole = flatten(replace(document, sentences=tuple(cut)))
        text, marks = whole.text, fields.marks_to_write(whole)
        edges = [*(mark[:2] for mark in marks), *whole.unsure]
        tokens, spaces = _with_whitespace(text, split_at(whole.tokens or (), edges))
        starts = {0} | {s.start + s.tokens[0][0] for s in cut[1:] if s.tokens}
        words = [text[start:end] for start, end in tokens]
        doc = Doc(vocabulary, words, spaces, sent_starts=[start in starts for start, _ in tokens])
        if overlaps:
            doc.spans["sc"] = [doc.char_span(*mark[:3]) for mark in marks]
        entities = outermost(marks)
        nested = len(marks) - len(entities)
        writing.losses['Nested or overlapping entities, only in doc.spans["sc"]'] += nested

        # What nobody has decided must not be learnt as "no entity".
        undecided = list(whole.unsure)
        for sentence in cut:
            if sentence.status != "finished" and sentence.predicted is None:
                undecided.append((sentence.start, sentence.start + len(sentence.text)))
        inside = {index for mark in entities for index in range(mark.start, mark.end)}
        unknown = {index for start, end in undecided for index in range(start, end)} - inside
        missing = [doc[i : i + 1] for i, token in enumerate(tokens) if token[0] in unknown]
        doc.set_ents([doc.char_span(*mark[:3]) for mark in entities], missing=missing)
        doc.user_data = fields.state_record(whole, True) | {"meta": _packable(document.meta)}
        if any(mark.confidence is not None for mark in marks):
            doc.user_data["confidences"] = [mark.confidence for mark in marks]
        bundle.add(doc)
    bundle.to_disk(path)


def _with_whitespace(text: str, tokens: list[Token]) -> tuple[list[Token], list[bool]]:
    """spaCy keeps one space after a token; any other whitespace is a token of its own."""
    pieces: list[Token] = []
    spaces: list[bool] = []
    at = 0
    for start, end in [*tokens, (len(text), len(text))]:
        if pieces and at < start and text[at] == " ":
            spaces[-1], at = True, at + 1
        new = [piece for piece in ((at, start), (start, end)) if piece[0] < piece[1]]
        pieces += new
        spaces += [False] * len(new)
        at = end
    return pieces, spaces


def _packable(value: object) -> object:
    """MessagePack has no whole numbers past 64 bits."""
    if isinstance(value, dict):
        return {key: _packable(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_packable, value))
    return str(value) if isinstance(value, int) and abs(value) >= 2**63 else value
