"""How far the work has come, who has done it, and how well they agree."""

import time
from collections import Counter, defaultdict
from datetime import date, timedelta
from typing import Any

from sqlalchemy import select

from annotator.project import Project
from annotator.work import agreement, tallies
from db import corpus, progress, review
from db.schema import User

DAYS = 14
STATES = ("finished", "disputed", "partial", "skipped", "untouched")


def dashboard(project: Project) -> dict[str, Any]:
    """A sentence that occurs several times counts once, as it is labelled once."""
    tallies.catch_up(project)
    with project.db.read() as session:
        names, counts = corpus.label_names(session), corpus.sentence_counts(session)
        users = {user.id: user for user in session.scalars(select(User))}
        _, entities = progress.finished(session, names)
        report = agreement.measure(session)
        rows = progress.work_by_day(session, time.localtime().tm_gmtoff)
        waiting = review.counts(session)

    work: defaultdict[int, Counter[str]] = defaultdict(Counter)
    days: Counter[int] = Counter()
    for row in rows:
        work[row.user_id].update(row._asdict())
        days[row.day] += row.sentences
    everyone = {*work, *report.people, *(id for id, user in users.items() if user.role)}
    last = max(days, default=-1)
    return {
        "sentences": {state: counts[state] for state in STATES},
        "review": waiting,
        "agreement": _scores(report.overall),
        "labels": [
            {"name": name, "entities": entities[id], "agreement": _scores(report.labels[id])}
            for id, name in names.items()
        ],
        "people": [
            {"id": id, "name": users[id].name, "agreement": _scores(report.people[id])}
            | _habits(work[id])
            for id in sorted(everyone, key=lambda id: (-work[id]["sentences"], id))
        ],
        "pairs": [
            {"names": [users[id].name for id in pair], "agreement": _scores(found)}
            for pair, found in sorted(report.pairs.items())
        ],
        "days": [
            {"date": (date(1970, 1, 1) + timedelta(day)).isoformat(), "sentences": days[day]}
            for day in range(last - DAYS + 1, last + 1)
            if days
        ],
    }


def _scores(found: agreement.Agreement) -> dict[str, Any]:
    return {"sentences": found.sentences, "f1": found.f1, "alpha": found.alpha}


def _habits(sums: Counter[str]) -> dict[str, Any]:
    hours = sums["milliseconds"] / 3_600_000
    return {
        "sentences": sums["sentences"],
        "pace": sums["timed"] / hours if hours else None,
        "changed": sums["changed"] / sums["suggested"] if sums["suggested"] else None,
    }
