"""What the worker does for the lead between fits: finding wrong labels, and ranking revisits."""

import time
from collections.abc import Generator, Iterator, Sequence

from sqlalchemy import Row, bindparam, func, select, update
from sqlalchemy.orm import Session

from annotator.learning import auditing
from annotator.learning.examples import LabelSet
from annotator.learning.failures import explain
from annotator.project import Project
from db import corpus, review
from db.schema import Answer, Label, Sentence
from db.schema.teamwork import Audit, Revisit
from models import scheme
from models.learner import Learner

SLICE_SECONDS = 0.8
REST_SECONDS = 0.5
RANKED_AT_ONCE = 200
# Revisits are ranked anew when the answers that know their label have grown by this factor.
GROWTH = 1.3


class Chores:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._audit: tuple[int, Generator[float, None, None]] | None = None
        self._rest_until = 0.0
        self._all_ranked: tuple[int, int] | None = None

    def advance(self, learner: Learner | None) -> bool:
        """One slice of about a second. False if there was nothing to do."""
        if time.monotonic() < self._rest_until:
            return False
        if self._advance_audit() or (learner is not None and self._rank_revisits(learner)):
            return True
        self._rest_until = time.monotonic() + REST_SECONDS
        return False

    def _advance_audit(self) -> bool:
        with self.project.db.read() as session:
            wanted = review.last_audit(session)
        if wanted is None or wanted.state not in review.ACTIVE:
            self._audit = None
            return False
        if self._audit is None or self._audit[0] != wanted.id:
            self._audit = wanted.id, auditing.audit(self.project)
        news: dict[str, object] = {"state": "running"}
        deadline = time.monotonic() + SLICE_SECONDS
        try:
            while time.monotonic() < deadline:
                news["progress"] = next(self._audit[1])
        except StopIteration:
            news = {"state": "done", "progress": 1.0}
        except Exception as error:
            news = {"state": "failed", "error": explain(error)}
        with self.project.db.write() as session:
            uncancelled = Audit.id == wanted.id, Audit.state.in_(review.ACTIVE)
            session.execute(update(Audit).where(*uncancelled).values(**news))
        return True

    def _rank_revisits(self, learner: Learner) -> bool:
        if learner.head is None:
            return False
        with self.project.db.read() as session:
            state = corpus.settings(session).revision, learner.head.labels
            if state == self._all_ranked:
                return False
            labels = LabelSet(session)
            due = next(_to_rank(session, labels.ids[: learner.head.labels]), None)
        if due is None:
            self._all_ranked = state
            return False
        place, examples, rows = due
        found = learner.cache.fetch([labels.example(row).words for row in rows], SLICE_SECONDS)
        ready = [(row, f) for row, f in zip(rows, found, strict=True) if f is not None]
        predictions = learner.head.predict([features for _, features in ready])
        tags = slice(scheme.tag_count(place), scheme.tag_count(place + 1))
        changes = [
            {
                "row": row.id,
                "likelihood": float(prediction.marginals[:, tags].sum(1).max()),
                "examples": examples,
            }
            for (row, _), prediction in zip(ready, predictions, strict=True)
        ]
        with self.project.db.write() as session:
            this = update(Revisit).where(Revisit.id == bindparam("row"))
            session.connection().execute(this, changes)
        return True


def _to_rank(session: Session, known: list[int]) -> Iterator[tuple[int, int, Sequence[Row]]]:
    """A label's place, how many answers know it, and the revisits to judge next.

    Those never judged come first, then those that an older model found likeliest.
    """
    pending = Revisit.pending.is_(True)
    sent = select(Revisit.label_id).where(pending, Revisit.label_id.in_(known)).distinct()
    answer = Answer.spans, Answer.unsure, Answer.status, Answer.label_set_version
    for label_id in session.scalars(sent).all():
        since = session.get_one(Label, label_id).label_set_version
        knowing = select(func.count()).where(Answer.label_set_version >= since)
        examples = session.scalars(knowing).one()
        query = (
            select(Revisit.id, Sentence.text, Sentence.tokens, *answer)
            .join_from(Revisit, Sentence)
            .join(Answer, Answer.id == Sentence.answer_id)
            .where(pending, Revisit.label_id == label_id, ~Sentence.control)
            .where(Revisit.examples * GROWTH < examples)
            .order_by(Revisit.examples >= 0, Revisit.likelihood.desc())
        )
        if examples and (rows := session.execute(query.limit(RANKED_AT_ONCE)).all()):
            yield known.index(label_id), examples, rows
