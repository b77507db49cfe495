"""Sends the sentences that were finished before a label came round again."""

from sqlalchemy import delete, select
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.orm import Session

from annotator.project import Project
from annotator.work.labels import in_use_with
from db import bulk, corpus
from db.schema import Answer, Sentence
from db.schema.teamwork import Revisit

# Until the model has judged a sentence, it ranks below the likely ones and above the rest.
UNJUDGED = 0.02


def send_again(project: Project, label_id: int) -> int:
    """They come before new sentences, and the worker puts the likeliest first."""
    with project.db.read() as session:
        since, names = in_use_with(session, label_id).label_set_version, corpus.label_names(session)
        silent = [version for version in range(since) if not names.offered(label_id, version)]
        query = select(Sentence.id).join(Answer, Answer.id == Sentence.answer_id)
        ids = session.scalars(
            query.where(corpus.FINISHED, Answer.label_set_version.in_(silent))
        ).all()
    state = {"label_id": label_id, "pending": True, "likelihood": UNJUDGED, "examples": -1}
    adding = insert(Revisit).on_conflict_do_update([Revisit.sentence_id], set_=state)

    def add(session: Session, ids: list[int]) -> None:
        session.connection().execute(adding, [state | {"sentence_id": id} for id in ids])
        corpus.mark_changed(session)

    bulk.in_short_writes(project.db, bulk.pieces_of(sorted(ids)), add)
    return len(ids)


def stop(project: Project, label_id: int) -> None:
    with project.db.write() as session:
        session.execute(delete(Revisit).where(Revisit.label_id == label_id))
