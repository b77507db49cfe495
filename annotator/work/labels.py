"""Changes to a project's labels."""

from collections.abc import Sequence

from annotator.errors import UserError
from annotator.project import Project, check_labels
from annotator.work.importing import exclusively
from db import corpus
from db.schema import Label


def add_labels(project: Project, names: Sequence[str]) -> None:
    """Sentences finished earlier are taken as silent on the new labels, not as lacking them."""
    with exclusively(project), project.db.write() as session:
        known = list(corpus.label_names(session).values())
        new = [name for name in names if name not in known]
        if not new:
            raise UserError("Type the name of a label that the project does not have yet.")
        check_labels([*known, *new])
        settings = corpus.settings(session)
        settings.label_set_version += 1
        session.add_all(Label(name=n, label_set_version=settings.label_set_version) for n in new)
