"""Chooses the control sentences, which score the model and never train it."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, exists, false, func, select, update
from sqlalchemy.orm import Session, aliased

from annotator.text.sentences import sentence_ranges
from annotator.text.tokens import tokenize
from db import corpus, training
from db.bulk import among, in_short_writes, pieces_of
from db.database import Database
from db.loading import digest_of
from db.schema import Document, Import, Occurrence, Sentence

MOST_CONTROL = 300
USUAL_ONE_IN = 10
FEWEST_TOKENS = 3  # in a part that two sentences share; "Yes." gives nothing away
_MAY_BE_SEVERAL = re.compile(r"[.!?]\W*\s\W*\w|[。！？\r\n]\W*\w")
_ALIKE = aliased(Sentence)


def learnt(session: Session) -> ColumnElement[bool]:
    """True of the sentences that a model may have seen, however they were spaced."""
    if training.current_version(session) is None and training.last_job(session) is None:
        return false()
    return exists().where(
        _ALIKE.digest == Sentence.digest,
        _ALIKE.control.is_not(True),
        (_ALIKE.status + "").in_(["finished", "partial", "disputed"]),
        (_ALIKE.import_id + 0).in_(corpus.DONE),
    )


def learnt_among(session: Session, texts: Sequence[str]) -> set[int]:
    """The digests of those texts that a model may have seen."""
    theirs = among(Sentence.digest, map(digest_of, texts))
    return set(session.scalars(select(Sentence.digest).where(theirs, learnt(session))))


def sort_out_alike(session: Session, import_ids: Collection[int]) -> Sequence[int]:
    """Before imports come into force, where a text is there twice with different spacing.

    A new one that has been learnt is no control sentence. Returns those that could follow one.
    """
    _mark(
        session, False, Sentence.control, (Sentence.import_id + 0).in_(import_ids), learnt(session)
    )
    other = exists().where(_ALIKE.digest == Sentence.digest, _ALIKE.id != Sentence.id)
    query = select(Sentence.id).where(_like(Sentence.control), other, ~learnt(session))
    return session.scalars(query).all()


def extend_to(session: Session, ids: Sequence[int]) -> None:
    if ids:
        _mark(session, True, among(Sentence.id, ids), _like(corpus.CONTROL))


def _like(which: Any) -> ColumnElement[bool]:
    digests = select(Sentence.digest).where(which).correlate(None)
    return Sentence.digest.in_(digests) & (Sentence.status != "retired")


def draw(db: Database, import_ids: Collection[int]) -> None:
    """Fill the places that are left from these imports' sentences, by a hash of their text."""
    theirs = Sentence.import_id.in_(import_ids)
    with db.read() as session:
        settings = corpus.settings(session)
        taken = select(func.count()).where(Sentence.control, corpus.VISIBLE | theirs)
        room = MOST_CONTROL - session.execute(taken).scalar_one()
        if not settings.draw_control or room <= 0:
            return
        lucky = Sentence.digest % (settings.control_every or USUAL_ONE_IN) == 0
        free = Sentence.control.is_not(True), Sentence.status != "retired", ~learnt(session)
        query = select(Sentence.id).where(theirs, lucky, *free).order_by(Sentence.digest + 0)
        ids = session.scalars(query.limit(room)).all()
    with db.write() as session:
        _mark(session, True, among(Sentence.id, ids), ~learnt(session))


def _in_file(*which: Any) -> ColumnElement[bool]:
    files = select(Import.id).where(Import.mode == "control", *which)
    here = Occurrence.sentence_id == Sentence.id, Document.id == Occurrence.document_id
    return exists().where(*here, (Document.import_id + 0).in_(files))


def follow_files(session: Session) -> None:
    """The lead's own files replace the drawn sentences, which are then free to train."""
    settings = corpus.settings(session)
    given = session.scalar(select(exists().where(Import.mode == "control", corpus.IN_FORCE)))
    if given and settings.draw_control:
        _mark(session, False, Sentence.control, corpus.VISIBLE, ~_in_file(corpus.IN_FORCE))
    settings.draw_control = not given


def refresh(session: Session, ids: Sequence[int]) -> None:
    """Bring these sentences, which several files share, in line with the control files."""
    if session.scalar(select(exists().where(Import.mode == "control"))):
        given = corpus.among(session, ids, _in_file(corpus.IN_FORCE))
        fresh = given - corpus.among(session, ids, learnt(session))
        dropped = corpus.among(session, ids, _in_file(Import.withdrawn)) - given
        _mark(session, True, _like(among(Sentence.id, fresh)))
        _mark(session, False, among(Sentence.id, dropped))


def keep_apart(db: Database, added: Import) -> None:
    """Where one import has as a single sentence what another has as several, no part of a
    control sentence may train. It is held out too or, failing that, the sentence is set free.
    """
    with db.read() as session:
        texts = select(Sentence.id, Sentence.text).where(Sentence.status + "" != "retired")
        held = {id: _parts(text) for id, text in session.execute(texts.where(corpus.CONTROL))}
        if not held:
            return
        scored = set().union(*held.values())
        free = texts.where(Sentence.control.is_not(True), corpus.VISIBLE)
        near = dict(session.execute(free.where(among(Sentence.digest, scored))).all())
        unlearnt = select(Sentence.id).where(among(Sentence.id, near), ~learnt(session))
        joining = set(session.scalars(unlearnt))
        its_own = exists().where(Sentence.control, Sentence.import_id + 0 == added.id)
        brought = added.mode == "control" or session.scalar(select(its_own))
        searched = free if brought else free.where(Sentence.import_id == added.id)
        trained = {part for id in near.keys() - joining for part in _parts(near[id])}
        for id, text in session.connection().execute(searched.execution_options(yield_per=2000)):
            if id not in near and _MAY_BE_SEVERAL.search(text):
                trained |= _parts(text, scored) & scored
    before = set(held)
    held |= {id: _parts(near[id]) for id in joining}
    while leaking := [id for id, parts in held.items() if parts & trained]:
        trained = trained.union(*map(held.pop, leaking))

    def switch(session: Session, ids: list[int]) -> None:
        _mark(session, False, among(Sentence.id, set(ids) & before))
        _mark(session, True, among(Sentence.id, set(ids) - before), ~learnt(session))

    in_short_writes(db, pieces_of(sorted(before ^ held.keys())), switch)


def _parts(text: str, wanted: Collection[int] | None = None) -> set[int]:
    """The digests of a text, and of the sentences that it would be cut into, or of those wanted."""
    ranges = sentence_ranges(text)
    pieces = [text[start:end] for start, end in ranges] if len(ranges) > 1 else []
    # Counting tokens is the slow step.
    pieces = [piece for piece in pieces if wanted is None or digest_of(piece) in wanted]
    return set(map(digest_of, [text, *(p for p in pieces if len(tokenize(p)) >= FEWEST_TOKENS)]))


def _mark(session: Session, control: bool, *which: Any) -> None:
    marking = update(Sentence).where(*which).values(control=control)
    session.execute(marking.execution_options(synchronize_session=False))
