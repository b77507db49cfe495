"""A sentence as the editor is given it: tokens ready cut, what is saved and what is suggested."""

from typing import Any

from sqlalchemy.orm import Session

from annotator.project import Project
from annotator.text import values
from annotator.text.tokens import split_at, tokens_of
from annotator.work import suggestions
from annotator.work.answers import sentence_with
from db import answers, corpus, places
from db.schema import Answer, Sentence

NEIGHBOURS = 2
REASONS = {
    "control": "It measures the model, so it comes with no suggestions and is never trained on.",
    "uncertain": "Chosen because the model was unsure of it.",
    "random": "Chosen at random, for variety, while the model has no better pick.",
    "aside": "It was skipped or left partly labelled.",
    "opened": "You opened this one.",
}


def open_sentence(project: Project, user_id: int, sentence_id: int) -> dict[str, Any]:
    """Any sentence, out of turn and with no lease."""
    with project.db.read() as session:
        return present(session, sentence_with(session, sentence_id), user_id, "opened")


def starting_point(session: Session, sentence: Sentence, user_id: int) -> Answer | None:
    """The answer whose spans this person is shown as saved."""
    return session.get(Answer, sentence.answer_id) if sentence.answer_id else None


def whole_tokens(text: str, stored: list[list[int]] | None) -> list[values.Token]:
    given = tuple((start, end) for start, end in stored) if stored else None
    return tokens_of(values.Sentence(text, tokens=given))


def present(session: Session, sentence: Sentence, user_id: int, reason: str) -> dict[str, Any]:
    names, text = corpus.label_names(session), sentence.text
    saved = starting_point(session, sentence, user_id)
    spans, unsure = (saved.spans, saved.unsure or []) if saved else ([], [])
    own = next(iter(answers.given_by(session, user_id, sentence.id)), None)
    edges = [(row[0], row[1]) for row in (*spans, *unsure)]
    tokens = split_at(whole_tokens(text, sentence.tokens), edges)
    reply: dict[str, Any] = {
        "id": sentence.id,
        "text": text,
        "tokens": [
            {"text": text[start:end], "start": start, "end": end, "after": text[end:following]}
            for (start, end), (following, _) in zip(tokens, [*tokens[1:], (None, 0)], strict=True)
        ],
        "control": sentence.control,
        "reason": REASONS["control" if sentence.control else reason],
        "context": places.neighbours(session, places.first(session, sentence.id), NEIGHBOURS),
        "status": saved.status if saved else "untouched",
        "answer_id": saved and saved.id,
        "saved": [{"start": start, "end": end, "label": names[id]} for start, end, id in spans],
        "unsure": [{"start": start, "end": end} for start, end in unsure],
        "own_key": own and own.key,
        "flag": own and own.flag,
    }
    if sentence.control or (reason == "opened" and reply["status"] == "finished"):
        return reply | suggestions.NONE
    return reply | suggestions.of(session, sentence, tokens, names)
