"""The share of sentences that several people label, so that their agreement can be measured."""

from sqlalchemy import delete, func, select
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


def state(project: Project) -> dict[str, float]:
    begun = Overlap.missing.between(1, Overlap.people - 1)
    with project.db.read() as session:
        settings = corpus.settings(session)
        return {
            "share": settings.overlap_share,
            "people": settings.overlap_people,
            "waiting": session.scalars(select(func.count()).where(begun)).one(),
        }


def choose(session: Session, sentence_id: int) -> bool:
    """Whether several are to label a sentence. It is decided before anyone has seen it."""
    if sharing.is_overlap(session, sentence_id):
        return True
    settings = corpus.settings(session)
    if not settings.overlap_share:
        return False
    sentence = session.get_one(Sentence, sentence_id)
    if sentence.status != "untouched" or sentence.digest % LOTS >= settings.overlap_share * LOTS:
        return False
    people = settings.overlap_people
    session.add(Overlap(sentence_id=sentence_id, people=people, missing=people))
    return True
