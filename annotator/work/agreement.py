"""How well people agree: pairwise F1 over entities, and Krippendorff's alpha over tokens."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import combinations

from sqlalchemy.orm import Session

from annotator.work import tallies

Unit = tuple[int, ...]  # the labels that people gave to one token


@dataclass
class Agreement:
    sentences: int = 0
    matched: int = 0  # entities that both of a pair marked, counted once for each of the two
    entities: int = 0
    units: Counter[Unit] = field(default_factory=Counter)

    @property
    def f1(self) -> float | None:
        return self.matched / self.entities if self.entities else None

    @property
    def alpha(self) -> float | None:
        """None where everything has one value, since chance would then explain it all."""
        votes: Counter[int] = Counter()
        for unit, times in self.units.items():
            for value in unit:
                votes[value] += times
        if len(votes) < 2:
            return None
        observed = sum(_disagreement(Counter(u)) * len(u) * n for u, n in self.units.items())
        return 1 - observed / votes.total() / _disagreement(votes)


def _disagreement(votes: Counter[int]) -> float:
    """The chance that two of them differ. Tests hold alpha to NLTK's, whose import takes 100 MB."""
    total = votes.total()
    return sum(count * (total - count) for count in votes.values()) / (total * (total - 1))


@dataclass
class Report:
    overall: Agreement
    labels: dict[int, Agreement]
    people: dict[int, Agreement]  # each one against all the others, pair by pair
    pairs: dict[tuple[int, int], Agreement]


def measure(session: Session) -> Report:
    """Over the sentences that have been tallied: see `tallies.catch_up`."""
    report = Report(Agreement(), *(defaultdict(Agreement) for _ in range(3)))

    def involving(pair: tuple[int, int]) -> Iterable[Agreement]:
        return report.pairs[pair], report.people[pair[0]], report.people[pair[1]]

    for (kind, *parts), times in tallies.totals(session).items():
        if kind == "sentence":
            pairs = [report.pairs[pair] for pair in combinations(parts, 2)]
            for part in (report.overall, *pairs, *(report.people[user] for user in parts)):
                part.sentences += times
        elif kind == "entity":
            one, other, label, marks = parts
            for part in (report.overall, report.labels[label], *involving((one, other))):
                part.entities += marks * times
                part.matched += 2 * times * (marks == 2)
        else:
            users, labels = parts[::2], parts[1::2]
            report.overall.units[tuple(sorted(labels))] += times
            for (one, first), (other, second) in combinations(zip(users, labels, strict=True), 2):
                for part in involving((one, other)):
                    part.units[first, second] += times
    for label, part in report.labels.items():
        for unit, times in report.overall.units.items():
            part.units[tuple(int(value == label) for value in unit)] += times
    return report
