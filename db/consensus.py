"""What a sentence's answers come to: one that is in force, or a dispute."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from db.labels import Names
from db.schema import LOCAL_USER
from db.schema.base import Rows

# A file's answer takes over from one that says less, or from another file's that says as much.
RANKS = {"skipped": 1, "partial": 2, "finished": 3}
Said = Any  # a row with an Answer's columns and, for a file's, the `place` that it is of


@dataclass
class Outcome:
    # The answer that holds if nobody has finished the sentence, or only a file with no author.
    latest: Said | None = None
    # The finished answers that compete to be in force.
    versions: list[Said] = field(default_factory=list)
    # Each person's last finished answer that they gave unaided. Agreement is measured on these.
    independent: list[Said] = field(default_factory=list)
    overruled: bool = False


def outcome(answers: Sequence[Said]) -> Outcome:
    """From a sentence's standing answers, the oldest first. People outrank files."""
    latest = settled = None
    overruled = False
    people: dict[int, Said] = {}
    unaided: dict[int, Said] = {}
    authored: list[Said] = []
    for answer in answers:
        who, finished = answer.user_id, answer.status == "finished"
        if _displaces(answer, latest):
            latest = answer
        if answer.import_id is not None:
            if finished and who == LOCAL_USER:
                authored = []
            elif finished:
                authored.append(answer)
        elif answer.kind is not None:
            overruled = finished
            people = {who: answer} if finished else {}
            settled = answer if finished and answer.kind == "review" else None
        elif finished:
            people[who] = unaided[who] = answer
        elif answer.status == "partial" and answer.batch is None:
            people.pop(who, None)
            unaided.pop(who, None)
    authors = _by_author(authored)
    from_files = authors if latest is not None and latest.import_id is not None else {}
    versions = [settled] if settled else list((people or from_files).values())
    independent = list((unaided if len(unaided) > 1 else authors or unaided).values())
    return Outcome(latest, versions, independent, overruled)


def _by_author(answers: Sequence[Said]) -> dict[int, Said]:
    """The last answer of each author in files. If they repeat the sentence, those for one place."""
    last = {answer.user_id: answer for answer in answers}
    if len(last) in (1, len(answers)):
        return last
    places: dict[int, dict[int, Said]] = {}
    for answer in answers:
        places.setdefault(answer.place, {})[answer.user_id] = answer
    for authors in places.values():
        if len({frozenset(map(tuple, answer.spans)) for answer in authors.values()}) > 1:
            return authors
    return next((authors for authors in places.values() if len(authors) == len(last)), last)


def _displaces(answer: Said, earlier: Said | None) -> bool:
    if earlier is None:
        return True
    if answer.import_id is not None:
        return RANKS[answer.status] >= RANKS[earlier.status] + (earlier.import_id is None)
    # A skip says nothing about the labels, so it never displaces any.
    return answer.status != "skipped" or earlier.status == "skipped"


def lacks(answer: Said, span: Sequence[int], names: Names) -> bool:
    """Whether its author could have marked this entity, and did not."""
    start, end, label = span
    return names.offered(label, answer.label_set_version) and not any(
        (a, b) == (start, end) and names.merged(id) == names.merged(label)
        for a, b, id in answer.spans
    )


def compare(versions: Sequence[Said], names: Names) -> tuple[Rows, Rows]:
    """The spans that all agree on, and the others. Nobody is held to a label they did not have."""
    readings = [{*map(tuple, names.current(answer.spans))} for answer in versions]
    agreed: Rows = []
    disputed: Rows = []
    for span in sorted(set().union(*readings)):
        missed = any(
            span not in reading and lacks(answer, span, names)
            for answer, reading in zip(versions, readings, strict=True)
        )
        (disputed if missed else agreed).append(list(span))
    # A late label may have been chosen in place of a disputed one, so it is not taken as agreed.
    rivals = [
        span
        for span in agreed
        if not all(tuple(span) in reading for reading in readings)
        and any(start < span[1] and span[0] < end for start, end, _ in disputed)
    ]
    return [span for span in agreed if span not in rivals], sorted(disputed + rivals)


def fullest(versions: Sequence[Said]) -> Said:
    """Of answers that agree, the one that knew the most labels and left the least unsure."""
    return max(versions, key=lambda a: (a.label_set_version, -len(a.unsure or ()), a.id))
