"""Sentences that occur more than once: whose they are, which places show, and with what labels."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from sqlalchemy import Row, bindparam, exists, func, select, update
from sqlalchemy.orm import Session, aliased

from db.bulk import among
from db.corpus import ANY_KIND, DONE, SHOWN, VISIBLE
from db.schema import LOCAL_USER, Answer, Document, Import, Occurrence, Sentence

BATCH_PLACES = 150  # brought up to date in about 10 ms


def shared(
    session: Session, import_id: int, done: Collection[int] = (), *, only_its_own: bool = False
) -> list[list[int]]:
    """The import's sentences that have another occurrence too, or belong to another, in batches."""
    its = select(Occurrence.sentence_id).join(Document).where(Document.import_id == import_id)
    if only_its_own:
        its = select(Sentence.id).where(Sentence.import_id == import_id)
    query = (
        select(Occurrence.sentence_id, func.count())
        .where(Occurrence.sentence_id.in_(its))
        .group_by(Occurrence.sentence_id)
        .having(func.count() > 1)
    )
    # A join can leave a file's answer on a sentence that the file no longer has.
    answered = select(Answer.sentence_id).join(Sentence, Sentence.id == Answer.sentence_id)
    answered = answered.where(Answer.import_id == import_id, Sentence.import_id + 0 != import_id)
    found = {} if only_its_own else dict.fromkeys(session.connection().scalars(answered), 1)
    found |= dict(session.connection().execute(query).all())
    batches: list[list[int]] = []
    size = BATCH_PLACES
    for id, places in found.items():
        if id in done:
            continue
        if size >= BATCH_PLACES:
            batches.append([])
            size = 0
        batches[-1].append(id)
        size += places
    return batches


def first_labels(session: Session, import_id: int) -> Sequence[Row]:
    """The import's answers, with no author, to text that occurred once and had no answer.

    That is the usual way to attach, and with nothing to weigh it can skip the general rules.
    """
    copy, other, earlier = aliased(Occurrence), aliased(Occurrence), aliased(Answer)
    query = (
        select(Answer.sentence_id, Answer.id, Answer.status, Occurrence.id)
        .join(copy, (copy.document_id == Answer.document_id) & (copy.start == Answer.start))
        .join(Occurrence, Occurrence.id == copy.original_id)
        .join(Document, Document.id == Occurrence.document_id)
        .join(Sentence, Sentence.id == Answer.sentence_id)
        .where(
            *(Answer.import_id == import_id, Answer.user_id + 0 == LOCAL_USER),
            *(
                Answer.status != "skipped",
                Occurrence.sentence_id + 0 == Sentence.id,
                SHOWN,
                VISIBLE,
            ),
            select(func.count()).where(earlier.sentence_id == Sentence.id).scalar_subquery() == 1,
            select(func.count()).where(other.sentence_id == Sentence.id).scalar_subquery() == 2,
        )
    )
    return session.connection().execute(query).all()


def attach(session: Session, labels: Sequence[Row]) -> None:
    """Put `first_labels` in force, except where someone has answered since."""
    run = session.connection().exec_driver_sql
    run(
        "UPDATE sentences SET status = ?, answer_id = ? WHERE id = ? AND answer_id IS NULL",
        [(status, answer_id, sentence_id) for sentence_id, answer_id, status, _ in labels],
    )
    run(
        "UPDATE occurrences SET answer_id = ? WHERE id = ? "
        "AND (SELECT answer_id FROM sentences WHERE id = occurrences.sentence_id) = ?",
        [(answer_id, place, answer_id) for _, answer_id, _, place in labels],
    )


def _places(session: Session, ids: Sequence[int]) -> Sequence[Row]:
    query = (
        select(Occurrence.__table__, Document.import_id)
        .join(Document)
        .where(among(Occurrence.sentence_id, ids))
    )
    return session.connection().execute(query.order_by(Occurrence.id)).all()


def retired(session: Session, digests: Iterable[int]) -> set[str]:
    """Those of these sentences that someone has since joined or split."""
    if not session.scalar(select(exists().where(ANY_KIND, Sentence.status == "retired"))):
        return set()
    which = among(Sentence.digest, digests), Sentence.status + "" == "retired"
    return set(session.scalars(select(Sentence.text).where(*which)))


def cuts(session: Session, texts: Collection[str]) -> dict[str, list[tuple[int, int]]]:
    """Where the sentences lie in documents with these texts, less the whitespace around them."""
    bare = func.trim(Document.text, " \t\r\n")
    query = select(func.min(Document.id)).where(bare.in_(texts), (Document.import_id + 0).in_(DONE))
    found = {}
    for id in session.scalars(query.group_by(bare)).all():
        text = session.get_one(Document, id).text
        margin = len(text) - len(text.lstrip())
        places = select(Occurrence.start - margin, Sentence.text).join_from(Occurrence, Sentence)
        rows = session.execute(places.where(Occurrence.document_id == id))
        found[text.strip()] = sorted((start, start + len(part)) for start, part in rows)
    return found


def in_force(session: Session) -> set[int]:
    return set(session.scalars(select(Import.id).where(Import.id.in_(DONE))))


def rehome(session: Session, ids: Sequence[int], homes: set[int]) -> int:
    """Give each sentence whose import is not among `homes` to one that is and that has it."""
    homeless = {id: home for id, home in _homes(session, ids).items() if home not in homes}
    places = reversed(_places(session, list(homeless))) if homeless else ()
    moves = {place.sentence_id: place.import_id for place in places if place.import_id in homes}
    _move(session, moves)
    return len(moves)


def refit(session: Session, ids: Sequence[int]) -> None:
    """After places have passed from one sentence to another, as in a join."""
    session.flush()
    homes, active = _homes(session, ids), in_force(session)
    best_last = sorted(
        _places(session, ids),
        key=lambda place: (place.import_id in active, place.import_id == homes[place.sentence_id]),
    )
    _move(session, {place.sentence_id: place.import_id for place in best_last})
    refresh_places(session, ids)


def _homes(session: Session, ids: Sequence[int]) -> dict[int, int]:
    query = select(Sentence.id, Sentence.import_id).where(among(Sentence.id, ids))
    return dict(session.connection().execute(query).all())


def _move(session: Session, moves: dict[int, int]) -> None:
    if moves:
        moving = update(Sentence).where(Sentence.id == bindparam("row"))
        session.connection().execute(moving, [{"row": i, "import_id": h} for i, h in moves.items()])


def refresh_places(session: Session, sentence_ids: Sequence[int]) -> None:
    """Of a place and its repeats the first in force is shown, with the newest file's labels.

    Those hold there unless the answer in force for the sentence is a person's, or a dispute.
    """
    session.flush()
    if changes := list(_changes(session, sentence_ids)):
        places = update(Occurrence).where(Occurrence.id == bindparam("row"))
        session.connection().execute(places, changes)
        session.expire_all()


def _changes(session: Session, ids: Sequence[int]) -> Iterator[dict[str, object]]:
    connection, active = session.connection(), in_force(session)
    overruled = (
        select(Sentence.id)
        .join(Answer, Answer.id == Sentence.answer_id)
        .where(among(Sentence.id, ids), (Answer.import_id + 0).is_(None))
    )
    from_files = select(
        Answer.sentence_id, Answer.document_id, Answer.start, Answer.status, Answer.id
    ).where(
        among(Answer.sentence_id, set(ids) - set(connection.scalars(overruled))),
        (Answer.import_id + 0).in_(DONE),
        Answer.status != "skipped",
    )
    given = {
        (sentence_id, document_id, start): (status == "finished", id)
        for sentence_id, document_id, start, status, id in connection.execute(
            from_files.order_by(Answer.id)
        )
    }
    groups = defaultdict(list)
    for place in _places(session, ids):
        if place.import_id in active:
            groups[place.sentence_id, place.original_id or place.id].append(place)
    for group in groups.values():
        labels = [given.get((p.sentence_id, p.document_id, p.start)) for p in group]
        _, newest = max(filter(None, labels), default=(False, None))
        for place in group:
            hidden = place is not group[0]
            if (place.hidden, place.answer_id) != (hidden, newest):
                yield {"row": place.id, "hidden": hidden, "answer_id": newest}
