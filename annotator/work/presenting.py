"""A sentence as the editor is given it: tokens ready cut, what is saved and what is suggested."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.project import Project
from annotator.text import values
from annotator.text.tokens import split_at, tokens_of
from annotator.work import suggestions
from annotator.work.answers import sentence_with
from db import answers, corpus, places, sharing
from db.labels import Names
from db.schema import Answer, Sentence

NEIGHBOURS = 2
REASONS = {
    "control": "It measures the model, so it comes with no suggestions and is never trained on.",
    "uncertain": "Chosen because the model was unsure of it.",
    "random": "Chosen at random, for variety, while the model has no better pick.",
    "aside": "It was skipped or left partly labelled.",
    "overlap": "Several people label this one independently, so it comes with no suggestions.",
    "again": "It was finished before a label was added. Check it for the newer labels.",
    "settled": "The lead has settled this one. To have it looked at again, flag it.",
    "opened": "You opened this one.",
}


def open_sentence(project: Project, user_id: int, sentence_id: int) -> dict[str, Any]:
    """Any sentence, out of turn and with no lease."""
    with project.db.read() as session:
        return present(session, sentence_with(session, sentence_id), user_id, "opened")


def starting_point(session: Session, sentence: Sentence, user_id: int) -> Answer | None:
    """The answer whose spans this person is shown as saved."""
    seen = select(Sentence.answer_id).where(Sentence.id == sentence.id)
    if answer_id := sentence.answer_id and session.scalar(
        seen.where(sharing.may_see(session, user_id))
    ):
        return session.get(Answer, answer_id)
    return _own(session, sentence, user_id)


def _own(session: Session, sentence: Sentence, user_id: int) -> Answer | None:
    own = answers.given_by(session, user_id, sentence)
    return next((answer for answer in own if answer.status != "skipped"), None)


def whole_tokens(text: str, stored: list[list[int]] | None) -> list[values.Token]:
    given = tuple((start, end) for start, end in stored) if stored else None
    return tokens_of(values.Sentence(text, tokens=given))


def spelt(text: str, tokens: Sequence[values.Token]) -> list[dict[str, Any]]:
    """Tokens with their text and what follows each, so that a browser need not index a string."""
    return [
        {"text": text[start:end], "start": start, "end": end, "after": text[end:following]}
        for (start, end), (following, _) in zip(tokens, [*tokens[1:], (None, 0)], strict=True)
    ]


def present(session: Session, sentence: Sentence, user_id: int, reason: str) -> dict[str, Any]:
    return present_all(session, user_id, {sentence.id: reason})[sentence.id]


def present_all(
    session: Session, user_id: int, reasons: dict[int, str]
) -> dict[int, dict[str, Any]]:
    """These sentences by id, each shown for its key of REASONS."""
    names, shared = corpus.label_names(session), sharing.overlaps(session, list(reasons))
    return {
        row.id: _present(session, row, user_id, reasons[row.id], names, overlap=row.id in shared)
        for row in corpus.sentences(session, list(reasons))
    }


def _present(
    session: Session, sentence: Sentence, user_id: int, reason: str, names: Names, *, overlap: bool
) -> dict[str, Any]:
    text = sentence.text
    in_force = session.get(Answer, sentence.answer_id) if sentence.answer_id else None
    if reason == "again":
        saved = in_force
    elif overlap and reason != "opened":
        saved, reason = _own(session, sentence, user_id), "overlap"
    else:
        saved = starting_point(session, sentence, user_id)
        if in_force and in_force.kind == "review" and saved is not in_force:
            reason = "settled"
    spans, unsure = (names.current(saved.spans), saved.unsure or []) if saved else ([], [])
    own = next(iter(answers.given_by(session, user_id, sentence)), None)
    edges = [(row[0], row[1]) for row in (*spans, *unsure)]
    tokens = split_at(whole_tokens(text, sentence.tokens), edges)
    reply: dict[str, Any] = {
        "id": sentence.id,
        "text": text,
        "tokens": spelt(text, tokens),
        "control": sentence.control,
        "reason": REASONS["control" if sentence.control else reason],
        "context": places.neighbours(session, places.first(session, sentence.id), NEIGHBOURS),
        "status": saved.status if saved else "untouched",
        "answer_id": saved and saved.id,
        "saved": [{"start": start, "end": end, "label": names[id]} for start, end, id in spans],
        "unsure": [{"start": start, "end": end} for start, end in unsure],
        "own_key": own and own.key,
        "flag": own and answers.open_flag(session, own),
    }
    if saved and reason == "again" and not sentence.control:
        found = suggestions.of(session, sentence, tokens, names)
        late = {names[id] for id in names if not names.offered(id, saved.label_set_version)}
        news = {
            key: [s for s in found[key] if s["label"] in late] for key in ("spans", "near_misses")
        }
        return reply | found | news | {"alternatives": [], "probability": None}
    # The model has learnt any finished answer, and would pass it on.
    if sentence.control or overlap or sentence.status in ("finished", "disputed"):
        return reply | suggestions.NONE
    return reply | suggestions.of(session, sentence, tokens, names)
