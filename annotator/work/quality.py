"""How good the model is, how it got there, and whether more labelling will help."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, median
from typing import NamedTuple

from sqlalchemy.orm import Session

from annotator.text.spans import outermost
from annotator.text.values import Sentence, Span
from annotator.work.effort import corrections
from annotator.work.exporting import sentence_of
from db import corpus, training
from db.schema import ModelVersion
from db.schema.base import Rows
from models import bootstrap, outlook

PERIODS = 20
FEWEST_IN_PERIOD = 10
Kind = tuple[str | None, str | None]  # of mistake: the right label and the one found
Readings = Mapping[str, Rows]


class CurvePoint(NamedTuple):
    version: int
    sentences: int
    f1: float
    low: float
    high: float


class Confusion(NamedTuple):
    """A side with no entity is None. The same label on both sides means wrong edges."""

    right: str | None
    found: str | None
    times: int
    example: str


class Period(NamedTuple):
    answers: int  # given by its end
    corrections: float  # for each sentence


class Quality(NamedTuple):
    curve: list[CurvePoint]
    gain: outlook.Gain | None
    control: int
    enough_control: bool
    confusions: list[Confusion]
    periods: list[Period]
    seconds_a_sentence: float | None


def scorable(gold: Sentence, found: Iterable[Span]) -> tuple[list[Span], list[Span]]:
    """The right spans and a model's. Unsure stretches count for neither."""

    def sure(spans: Iterable[Span]) -> list[Span]:
        return [s for s in spans if not any(a < s.end and s.start < b for a, b in gold.unsure)]

    return sure(outermost(gold.spans)), sure(found)


class ControlSet:
    """The control sentences by id. Earlier models are scored on them from stored readings."""

    def __init__(self, session: Session) -> None:
        self.names = corpus.label_names(session)
        self._rows = {str(row.id): row for row in training.control_sentences(session)}
        self.sentences = {id: sentence_of(row, self.names) for id, row in self._rows.items()}
        self.gold = {id: s for id, s in self.sentences.items() if s.status == "finished"}

    def pairs(self, readings: Readings, ids: Iterable[str]) -> list[tuple[list[Span], list[Span]]]:
        def spans(id: str) -> list[Span]:
            # An answer says nothing of a label that was added after it, unless it uses it.
            used = {span.label for span in self.gold[id].spans}
            return [
                Span(start, end, self.names[label])
                for start, end, label in self.names.current(readings[id])
                if self.names[label] in used
                or self.names.offered(label, self._rows[id].label_set_version)
            ]

        return [scorable(self.gold[id], spans(id)) for id in ids]

    def can_score(self, ids: Iterable[str]) -> bool:
        """Without an entity to find, even a perfect model would score 0."""
        return any(scorable(self.gold[id], ())[0] for id in ids)

    def counts(self, models: Sequence[Readings]) -> list[bootstrap.Counts]:
        """Of each model, on the sentences that all of them have read."""
        ids = [id for id in self.gold if all(id in readings for readings in models)]
        return [bootstrap.counts(self.pairs(readings, ids)) for readings in models]

    def confusions(self, readings: Readings) -> list[Confusion]:
        ids = [id for id in self.gold if id in readings]
        times: Counter[Kind] = Counter()
        shown = {}
        for id, (right, found) in zip(ids, self.pairs(readings, ids), strict=True):
            for (start, end, _), kind in _mistakes(right, found):
                times[kind] += 1
                shown[kind] = self.gold[id].text[start:end]
        return [Confusion(*kind, count, shown[kind]) for kind, count in times.most_common(8)]


def clearly_worse(session: Session, new: Readings, old: ModelVersion) -> bool:
    return bootstrap.clearly_worse(*ControlSet(session).counts([new, old.readings or {}]))


def quality(session: Session) -> Quality:
    control = ControlSet(session)
    versions = training.read_versions(session)
    newest = control.gold.keys() & (versions[-1].readings or {}) if versions else set()
    # A model from before most control sentences came would be scored on too different a set.
    versions = [v for v in versions if len(newest & (v.readings or {}).keys()) > 0.8 * len(newest)]
    if not control.can_score(newest):
        versions = []
    readings = [version.readings or {} for version in versions]
    counts = control.counts(readings)
    curve = [
        CurvePoint(version.id, version.sentences, bootstrap.f1(found), *ends)
        for version, found, ends in zip(versions, counts, bootstrap.intervals(counts), strict=True)
    ]
    answers = training.answers_to_suggestions(session)
    times = [row.elapsed_ms / 1000 for row in answers if row.elapsed_ms][-200:]
    size = max(FEWEST_IN_PERIOD, len(answers) // PERIODS)
    parts = (answers[max(0, end - size) : end] for end in range(len(answers), size // 2, -size))
    return Quality(
        curve,
        outlook.doubling_gain([point.sentences for point in curve], counts),
        len(control.gold),
        bool(counts) and outlook.enough(counts[-1]),
        control.confusions(readings[-1]) if readings else [],
        [Period(p[-1].number, fmean(corrections(a.shown, a.spans) for a in p)) for p in parts],
        median(times) if times else None,
    )


def _mistakes(right: list[Span], found: list[Span]) -> Iterable[tuple[Span, Kind]]:
    wrong = [span for span in found if span not in right]
    paired = set()
    for span in (span for span in right if span not in found):
        near = [other for other in wrong if other.start < span.end and span.start < other.end]
        paired.update(near)
        yield span, (span.label, near[0].label if near else None)
    yield from ((span, (None, span.label)) for span in wrong if span not in paired)
