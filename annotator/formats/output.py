"""Writes files whole or not at all."""

import os
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from uuid import uuid4

from annotator.errors import UserError
from annotator.text.values import Document

from .common import Writing, counted
from .table import BY_SUFFIX, FORMATS, Format, format_name


@dataclass(frozen=True, slots=True)
class Written:
    sentences: int
    notes: list[str]  # what the format could not hold, and how much
    files: dict[Path, int] = field(default_factory=dict)  # with the sentences in each

    def __str__(self) -> str:
        count = f"{self.sentences:,} sentence{'' if self.sentences == 1 else 's'}."
        parts = [f"Sentences in {path.name}: {size:,}." for path, size in self.files.items()]
        return "\n".join([count, *(parts if len(parts) > 1 else ()), *self.notes])


def format_for(path: Path, format: str | None, *, with_status: bool = False) -> str:
    name = format_name(format) if format else BY_SUFFIX.get(path.suffix.lower())
    if name is None:
        raise UserError(
            f"{path.name}: cannot tell the format from the name. End it in one of "
            f"{', '.join(sorted(BY_SUFFIX))}, or choose with --format."
        )
    if with_status and "status" in FORMATS[name].lacks:
        raise UserError(
            f"{FORMATS[name].title} has no place for a status, so unfinished sentences would look "
            "finished. Export only the finished ones, or choose another format."
        )
    return name


def write(
    path: Path,
    documents: Iterable[Document],
    *,
    format: str | None = None,
    with_status: bool = False,
    by_document: bool = False,
) -> Written:
    """Write the documents' sentences, or with `by_document` each document as one record."""
    name = format_for(path, format, with_status=with_status)
    return write_parts({path: documents}, name, with_status=with_status, by_document=by_document)


def write_parts(
    parts: Mapping[Path, Iterable[Document]], format: str, *, with_status: bool, by_document: bool
) -> Written:
    """Several files in one folder. None takes its place until all are complete."""
    entry = FORMATS[format]
    # A link keeps pointing at the export.
    targets = {path: Path(os.path.realpath(path)) for path in parts}
    for path, target in targets.items():
        _check_target(path, target, is_folder=format == "brat" and path.suffix.lower() != ".zip")
    losses: Counter[str] = Counter()
    sizes: dict[Path, int] = {}
    drafts: dict[Path, Path] = {}
    try:
        for path, documents in parts.items():
            writing = Writing(by_document, with_status, losses=losses)
            drafts[path] = draft = targets[path].with_name(f".{uuid4().hex}.part") / path.name
            draft.parent.mkdir()
            # A table's rows are entities either way, and it numbers their documents.
            whole = by_document or format in ("csv", "xlsx")
            entry.save(_records(documents, entry, writing, whole), draft, writing)
            sizes[path] = writing.sentences
            if draft.is_file():
                with draft.open("r+b") as file:
                    os.fsync(file.fileno())
        for path, draft in drafts.items():
            if targets[path].is_dir():
                targets[path].rmdir()
            elif targets[path].exists():
                shutil.copymode(targets[path], draft)
            draft.replace(targets[path])
    except OSError as error:
        raise UserError(f"{path}: cannot be written ({error.strerror or error}).") from error
    except UnicodeEncodeError as error:
        raise UserError(f"{path.name}: a sentence holds a lone surrogate.") from error
    finally:
        for draft in drafts.values():
            shutil.rmtree(draft.parent, ignore_errors=True)
    return Written(sum(sizes.values()), counted(losses), sizes)


def _check_target(path: Path, target: Path, *, is_folder: bool) -> None:
    if is_folder:
        if target.exists() and not (target.is_dir() and not any(target.iterdir())):
            raise UserError(f"{path} is in use. Name a new or empty folder, or a .zip file.")
    elif target.exists() and not target.is_file():
        raise UserError(f"{path}: this is a folder or a device. Name a file to write.")


def _records(
    documents: Iterable[Document], entry: Format, writing: Writing, whole: bool
) -> Iterator[Document]:
    """What goes into the file, with a count of what the format has no place for."""
    losses, lacks = writing.losses, entry.lacks
    for document in documents:
        sentences = document.sentences
        if "status" in lacks and any(s.status != "finished" for s in sentences):
            kept = () if whole else tuple(s for s in sentences if s.status == "finished")
            note = "Unfinished sentences would look finished. Left out"
            losses[note] += len(sentences) - len(kept)
            sentences = kept
        if not sentences:
            continue
        writing.sentences += len(sentences)
        if document.meta and "meta" in lacks:
            losses["The format holds no metadata. Documents written without"] += 1
        for sentence in sentences:
            if sentence.unsure and "unsure" in lacks:
                losses["The format has no mark for unsure. Marks left out"] += len(sentence.unsure)
            if sentence.confidences and "confidences" in lacks:
                losses["The format holds no confidences. Left out"] += len(sentence.confidences)
            if not whole:
                alone = replace(sentence, start=0) if sentence.start else sentence
                yield Document(sentence.text, (alone,), document.meta)
        if whole:
            yield document
