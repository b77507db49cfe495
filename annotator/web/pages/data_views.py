"""The Data tab's previews and its list of imports, as HTML. All that a file says is escaped."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from html import escape
from itertools import cycle, islice

from annotator.text.documents import highlights
from annotator.text.values import Sentence
from annotator.web.language import message, t
from annotator.work.labels import PALETTE
from annotator.work.sources import Summary
from db.schema import Import

LONGEST_SAMPLE = 400
MODES = {
    "labels": "Text, with any labels",
    "text": "Text only",
    "suggestions": "Suggestions",
    "control": "Control sentences",
}


def previews(summaries: Sequence[Summary], known: dict[str, str]) -> str:
    """`known` has the colours of the project's labels. New ones take the next in turn."""
    spare = islice(cycle(PALETTE), len(known), None)
    colours = defaultdict(lambda: next(spare), known)
    return "".join(_preview(summary, colours) for summary in summaries)


def _preview(summary: Summary, colours: dict[str, str]) -> str:
    counts = (summary.entities + summary.suggested).most_common()
    chips = "".join(_chip(f"{count:,}", name, colours) for name, count in counts)
    samples = "".join(f'<li dir="auto">{_marked(s, colours)}</li>' for s in summary.samples)
    facts = "".join(f"<span>{escape(message(fact))}</span>" for fact in summary.facts())
    if summary.suggested:
        total = summary.suggested.total()
        facts += f"<span>{t('Suggestions, not answers: {count:,}.', count=total)}</span>"
    return (
        f'<section class="preview" aria-label="{t("Preview")}">'
        f"<h4><small>{t('Preview')}</small>{escape(message(summary.headline()))}</h4>"
        f'<p class="facts">{facts}</p><p class="counts">{chips}</p>'
        f'<ul class="samples">{samples}</ul>{_lines(summary.notes(), "notes")}</section>'
    )


def _lines(lines: Iterable[str], kind: str) -> str:
    items = "".join(f"<li>{escape(message(line))}</li>" for line in lines)
    return f'<ul class="{kind}" tabindex="0">{items}</ul>' if items else ""


def _chip(text: str, label: str, colours: dict[str, str]) -> str:
    style = escape(f"--colour: {colours[label]}")
    return f'<mark style="{style}">{escape(text)}<small>{escape(label)}</small></mark>'


def _marked(sentence: Sentence, colours: dict[str, str]) -> str:
    text, at = sentence.text, 0
    parts = []
    for start, end, label in highlights(sentence):
        if end <= LONGEST_SAMPLE:
            parts += [escape(text[at:start]), _chip(text[start:end], label, colours)]
            at = end
    return "".join(parts) + escape(text[at:LONGEST_SAMPLE]) + "…" * (len(text) > LONGEST_SAMPLE)


def imports_table(project_id: str, rows: Sequence[Import]) -> str:
    if not rows:
        return ""
    headings = t("Imported so far"), t("Brought in as"), t("When"), t("Action")
    head = "".join(f"<th>{heading}</th>" for heading in headings)
    body = "".join(map(_import_row, reversed(rows)))
    return (
        f'<div class="imports" data-project="{escape(project_id)}">'
        f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
    )


def _import_row(row: Import) -> str:
    headline, *details = row.summary.split("\n")
    action, title = ("restore", t("Restore")) if row.withdrawn else ("withdraw", t("Withdraw"))
    more = _lines(details, "more")
    cells = (
        f"<details><summary>{escape(message(headline))}</summary>{more}</details>",
        t("Withdrawn") if row.withdrawn else t(MODES[row.mode]),
        time.strftime("%Y-%m-%d %H:%M", time.localtime(row.created_at)),
        f'<button class="sl-button" data-action="{action}" data-number="{row.id}" '
        f'aria-label="{title} {escape(row.name)}">{title}</button>',
    )
    state = ' class="withdrawn"' if row.withdrawn else ""
    return f"<tr{state}>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"
