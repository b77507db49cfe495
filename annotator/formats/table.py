"""The table of formats."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from annotator.errors import UserError
from annotator.text.values import Document

from . import (
    brat,
    column_writer,
    columns,
    docbin,
    doccano,
    entity_table,
    huggingface,
    jsonl,
    label_studio,
    plain,
    prodigy,
    records,
    tables,
    tags,
)
from .common import Writing
from .reading import Reading

Save = Callable[[Iterable[Document], Path, Writing], None]
Lines = Callable[[Iterable[Document], Writing], Iterator[str]]


@dataclass(frozen=True, slots=True)
class Format:
    title: str
    suffixes: tuple[str, ...]  # the usual one first; the first format with a suffix owns it
    read: Callable[[Reading], Iterator[Document]] | None
    save: Save
    lacks: tuple[str, ...] = ()  # of status, meta, unsure and confidences


def _text(lines: Lines) -> Save:
    def save(documents: Iterable[Document], path: Path, writing: Writing) -> None:
        with path.open("x", encoding="utf-8", newline="") as file:
            file.writelines(lines(documents, writing))

    return save


_ALL = ("status", "meta", "unsure", "confidences")


def _columns(name: str, scheme: tags.Scheme, *suffixes: str) -> Format:
    save = _text(partial(column_writer.write, scheme))
    return Format(f"Columns, {name}", suffixes, columns.read, save, _ALL)


def _json(title: str, suffix: str, lines: Lines, *lacks: str) -> Format:
    return Format(title, (suffix,), records.read, _text(lines), ("unsure", *lacks))


FORMATS = {
    "jsonl": Format("JSON Lines", (".jsonl", ".json"), records.read, _text(jsonl.write)),
    "columns": _columns("IOB2", tags.IOB2, ".conll", ".iob", ".iob2", ".bio", ".tsv"),
    "bioes": _columns("BIOES", tags.BIOES, ".bioes"),
    "bmes": _columns("BMES", tags.BMES, ".bmes"),
    "huggingface": _json("Hugging Face", ".jsonl", huggingface.write),
    "spacy": Format("spaCy DocBin", (".spacy",), None, docbin.save),
    "doccano": _json("doccano", ".jsonl", doccano.write, "confidences"),
    "label-studio": _json("Label Studio", ".json", label_studio.write),
    "prodigy": _json("Prodigy", ".jsonl", prodigy.write),
    "brat": Format("brat", (".zip",), brat.read, brat.save, _ALL),
    "csv": Format("CSV", (".csv",), tables.read_csv, entity_table.save_csv, ("unsure",)),
    "xlsx": Format("Excel", (".xlsx",), tables.read_xlsx, entity_table.save_xlsx, ("unsure",)),
    "text": Format("Plain text", (".txt",), plain.read, _text(plain.write), ("meta",)),
}
SUFFIXES = {name: entry.suffixes[0] for name, entry in FORMATS.items()}
BY_SUFFIX = {suffix: name for name in reversed(FORMATS) for suffix in FORMATS[name].suffixes}
_OTHER_NAMES = {"conll": "columns", "iob2": "columns", "bio": "columns", "tsv": "csv"}
_OTHER_NAMES |= {"hf": "huggingface", "docbin": "spacy", "json": "jsonl", "txt": "text"}


def format_name(given: str) -> str:
    """The table's name for a format, however a person spells it."""
    spellings = {name.replace("-", ""): name for name in FORMATS} | _OTHER_NAMES
    name = spellings.get("".join(filter(str.isalnum, given.lower())))
    if name is None:
        raise UserError(f"There is no format {given!r}. Choose from {', '.join(FORMATS)}.")
    return name
