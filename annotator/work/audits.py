"""Asking the worker to look for wrong labels."""

from sqlalchemy import update

from annotator.errors import UserError
from annotator.project import Project
from db import corpus, review
from db.schema.teamwork import Audit

FEWEST_SENTENCES = 20


def request(project: Project) -> None:
    with project.db.write() as session:
        sentences = corpus.labelled(session, corpus.CHECKED).sentences
        if sentences < FEWEST_SENTENCES:
            raise UserError(
                f"Finding wrong labels takes at least {FEWEST_SENTENCES} finished sentences, "
                "besides the control sentences."
            )
        last = review.last_audit(session)
        if last is None or last.state not in review.ACTIVE:
            session.add(Audit(sentences=sentences))


def cancel(project: Project) -> None:
    with project.db.write() as session:
        active = Audit.state.in_(review.ACTIVE)
        session.execute(update(Audit).where(active).values(state="cancelled"))
