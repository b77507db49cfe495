"""Stores what a person decided about a sentence, beside what they were shown."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.errors import UserError
from annotator.project import Project
from annotator.text.spans import trim
from annotator.text.values import Span
from annotator.work import tallies
from db import answers, consensus, corpus, places, queue, repeats, sharing
from db.labels import Names
from db.schema import Answer, Sentence

Number = Annotated[int, Field(ge=0, lt=2**53, strict=True)]
Key = Annotated[str, Field(min_length=1, max_length=200)]
MOST_SPANS = 20_000
LONGEST_NOTE = 2000


class Stretch(BaseModel):
    start: Number
    end: Number


class Entity(Stretch):
    label: str = Field(max_length=200)


# A misspelt "status" must not turn a skip into a finished answer.
class Submission(BaseModel, extra="forbid"):
    key: Key
    sentence_id: Number
    spans: list[Entity] = Field(max_length=MOST_SPANS)
    status: Literal["finished", "partial", "skipped"] = "finished"
    unsure: list[Stretch] = Field(default=[], max_length=MOST_SPANS)
    shown: list[Entity] | None = Field(default=None, max_length=MOST_SPANS)
    model_version: Number | None = None
    label_set_version: Number | None = None
    elapsed_ms: Annotated[float, Field(ge=0, lt=2**53)] | None = None
    replaces: Key | None = None
    based_on: Number | None = None
    flag: str | None = Field(default=None, max_length=LONGEST_NOTE)
    client: Key | None = None  # with it, `replaces` must name the sender's newest answer


class Conflict(UserError):
    """The sender has yet to see a newer answer of their own."""


def submit(project: Project, user_id: int, given: Submission) -> int:
    """The answer's id, once it is on disk. Sending the same answer again changes nothing."""
    with project.db.write() as session:
        return record(session, user_id, given).id


def record(session: Session, user_id: int, given: Submission, **decided: Any) -> Answer:
    """Store an answer and let it take effect. `decided` overrides fields of its row."""
    sentence = sentence_with(session, given.sentence_id, retired=True)
    # The labels may have been renamed or merged since the sender last read them.
    names = corpus.label_names(session)
    ids = names.ids(given.label_set_version)
    spans = stored(given.spans, sentence.text, ids)
    if earlier := answers.with_key(session, given.key):
        said = earlier.user_id, earlier.sentence_id, earlier.status, names.current(earlier.spans)
        if said != (user_id, sentence.id, given.status, names.current(spans)):
            raise UserError(f"The key {given.key!r} was already used for another answer.")
        return earlier

    _check_live(sentence)
    for stretch in given.unsure:
        _check_range(stretch, sentence.text)
    unsure = [[stretch.start, stretch.end] for stretch in given.unsure] or None
    if given.client is not None and given.status != "skipped":
        _check_newest(session, user_id, sentence, given.replaces, (spans, unsure, given.flag))
    offered = corpus.settings(session).label_set_version
    if given.label_set_version is not None:
        offered = min(offered, given.label_set_version)
    based_on = decided.get("based_on", given.based_on)
    base = session.get(Answer, based_on) if based_on else None
    base = base if base and base.sentence_id == sentence.id and given.status != "skipped" else None
    hidden = _retired_spans(session, base, names) if base else []
    fields = {
        "user_id": user_id,
        "kind": None if given.status == "skipped" else _kind(session, sentence, user_id, base),
        "spans": sorted(spans + [span for span in hidden if span not in spans]),
        "unsure": unsure,
        "shown": None if given.shown is None else stored(given.shown, sentence.text, ids),
        "label_set_version": offered,
        "elapsed_ms": None if given.elapsed_ms is None else round(given.elapsed_ms),
        **given.model_dump(
            include={"key", "status", "model_version", "replaces", "based_on", "flag"}
        ),
    }
    answer = append(session, sentence, **fields | decided)
    settle(session, [given.sentence_id])
    queue.end_lease(session, given.sentence_id, user_id, finished=given.status == "finished")
    return answer


def _retired_spans(session: Session, base: Answer, names: Names) -> list[list[Any]]:
    """Nobody is shown a retired label's entities, and they must be there if it is restored."""
    spans = base.spans
    if base.status == "disputed":
        versions = answers.outcomes(session, [base.sentence_id])[base.sentence_id].versions
        spans = [
            span
            for answer in versions
            for span in answer.spans
            if not any(consensus.lacks(other, span, names) for other in versions)
        ]
    retired = {tuple(span) for span in spans if names.meaning(span[2]) is None}
    return [list(span) for span in retired]


def _kind(session: Session, sentence: Sentence, user_id: int, base: Answer | None) -> str | None:
    """Someone who started from another's finished answer corrects it, and does not dispute it."""
    if sentence.answer_id is None:
        return None
    current = session.get_one(Answer, sentence.answer_id)
    if current.user_id == user_id and current.kind:
        return current.kind
    if base is None or base.status not in ("finished", "disputed"):
        return None
    if base.user_id == user_id and base.import_id is None and base.kind is None:
        return None
    if not sharing.is_annotator(session, user_id):
        return "review"
    entrusted = base.import_id is not None or sharing.is_sent_again(session, sentence.id)
    return "revision" if base is current and entrusted else None


def undo(project: Project, user_id: int, key: str) -> int:
    """Take back one's own answer, or a batch of them, by adding rows. Returns how many."""
    with project.db.write() as session:
        named = (Answer.key == key) | (Answer.batch == key)
        own = select(Answer).where(named, Answer.user_id + 0 == user_id)
        if session.scalar(own.limit(1)) is None:
            raise UserError(f"You have no answer with the key {key!r}.")
        targets = session.scalars(own.where(answers.standing())).all()
        if targets and targets[0].batch is None:
            sentence_with(session, targets[0].sentence_id)
        copied = "sentence_id", "document_id", "start", "end", "user_id", "label_set_version"
        for target in targets:
            fields = {name: getattr(target, name) for name in copied}
            session.add(Answer(status="undo", spans=[], undoes=target.id, **fields))
        if targets:
            settle(session, [target.sentence_id for target in targets])
        return len(targets)


def sentence_with(session: Session, sentence_id: int, *, retired: bool = False) -> Sentence:
    sentence = corpus.visible_sentence(session, sentence_id)
    if sentence is None:
        raise UserError(f"This project has no sentence {sentence_id}.")
    if not retired:
        _check_live(sentence)
    return sentence


def append(session: Session, sentence: Sentence, **fields: Any) -> Answer:
    """A new answer, anchored where its sentence first occurs. `settle` must follow."""
    place = places.first(session, sentence.id)
    answer = Answer(
        sentence_id=sentence.id,
        document_id=place.document_id,
        start=place.start,
        end=place.start + len(sentence.text),
        **fields,
    )
    session.add(answer)
    return answer


def settle(session: Session, sentence_ids: Sequence[int]) -> None:
    """Let new answers to these sentences take effect."""
    answers.refresh(session, sentence_ids)
    if answers.any_from_files(session, sentence_ids):
        repeats.refresh_places(session, sentence_ids)
    tallies.count(session, sentence_ids)
    corpus.mark_changed(session)


def _check_live(sentence: Sentence) -> None:
    if sentence.status == "retired":
        raise UserError("This sentence has since been joined to another or split.")


def _check_newest(
    session: Session, user_id: int, sentence: Sentence, replaces: str | None, content: object
) -> None:
    own = answers.given_by(session, user_id, sentence)
    newest = next((answer for answer in own if answer.status != "skipped"), None)
    replaced = answers.with_key(session, replaces) if replaces else None
    seen = replaced.id if replaced else 0
    if newest and newest.id > seen and (newest.spans, newest.unsure, newest.flag) != content:
        raise Conflict("You saved this sentence differently in another tab.")


def stored(entities: Sequence[Entity], text: str, ids: Mapping[str, int]) -> list[list[Any]]:
    rows = set()
    for entity in entities:
        _check_range(entity, text)
        if entity.label not in ids:
            raise UserError(f"This project has no label {entity.label!r}.")
        span = trim(text, Span(entity.start, entity.end, entity.label))
        if span is None:
            raise UserError(f"The span {entity.start} to {entity.end} holds only whitespace.")
        rows.add((span.start, span.end, ids[span.label]))
    return [list(row) for row in sorted(rows)]


def _check_range(stretch: Stretch, text: str) -> None:
    if not stretch.start < stretch.end <= len(text):
        raise UserError(
            f"The span {stretch.start} to {stretch.end} does not fit a sentence of "
            f"{len(text)} characters."
        )
