"""Two small projects to try things on. Their sentences are model-written and model-labelled."""

import re
from importlib.resources import files

from annotator.text.values import Document, Sentence, Span

NAMES = {"en": "Demo in English", "zh": "Demo in Chinese"}
LABELS = ("PER", "ORG", "LOC", "DATE")
DESCRIPTIONS = {
    "en": (
        "A person's name, without any title",
        "A company, team, school or other named body",
        "A country, town, river or other named place",
        "A named day, month or year",
    ),
    "zh": (
        "人名，不含头衔",
        "公司、球队、学校等机构的名称",
        "国家、城市、河流等地名",
        "具体的日期、月份或年份",
    ),
}
GUIDELINES = {
    "en": "Label the name alone: leave out “the”, “Dr” and “'s”.\n"
    "Go by what a name means in its sentence: Leeds is an ORG where it wins a match.",
    "zh": "只标名称本身，不含“教授”“老师”等称呼。\n以句中的含义为准：赢得比赛的“广州”是 ORG。",
}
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
