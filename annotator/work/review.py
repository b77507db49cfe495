"""The lead's queues: disagreements, flags and probably wrong labels, and decisions on them."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.errors import UserError
from annotator.project import Project
from annotator.text.tokens import split_at
from annotator.work import answers as answering
from annotator.work import presenting
from annotator.work.answers import MOST_SPANS, Entity, Key, Number, Stretch, Submission
from db import answers, corpus, places, review
from db.schema import Answer, Sentence, User
from db.schema.base import Rows
from db.schema.teamwork import Suspect

Queue = Literal["disputes", "flags", "suspects"]
PAGE = 20


class Version(NamedTuple):
    source: Literal["people", "saved", "proposed"]
    spans: Rows
    unsure: Rows
    authors: Sequence[str] = ()


class Decision(BaseModel):
    key: Key
    sentence_id: Number
    answer_id: Number | None  # the one that was in force when the lead was shown the sentence
    # None leaves the labels as they are, and only takes the sentence off the queues.
    spans: list[Entity] | None = Field(max_length=MOST_SPANS)
    unsure: list[Stretch] = Field(default=[], max_length=MOST_SPANS)
    label_set_version: Number | None = None  # the one whose names the spans use
    flags: list[Number] = Field(default=[], max_length=1000)  # those that the lead has read
    vouch: bool = False  # no fix is to be proposed again for the labels that it now has


def summary(project: Project) -> dict[str, Any]:
    with project.db.read() as session:
        audit = review.last_audit(session)
        fields = "state", "progress", "sentences", "error"
        return {
            "counts": review.counts(session),
            "audit": audit and {name: getattr(audit, name) for name in fields},
        }


def waiting(project: Project, queue: Queue, offset: int = 0) -> list[dict[str, Any]]:
    with project.db.read() as session:
        ids = session.scalars(review.QUEUES[queue].offset(offset).limit(PAGE)).all()
        find = _suspected if queue == "suspects" else _given
        sentences = [session.get_one(Sentence, id) for id in ids]
        return [item(session, sentence, find(session, sentence)) for sentence in sentences]


def decide(project: Project, user_id: int, decision: Decision) -> None:
    """Settle a sentence. The lead's answer is the one that trains and exports from then on."""
    with project.db.write() as session:
        if answers.with_key(session, decision.key):
            return
        sentence = answering.sentence_with(session, decision.sentence_id)
        if sentence.answer_id != decision.answer_id:
            raise answering.Conflict("This sentence has been answered again. Look at it once more.")
        answer = session.get(Answer, sentence.answer_id or 0)
        if decision.spans is not None:
            fields = decision.model_dump(exclude={"answer_id", "flags", "vouch"})
            decided: dict[str, Any] = {"kind": "review", "based_on": decision.answer_id}
            # Choosing between versions is no search for labels that their authors did not have.
            if answer and answer.status in ("finished", "disputed"):
                decided["label_set_version"] = answer.label_set_version
            answer = answering.record(session, user_id, Submission(**fields), **decided)
        keys = [f"flag {id}" for id in decision.flags]
        if answer and decision.vouch:
            keys.append(review.reading_key(sentence.id, answer.spans))
        review.dismiss(session, keys, decision.key)


def undo(project: Project, user_id: int, key: str) -> None:
    with project.db.read() as session:
        answered = answers.with_key(session, key)
    if answered:
        answering.undo(project, user_id, key)
    with project.db.write() as session:
        review.take_back(session, key)


def item(session: Session, sentence: Sentence, versions: Sequence[Version]) -> dict[str, Any]:
    """A sentence with its versions, cut into the same pieces so that they can be aligned."""
    names, text = corpus.label_names(session), sentence.text
    readings = [names.current(version.spans) for version in versions]
    stretches = [row[:2] for rows in (*readings, *(v.unsure for v in versions)) for row in rows]
    edges = sorted({0, len(text), *(edge for stretch in stretches for edge in stretch)})
    whole = presenting.whole_tokens(text, sentence.tokens)
    return {
        "id": sentence.id,
        "answer_id": sentence.answer_id,
        "label_set_version": corpus.settings(session).label_set_version,
        "status": sentence.status,
        "control": sentence.control,
        "text": text,
        "tokens": presenting.spelt(text, split_at(whole, [(a, b) for a, b in stretches])),
        "pieces": [{"start": a, "end": b, "text": text[a:b]} for a, b in pairwise(edges)],
        "context": places.neighbours(session, places.first(session, sentence.id), 1),
        "versions": [
            {
                "source": version.source,
                "authors": version.authors,
                "spans": [
                    {
                        "start": start,
                        "end": end,
                        "label": names[id],
                        "differs": any([start, end, id] not in other for other in readings),
                    }
                    for start, end, id in reading
                ],
                "unsure": [{"start": start, "end": end} for start, end in version.unsure],
            }
            for version, reading in zip(versions, readings, strict=True)
        ],
        "flags": [
            {"id": flag.id, "author": _authors(session, [flag])[0], "note": flag.flag}
            for flag in review.flags(session, sentence.id)
        ],
    }


def saved_version(session: Session, sentence: Sentence) -> Version:
    answer = session.get(Answer, sentence.answer_id or 0)
    if answer is None:
        raise UserError(f"Nobody has answered sentence {sentence.id}.")
    return Version("saved", answer.spans, answer.unsure or [])


def _given(session: Session, sentence: Sentence) -> list[Version]:
    if sentence.status != "disputed":
        return [saved_version(session, sentence)]
    names = corpus.label_names(session)
    said = answers.outcomes(session, [sentence.id])[sentence.id].versions
    agreed = session.get_one(Answer, sentence.answer_id).spans
    alike: dict[str, tuple[Rows, list[Any]]] = {}
    for answer in said:
        # What is agreed includes labels that came after some of these answers.
        spans = sorted(map(list, {*map(tuple, names.current([*answer.spans, *agreed]))}))
        alike.setdefault(str((spans, answer.unsure)), (spans, []))[1].append(answer)
    return [
        Version("people", spans, group[0].unsure or [], _authors(session, group))
        for spans, group in sorted(alike.values(), key=lambda pair: -len(pair[1]))
    ]


def _suspected(session: Session, sentence: Sentence) -> list[Version]:
    saved = saved_version(session, sentence)
    fix = session.scalars(select(Suspect.spans).where(Suspect.sentence_id == sentence.id)).one()
    return [saved, Version("proposed", fix, saved.unsure)]


def _authors(session: Session, said: Iterable[Any]) -> list[str]:
    return [session.get_one(User, answer.user_id).name for answer in said]
