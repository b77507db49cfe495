"""Works out from the start of a column file which column holds what."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from annotator.text.tokens import UNSPACED

from .common import FormatError
from .tags import is_bare_label, is_tag

DOCUMENT_MARK = "-DOCSTART-"
TEXT_COMMENT = re.compile(r"#\s*text\s*=")

HEADINGS = {"tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags", "entity", "标签"}
WORD_NAMES = ("word", "token", "words", "tokens", "字", "词")
_SENTENCE = re.compile(r"(?i)^(?!.*(?:word|token|字|词)).*(?:sent(?!iment)|句)")
_PHRASES = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')
_INDEX = re.compile(r"\d+(?:[-.]\d+)?")


@dataclass(frozen=True, slots=True)
class Layout:
    tabs: bool
    width: int
    token: int
    tag: int
    bare: bool  # tags are plain labels, with no B- or I-
    heading: bool  # the first row names the columns
    characters: bool  # Chinese, one character a line
    convincing: bool  # could not be plain text that happens to have an "O" in it
    counters: tuple[int, ...] = ()  # the columns that number sentences, if no blank line ends them
    quoted: bool = False  # as a spreadsheet or pandas writes tokens that hold a comma or a quote


def split_row(line: str, tabs: bool) -> list[str]:
    if tabs and "\t" in (line := line.rstrip()):
        return [field.strip() for field in line.split("\t")]
    return line.split()


def find_layout(lines: Sequence[str]) -> Layout | None:
    """The layout of these lines, or None if no column holds tags."""
    has_gaps = any(not one.strip() and other.strip() for one, other in pairwise(lines))
    lines = [line for line in lines if line.strip() and not line.startswith(DOCUMENT_MARK)]
    # A line that starts with # may be a comment, so such lines count only if there are no others.
    lines = [line for line in lines if line[0] != "#"] or [
        line for line in lines if not TEXT_COMMENT.match(line)
    ]
    if not lines:
        return None
    tabs = sum("\t" in line.strip() for line in lines) * 2 >= len(lines)
    rows = [split_row(line, tabs) for line in lines]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return None
    width = widths.most_common(1)[0][0]
    rows = [row for row in rows if len(row) == width]
    heading = len(rows) > 1 and any(field.lower() in HEADINGS for field in rows[0][1:])
    heading = heading and not any(map(is_tag, rows[0]))
    columns = list(zip(*rows[heading:], strict=True))

    tag = tag_column(columns)
    if tag is None:
        return None
    token, counters = token_columns(rows[0] if heading else [""] * width, columns, tag)
    words, tags = columns[token], columns[tag]
    prefixed = any(value != "O" and is_tag(value) for value in tags)
    enough = len(rows) >= 5 or (len(rows) >= 2 and prefixed) or (width, tag) == (2, 1) or tabs
    return Layout(
        tabs=tabs,
        width=width,
        token=token,
        tag=tag,
        bare=not prefixed and set(tags) != {"O"},
        heading=heading,
        characters=max(map(len, words)) == 1 and bool(UNSPACED.search("".join(words))),
        convincing=enough and len(rows) * 2 >= len(lines),
        counters=() if has_gaps else tuple(i for i in counters if _has_runs(columns[i])),
        quoted=tabs and all(_QUOTED.fullmatch(word) for word in words if '"' in word),
    )


def unquoted(word: str) -> str:
    found = _QUOTED.fullmatch(word)
    return found[1].replace('""', '"') if found and re.search('[,;"]', found[1]) else word


def token_columns(
    names: Sequence[str], columns: Sequence[Sequence[str]], tag: int, chosen: int | None = None
) -> tuple[int, tuple[int, ...]]:
    """The column of tokens, unless it is `chosen`, and those whose change ends a sentence."""
    others = [index for index, values in enumerate(columns) if index != tag and values]
    named = [index for index in others if names[index].lower() in (*WORD_NAMES, "form", "text")]
    named.sort(key=lambda index: names[index].lower() == "text")
    worded = [index for index in others if not _is_index(columns[index])] or others[-1:]
    worded.sort(key=lambda index: _is_id(columns[index]) or bool(_SENTENCE.search(names[index])))
    token = (named or worded)[0] if chosen is None else chosen
    counters = [
        index
        for index in others
        if _SENTENCE.search(names[index]) or (index < token and _has_runs(columns[index]))
    ]
    return token, tuple(index for index in counters if index != token)


def _has_runs(values: Sequence[str]) -> bool:
    """As a sentence's id has, which is given in each of its rows or only in the first."""
    repeats = sum(value in (before, "") for before, value in pairwise(values))
    return len(values) >= 5 and 2 * repeats > len(values)


def _is_id(values: Sequence[str]) -> bool:
    return _has_runs(values) or (len(values) >= 5 and all(map(str.isdecimal, values)))


def _is_index(values: Sequence[str]) -> bool:
    return values[0] in ("0", "1", "1-2") and all(map(_INDEX.fullmatch, values))


def holds_tags(values: Sequence[str]) -> bool:
    rest = [value for value in values if not is_tag(value)]
    if len(rest) * 2 <= len(values):
        return True
    return "O" in values and all(value.isupper() and is_bare_label(value) for value in rest)


def tag_column(columns: Sequence[Sequence[str]]) -> int | None:
    found = [index for index, values in enumerate(columns) if holds_tags(values)]
    if len(found) > 1 and found[0] == 0:
        del found[0]  # tokens such as "O" and "B-52"
    labels = {index: {tag[2:] for tag in columns[index] if is_tag(tag)} - {""} for index in found}
    # CoNLL-2003 has a column of phrase chunks, in the same notation.
    found = [index for index in found if not labels[index] or labels[index] - _PHRASES] or found
    labelled = [index for index in found if labels[index]]
    if len({tuple(columns[index]) for index in labelled}) > 1:
        raise FormatError(
            f"columns {labelled[0] + 1} and {labelled[1] + 1} both hold entity tags. "
            "Remove the one that is not wanted."
        )
    return (labelled or found)[-1] if found else None
