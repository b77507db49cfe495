"""The share of sentences that several people label, so that their agreement can be measured."""

from collections.abc import Sequence

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from annotator.errors import UserError
from annotator.project import Project
from db import corpus, sharing
from db.schema import Lease, Sentence
from db.schema.teamwork import Overlap

MOST_PEOPLE = 9
# A prime, so that the draw is independent of the control sentences', which uses the same hash.
LOTS = 1009


def set_share(project: Project, share: float, people: int) -> None:
    """For sentences handed out from now on. A share of 0 also calls off those still waiting."""
    if not 0 <= share <= 1:
        raise UserError("The share must be from 0 to 100%.")
    if not 2 <= people <= MOST_PEOPLE:
        raise UserError(f"From 2 to {MOST_PEOPLE} people can label one sentence.")
    with project.db.write() as session:
        settings = corpus.settings(session)
        settings.overlap_share, settings.overlap_people = share, people
        waiting = Overlap.missing > 0 if share == 0 else Overlap.missing == Overlap.people
        free = Overlap.sentence_id.not_in(select(Lease.sentence_id))
        session.execute(delete(Overlap).where(waiting, free))
        if share == 0:
            # Whoever has one in hand goes on unaided, and is the last to label it.
            last = {"people": Overlap.people - Overlap.missing + 1, "missing": 1}
            session.execute(update(Overlap).where(waiting).values(last))


def state(project: Project) -> dict[str, float]:
    begun = Overlap.missing.between(1, Overlap.people - 1) & corpus.is_live(Overlap.sentence_id)
    with project.db.read() as session:
        settings = corpus.settings(session)
        return {
            "share": settings.overlap_share,
            "people": settings.overlap_people,
            "waiting": session.scalars(select(func.count()).where(begun)).one(),
        }


def choose(session: Session, sentences: Sequence[Sentence]) -> set[int]:
    """The ids of those that several are to label. It is decided before anyone has seen them."""
    chosen = sharing.overlaps(session, [sentence.id for sentence in sentences])
    settings = corpus.settings(session)
    for sentence in sentences:
        drawn = sentence.digest % LOTS < settings.overlap_share * LOTS
        if drawn and sentence.status == "untouched" and sentence.id not in chosen:
            people = settings.overlap_people
            session.add(Overlap(sentence_id=sentence.id, people=people, missing=people))
            chosen.add(sentence.id)
    return chosen
