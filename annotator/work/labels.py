"""Changes to a project's labels and guidelines. None of them touches an answer."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count, cycle
from typing import Any

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from annotator.errors import UserError
from annotator.project import Project, check_labels
from annotator.work import tallies
from annotator.work.imports import exclusively
from db import answers, bulk, corpus, progress, repeats
from db.labels import every_label, in_use
from db.schema import Answer, Label, Sentence
from db.schema.learning import Term
from db.schema.teamwork import Comparison, Revisit

LONGEST_DESCRIPTION = 2000
LONGEST_GUIDELINES = 100_000
# Okabe and Ito's colours come first: they stay apart with colour blindness.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"),
    *("#d55e00", "#8e6bd8", "#b5a800", "#8c613c", "#17a2b8"),
)


def colours(session: Session) -> dict[int, str]:
    """By id. Merged and retired labels keep their turn, so that no other changes colour."""
    turns = zip(every_label(session), cycle(PALETTE))
    return {label.id: label.colour or default for label, default in turns}


def listing(project: Project) -> list[dict[str, Any]]:
    with project.db.read() as session:
        names, rows = corpus.label_names(session), every_label(session)
        earlier, entities = progress.finished(session, names)
        waiting = progress.revisits(session)
        colour = colours(session)
        return [
            {
                "id": label.id,
                "name": label.name,
                "colour": colour[label.id],
                "description": label.description,
                "retired": not in_use(label),
                "entities": entities[label.id],
                "unchecked": sum(n for v, n in earlier.items() if not names.offered(label.id, v)),
                "sent_again": waiting.get(label.id, 0),
            }
            for label in rows
            if label.merged_into is None
        ]


def add_labels(project: Project, names: Sequence[str]) -> None:
    """Sentences finished earlier are taken as silent on the new labels, not as lacking them."""
    with _changing(project) as (session, version):
        known = list(corpus.label_names(session).values())
        new = [name for name in names if name not in known]
        if not new:
            raise UserError("Type the name of a label that the project does not have yet.")
        check_labels([*known, *new])
        for name in new:
            _make_room(session, name, version)
            session.add(Label(name=name, label_set_version=version))


def edit(
    project: Project,
    label_id: int,
    *,
    name: str | None = None,
    colour: str | None = None,
    description: str | None = None,
) -> None:
    with _changing(project) as (session, version):
        label = in_use_with(session, label_id)
        if name is not None and (name := " ".join(name.split())) != label.name:
            if not name:
                raise UserError("A label needs a name.")
            check_labels([name])
            _make_room(session, name, version)
            _rename(session, label, name, version)
        if colour is not None:
            if not re.fullmatch("#[0-9a-fA-F]{6}", colour):
                raise UserError("A colour is written like #0072b2.")
            label.colour = colour.lower()
        if description is not None:
            if len(description) > LONGEST_DESCRIPTION:
                raise UserError(f"A description has {LONGEST_DESCRIPTION:,} characters at most.")
            label.description = description.strip()


def merge(project: Project, label_id: int, into_id: int) -> None:
    """Declare that two labels have meant the same all along. It goes by the second one's name."""
    with _changing(project) as (session, version):
        source, target = in_use_with(session, label_id), in_use_with(session, into_id)
        if source is target:
            raise UserError("Choose another label to merge it into.")
        # The older row lives on, since more answers were able to use it.
        kept, gone = sorted((source, target), key=lambda label: label.id)
        if kept is source:
            kept.colour, kept.description = colours(session)[target.id], target.description
            old, new = source.name, target.name
            _rename(session, gone, _spare_name(session, new), version)
            _rename(session, kept, new, version)
            gone.name = old
        _absorb(session, gone, kept)
    _compare_again(project, label_id)


def retire(project: Project, label_id: int) -> None:
    """Its entities are kept, but are not shown, learnt or exported until it is restored."""
    with _changing(project) as (session, version):
        label = in_use_with(session, label_id)
        if len(corpus.labels(session)) == 1:
            raise UserError("A project needs at least one label.")
        label.retired_in = version
        session.execute(delete(Revisit).where(Revisit.label_id == label.id))
    _compare_again(project, label_id)


def restore(project: Project, label_id: int) -> None:
    with _changing(project) as (session, version):
        label = session.get(Label, label_id)
        if label is None or label.retired_in is None or label.merged_into is not None:
            raise UserError("That label is not retired.")
        check_labels([*corpus.label_names(session).values(), label.name])
        meanwhile = Answer.label_set_version >= label.retired_in
        # Answers given meanwhile are silent on it, so it comes back as a label added late.
        if session.scalar(select(Answer.id).where(meanwhile).limit(1)):
            name = label.name
            _rename(session, label, _spare_name(session, name), version)
            again = Label(name=name, description=label.description, label_set_version=version)
            again.colour = colours(session)[label.id]
            session.add(again)
            session.flush()
            parts = update(Label).where(Label.merged_into == label.id, Label.retired_in.is_(None))
            session.execute(parts.values(retired_in=label.retired_in))
            _absorb(session, label, again)
        else:
            label.retired_in = None
    _compare_again(project, label_id)


def set_guidelines(project: Project, text: str) -> None:
    if len(text) > LONGEST_GUIDELINES:
        raise UserError(f"The guidelines have {LONGEST_GUIDELINES:,} characters at most.")
    with _changing(project) as (session, _):
        corpus.settings(session).guidelines = text


def in_use_with(session: Session, label_id: int) -> Label:
    for label in corpus.labels(session):
        if label.id == label_id:
            return label
    raise UserError("That label has been merged or retired.")


@contextmanager
def _changing(project: Project) -> Iterator[tuple[Session, int]]:
    """A write under a new version of the label set, which tells open editors to read it again."""
    with exclusively(project, wait=False), project.db.write() as session:
        settings = corpus.settings(session)
        settings.label_set_version += 1
        yield session, settings.label_set_version


def _make_room(session: Session, name: str, version: int) -> None:
    holder = session.scalar(select(Label).where(Label.name == name))
    if holder is None:
        return
    if in_use(holder):
        raise UserError(f"There is already a label called {name}. Merge the two instead.")
    if holder.merged_into is None:
        raise UserError(f"There is a retired label called {name}. Restore it instead.")
    _rename(session, holder, _spare_name(session, name), version)


def _spare_name(session: Session, name: str) -> str:
    taken = set(session.scalars(select(Label.name)))
    return next(spare for n in count(1) if (spare := f"{name} (former {n})") not in taken)


def _rename(session: Session, label: Label, name: str, version: int) -> None:
    label.former_names = [*(label.former_names or ()), [version, label.name]]
    label.name = name
    session.flush()


def _absorb(session: Session, gone: Label, kept: Label) -> None:
    all_of_it = (Label.id == gone.id) | (Label.merged_into == gone.id)
    session.execute(update(Label).where(all_of_it).values(merged_into=kept.id))
    session.execute(update(Term).where(Term.label_id == gone.id).values(label_id=kept.id))
    session.execute(delete(Revisit).where(Revisit.label_id == gone.id))


def _compare_again(project: Project, label_id: int) -> None:
    """Answers that differed on this label may now agree, and the other way round."""

    def compare(session: Session, ids: list[int]) -> None:
        answers.refresh(session, ids)
        if answers.any_from_files(session, ids):
            repeats.refresh_places(session, ids)

    disputed = select(Sentence.id).where(corpus.ANY_KIND, Sentence.status == "disputed")
    with project.db.read() as session:
        marked = answers.marking(corpus.label_names(session).same_as(label_id))
        several = Answer.sentence_id.in_(disputed.union(select(Comparison.sentence_id)))
        ids = session.scalars(select(Answer.sentence_id).where(several, marked).distinct()).all()
    bulk.in_short_writes(project.db, bulk.pieces_of(ids, tallies.PIECE), compare)
    with project.db.write() as session:
        corpus.mark_changed(session)
