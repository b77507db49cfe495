"""The model that annotators see: fitted to each answer, suggesting, and scored."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, update

from annotator.learning import control, examples, hub, versions
from annotator.learning.candidates import Candidates, stored_spans
from annotator.project import Project
from annotator.text.tokens import split_at, tokens_of
from annotator.text.values import Sentence
from annotator.work.effort import corrections
from annotator.work.encoders import Origin
from db import corpus, queue, training
from db.schema import ModelVersion
from models import devices
from models.learner import Learner
from models.starter import Starter
from models.tagger import Tagger

# No duty encodes for much longer than this before the others get a turn.
SLICE_SECONDS = 0.4
FIT_SECONDS = 2.0
FIT_SENTENCES = 700
OBSERVED_SENTENCES = 40
STARTER_SENTENCES = 200
SWEEP_SENTENCES = 12
# How far the sweep goes on after the last answer before the worker rests.
SWEEP_AFTER_ANSWER = 300
# Each answer leaves this much of the weight of those before it, in the race with a file.
FADING = 0.95


def starter_of(origin: Origin, labels: examples.LabelSet) -> Starter | None:
    """A label that was matched may have been merged since, and its place then learns nothing."""
    matches = {name: labels.by_id.merged(id) for name, id in (origin.matches or {}).items()}
    return hub.starter(origin._replace(matches=matches), labels.ids)


class LiveModel:
    def __init__(
        self, project: Project, origin: Origin, learner: Learner, version: ModelVersion | None
    ) -> None:
        for module in filter(None, (learner.head, learner.anchor)):
            module.to(learner.encoder.device)
        self.project = project
        self.origin = origin
        self.learner = learner
        self.version = version
        self.candidates = Candidates(project)
        self._behind = False
        self._published: tuple[int, str, set[int]] | None = None
        self._all_encoded = False
        self._to_sweep = SWEEP_AFTER_ANSWER
        self._scored: tuple[int, int] | None = None

    @classmethod
    def untrained(cls, project: Project, origin: Origin, report: hub.Report) -> "LiveModel":
        encoder = hub.fresh_encoder(origin.encoder, report).to(devices.best_device())
        return cls(project, origin, Learner(encoder), None)

    @classmethod
    def resumed(cls, project: Project, loaded: versions.Loaded) -> "LiveModel":
        tagger = loaded.tagger
        encoder = tagger.encoder.to(devices.best_device())
        learner = Learner(encoder, tagger.head, loaded.anchor, tagger.habits)
        return cls(project, Origin.of(loaded.version), learner, loaded.version)

    def fit(self, fingerprint: int) -> bool:
        """A quick fit, if the training answers with this fingerprint are new to the model."""
        last, learner = self.version, self.learner
        if last is None and self.origin.matches and self._adopt_starter():
            return True
        if last is None and not self.candidates.sample() and self.candidates.sweep(36):
            learner.warm_up(self.candidates.sample())
        if not fingerprint or (last and last.fingerprint == fingerprint and not self._behind):
            return False
        with self.project.db.read() as session:
            labelled, fingerprint = corpus.labelled(session), training.fingerprint(session)
            labels = examples.LabelSet(session)
            recent = examples.recent_examples(session, labels, FIT_SENTENCES)
            new = last and training.answers_after(session, last.last_answer_id, OBSERVED_SENTENCES)
        if not labels.ids or not recent:
            return False
        advantage = self._observe(new or (), labels)
        left = learner.fit(recent, len(labels.ids), self.candidates.sample(), FIT_SECONDS)
        self._behind = left > 0
        # Without a fingerprint, the next start too knows that there is more to learn.
        learnt = {"sentences": labelled.sentences - left, "fingerprint": 0 if left else fingerprint}
        self._store("quick", labels, **labelled._asdict() | learnt, advantage=advantage)
        return True

    def _adopt_starter(self) -> bool:
        if not self.candidates.sweep(STARTER_SENTENCES):
            return False
        with self.project.db.read() as session:
            labels = examples.LabelSet(session)
        starter = starter_of(self.origin, labels)
        assert starter is not None
        self.learner.start_from(starter, len(labels.ids), self.candidates.sample())
        self._store("starter", labels, sentences=0, last_answer_id=0, fingerprint=0)
        return True

    def _observe(self, rows: Sequence[Row], labels: examples.LabelSet) -> float:
        """Try the model on answers that it has yet to learn. Returns its lead over a file's."""
        advantage = self.version.advantage if self.version else 0.0
        predictions = self.learner.observe([labels.example(row) for row in rows])
        for row, prediction in zip(rows, predictions, strict=True):
            tokens = split_at(tokens_of(Sentence(row.text, tokens=row.tokens)), row.spans)
            if row.predicted is not None and len(tokens) == len(prediction.tags):
                ours = stored_spans(tokens, prediction.entities, labels.ids)
                theirs, ours, right = map(labels.by_id.current, (row.predicted, ours, row.spans))
                saved = corrections(theirs, right) - corrections(ours, right)
                advantage = FADING * advantage + saved
        return advantage

    def _store(self, kind: str, labels: examples.LabelSet, **fields: Any) -> None:
        learner, last = self.learner, self.version
        assert learner.head is not None
        tagger = Tagger(learner.encoder, learner.head, labels.names, learner.habits)
        changed = not learner.encoder.pretrained
        folder = versions.write_files(self.project, tagger, with_encoder=changed)
        version = ModelVersion(
            kind=kind,
            folder=folder,
            encoder_folder=folder if changed else last and last.encoder_folder,
            anchor_folder=folder if kind == "starter" else last and last.anchor_folder,
            retrained=bool(last and last.retrained),
            label_ids=labels.ids,
            **self.origin._asdict(),
            **fields,
        )
        with self.project.db.write() as session:
            session.add(version)
        self.version = version
        versions.prune(self.project)

    def corpus_changed(self) -> None:
        self._to_sweep = SWEEP_AFTER_ANSWER

    def suggest(self, strategy: str, *, sweep: bool) -> bool:
        """Rank and suggest, if the model, the strategy, the leases or the window have changed."""
        if self.version is None:
            return False
        with self.project.db.read() as session:
            leased = {row.id for row in queue.leased_for_suggestion(session)}
        state = self.version.id, strategy, leased
        stale = state != self._published
        if not stale and not (sweep and (self._to_sweep > 0 or not self._all_encoded)):
            return False
        if self._all_encoded or len(self.candidates.sample()) < 3 * SWEEP_SENTENCES:
            # Encoding costs next to nothing on a GPU or with a BiLSTM.
            learner = self.learner
            slow = learner.encoder.pretrained and learner.encoder.device.type == "cpu"
            count = SWEEP_SENTENCES * (1 if slow and stale else 4 if slow else 10)
            count = max(count, len(leased))
            self._to_sweep -= count
            if not self.candidates.sweep(count) and not stale and self._all_encoded:
                return True
        seconds = SLICE_SECONDS * (1 if stale else 2)
        self._all_encoded = self.candidates.publish(self.learner, self.version, seconds)
        self._published = state
        return True

    def score(self, fingerprint: int) -> bool:
        """A slice of the work of reading the control sentences, which have this fingerprint."""
        version = self.version
        if version is None or self._scored == (version.id, fingerprint):
            return False
        examined = control.examine(self.project, self.learner, version.label_ids, SLICE_SECONDS)
        if examined:
            with self.project.db.write() as session:
                this = update(ModelVersion).where(ModelVersion.id == version.id)
                session.execute(this.values(scores=examined.scores, readings=examined.readings))
                training.thin_readings(session, version)
            if examined.complete:
                self._scored = version.id, fingerprint
        return True

    @property
    def settled(self) -> bool:
        """Whether it suggests from all that a quick fit can learn."""
        return self._published is not None and not self._behind
