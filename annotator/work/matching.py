"""Finds the same text again: in the pool, so that labels can attach, and within one file."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlalchemy import Row
from sqlalchemy.orm import Session

from annotator.formats import Report
from annotator.formats.common import SENTENCE_LIMIT
from annotator.text.documents import cut_at, flatten, respaced, stacked
from annotator.text.values import Document, Sentence
from db import repeats
from db.loading import digest_of, pooled

_FROM_TOKENS = {"columns", "bioes", "bmes", "huggingface"}


class Twins:
    """A file holds a copy of a document for each of its authors. The copies count once."""

    def __init__(self) -> None:
        self._turns: Counter[int] = Counter()
        self._counted: set[int] = set()

    def key(self, document: Document) -> int | None:
        """Equal for the copies. A text that one author has twice is two documents."""
        author = document.sentences[0].author
        if author is None:
            return None
        content = hash((document.text, repr(document.meta)))
        self._turns[theirs := hash((content, author))] += 1
        return hash((content, self._turns[theirs]))

    def is_first(self, key: int | None, part: int | None = None) -> bool:
        """Whether the document, or that part of it, is yet to be counted."""
        if key is None:
            return True
        before = len(self._counted)
        self._counted.add(hash((key, part)))
        return len(self._counted) > before


def fitted(
    session: Session, documents: Sequence[Document], before_id: int, report: Report
) -> Sequence[Document]:
    """The documents cut and spaced as the pool, the sentences below `before_id`, has them."""
    if before_id == 1:
        return documents
    if report.formats and report.formats.keys() <= _FROM_TOKENS:
        return _respaced(session, documents, before_id, report)
    documents = _recut(session, documents)
    # What left as one sentence comes back as one, though the splitter would cut it.
    cut = {d.text for d in documents if len(d.sentences) > 1 and len(d.text) <= SENTENCE_LIMIT}
    known = {row.text for row in _earlier(session, map(digest_of, cut), before_id)}
    return [
        replace(d, sentences=(flatten(d),)) if d.text in known and _is_uniform(d) else d
        for d in documents
    ]


def _earlier(session: Session, digests: Iterable[int], before_id: int) -> list[Row]:
    return [row for row in pooled(session, digests) if row.id < before_id and not row.withdrawn]


def _recut(session: Session, documents: Sequence[Document]) -> Sequence[Document]:
    """Documents whose sentences people have joined or split here are cut as they chose."""
    gone = repeats.retired(session, (digest_of(s.text) for d in documents for s in d.sentences))
    changed = {d.text.strip() for d in documents if any(s.text in gone for s in d.sentences)}
    cuts = repeats.cuts(session, changed) if changed else {}

    def fit(document: Document) -> Document:
        text = document.text
        if text.strip() not in cuts or not _is_uniform(document):
            return document
        margin = len(text) - len(text.lstrip())
        ranges = [(max(a + margin, 0), min(b + margin, len(text))) for a, b in cuts[text.strip()]]
        return replace(document, sentences=cut_at(flatten(document), ranges))

    return list(map(fit, documents)) if cuts else documents


def _is_uniform(document: Document) -> bool:
    return len({(sentence.status, sentence.author) for sentence in document.sentences}) == 1


def _respaced(
    session: Session, documents: Sequence[Document], before_id: int, report: Report
) -> list[Document]:
    """A file of tokens does not say how they were spaced, but raw text in the pool does."""
    digests = {s.text: digest_of(s.text) for document in documents for s in document.sentences}
    rows = _earlier(session, digests.values(), before_id)
    exact, raw = {row.text for row in rows}, {row.digest: row.text for row in rows if row.raw}

    def fit(sentence: Sentence) -> Sentence:
        text = raw.get(digests[sentence.text])
        if text is None or sentence.text in exact:
            return sentence
        if "".join(text.split()) != "".join(sentence.text.split()):
            return sentence
        report.notes["Sentences spaced as the project already has them"] += 1
        return respaced(sentence, text)

    changed = [tuple(map(fit, document.sentences)) for document in documents]
    return [
        document if sentences == document.sentences else stacked(sentences, document.meta)
        for document, sentences in zip(documents, changed, strict=True)
    ]
