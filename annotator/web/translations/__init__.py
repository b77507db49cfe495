"""The interface's words in other languages: a folder a language, a JSON file an area.

A key is the English text, in which {placeholders} stand for what is filled in. That is never
translated, unless the placeholder's name begins with "message".
"""

import json
import re
from functools import cache, lru_cache
from html import escape, unescape
from pathlib import Path

LANGUAGES = {"en": "en", "zh": "zh-CN"}  # with the tag that browsers and Gradio know each by
PLACEHOLDER = re.compile(r"\{(\w+)(?:[!:][^{}]*)?\}")
MARKUP_TEXT = re.compile(r'(?<=>)([^<>]+)(?=<)|(?: (?:aria-label|title|placeholder)=")([^"]+)')
_SENTENCE_END = re.compile(r"(?<=[.?…]) +")
_MOST_SENTENCES = 12


@cache
def catalogue(language: str) -> dict[str, str]:
    files = sorted((Path(__file__).parent / language).glob("*.json"))
    return {key: text for file in files for key, text in json.loads(file.read_bytes()).items()}


def translate(text: str, language: str) -> str:
    """A finished English message, of one or more lines and sentences, in that language."""
    if not catalogue(language):
        return text
    if text in catalogue(language):
        return catalogue(language)[text]
    return "\n".join(_line(line, language) for line in text.split("\n"))


def translate_markup(html: str, language: str) -> str:
    """A fixed template, whose texts and titles are each a key."""

    def replace(match: re.Match[str]) -> str:
        source = (match[1] or match[2]).strip()
        found = catalogue(language).get(unescape(source))
        return match[0] if found is None else match[0].replace(source, escape(found))

    return MARKUP_TEXT.sub(replace, html)


@lru_cache(maxsize=1024)
def _line(line: str, language: str) -> str:
    """Groups the sentences so that keys account for as much of the line as they can."""
    sentences = _SENTENCE_END.split(line, maxsplit=_MOST_SENTENCES)
    best = [(0, "")]
    for end in range(1, len(sentences) + 1):
        options = []
        for start, (score, before) in enumerate(best):
            matched, text = _match(" ".join(sentences[start:end]), language)
            gap = "" if not before or before[-1] in "。？…" else " "
            options.append((score + matched, before + gap + text))
        best.append(max(options, key=lambda option: option[0]))
    return best[-1][1] if best[-1][0] else line


def _match(text: str, language: str) -> tuple[int, str]:
    """How many characters the best key spells out, and the translation."""
    if text in catalogue(language):
        return len(text), catalogue(language)[text]
    for length, longest, pattern, target in _patterns(language):
        if longest in text and (found := pattern.fullmatch(text)):
            values = {
                name: translate(value, language) if name.startswith("message") else value
                for name, value in found.groupdict().items()
            }
            return length, _fill(target, values)
    return 0, text


def _fill(target: str, values: dict[str, str]) -> str:
    return PLACEHOLDER.sub(lambda place: values[place[1]], target)


def _value(placeholder: str) -> str:
    # Or "{low} to {high}" would pass for any sentence that has a "to".
    return r"-?[\d.,]+" if placeholder in ("low", "done") else ".*?"


@cache
def _patterns(language: str) -> list[tuple[int, str, re.Pattern[str], str]]:
    """The keys with placeholders, the most specific first."""
    patterns = []
    for key, target in catalogue(language).items():
        parts = PLACEHOLDER.split(key)
        literals, names = parts[::2], parts[1::2]
        if names:
            groups = [
                f"(?P={name})" if name in names[:index] else f"(?P<{name}>{_value(name)})"
                for index, name in enumerate(names)
            ]
            pieces = zip(map(re.escape, literals), [*groups, ""], strict=True)
            pattern = re.compile("".join(literal + group for literal, group in pieces))
            patterns.append((len("".join(literals)), max(literals, key=len), pattern, target))
    return sorted(patterns, key=lambda entry: -entry[0])
