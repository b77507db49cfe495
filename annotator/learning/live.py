"""The model that annotators see: fitted to each answer, suggesting, and scored."""

from itertools import accumulate

from sqlalchemy import update

from annotator.learning import evaluation, examples, versions
from annotator.learning.candidates import Window
from annotator.learning.tagging import with_entities, words_of
from annotator.project import Project
from annotator.text.tokens import tokens_of
from annotator.work.exporting import sentence_of
from db import corpus, queue, schema
from db.schema import ModelVersion
from models import cache, devices
from models.encoders.base import Encoder
from models.learner import Learner
from models.tagger import Tagger

# No duty encodes for much longer than this before the others get a turn.
SLICE_SECONDS = 0.4
FIT_SECONDS = 2.0
FIT_SENTENCES = 700
SWEEP_SENTENCES = 12
# How far the sweep goes on after the last answer before the worker rests.
SWEEP_AFTER_ANSWER = 300
MOST_SCORED = 1000
# Their features must all fit in the cache, beside the answers and the candidates.
SCORED_CHARACTERS = cache.MOST_TOKENS * 2 // 3


class LiveModel:
    def __init__(
        self, project: Project, name: str, learner: Learner, version: ModelVersion | None
    ) -> None:
        for module in filter(None, (learner.head, learner.anchor)):
            module.to(learner.encoder.device)
        self.project = project
        self.name = name
        self.learner = learner
        self.version = version
        self.window = Window(project)
        self._behind = False
        self._published: tuple[int, set[int]] | None = None
        self._all_encoded = False
        self._to_sweep = SWEEP_AFTER_ANSWER
        self._scored: tuple[int, corpus.Labelled] | None = None

    @classmethod
    def untrained(cls, project: Project, name: str, encoder: Encoder) -> "LiveModel":
        return cls(project, name, Learner(encoder.to(devices.best_device())), None)

    @classmethod
    def resumed(cls, project: Project, loaded: versions.Loaded) -> "LiveModel":
        tagger = loaded.tagger
        encoder = tagger.encoder.to(devices.best_device())
        learner = Learner(encoder, tagger.head, loaded.anchor, tagger.habits)
        return cls(project, loaded.version.encoder, learner, loaded.version)

    def fit(self, labelled: corpus.Labelled) -> bool:
        """A quick fit, if there is anything new to learn."""
        last = self.version
        if not self.window.candidates and last is None and self.window.sweep(3 * SWEEP_SENTENCES):
            self.learner.warm_up(self.window.sample())
        if not labelled.sentences or (last and (last.sentences, last.last_answer_id) == labelled):
            return False
        with self.project.db.read() as session:
            labelled = corpus.labelled(session)
            labels = examples.LabelSet(session)
            recent = examples.recent_examples(session, labels, FIT_SENTENCES)
        if not labels.ids or not recent:
            return False
        learner = self.learner
        left = learner.fit(recent, len(labels.ids), self.window.sample(), FIT_SECONDS)
        assert learner.head is not None
        tagger = Tagger(learner.encoder, learner.head, labels.names, learner.habits)
        changed = not learner.encoder.pretrained
        folder = versions.write_files(self.project, tagger, with_encoder=changed)
        version = ModelVersion(
            kind="quick",
            encoder=self.name,
            folder=folder,
            encoder_folder=folder if changed else last and last.encoder_folder,
            anchor_folder=last and last.anchor_folder,
            label_ids=labels.ids,
            sentences=labelled.sentences - left,
            last_answer_id=labelled.last_answer_id,
        )
        with self.project.db.write() as session:
            session.add(version)
        self.version, self._behind = version, left > 0
        versions.prune(self.project)
        return True

    def corpus_changed(self) -> None:
        self._to_sweep = SWEEP_AFTER_ANSWER

    def suggest(self, *, sweep: bool) -> bool:
        """Rank and suggest, if the model, the leases or the window have changed."""
        if self.version is None:
            return False
        with self.project.db.read() as session:
            leased = {row.id for row in queue.leased_for_suggestion(session)}
        state = self.version.id, leased
        stale = state != self._published
        if not stale and not (sweep and (self._to_sweep > 0 or not self._all_encoded)):
            return False
        if self._all_encoded or len(self.window.candidates) < 3 * SWEEP_SENTENCES:
            # Encoding costs next to nothing on a GPU or with a BiLSTM.
            learner = self.learner
            slow = learner.encoder.pretrained and learner.encoder.device.type == "cpu"
            count = SWEEP_SENTENCES * (1 if slow and stale else 4 if slow else 10)
            self._to_sweep -= count
            if not self.window.sweep(count) and not stale and self._all_encoded:
                return True
        seconds = SLICE_SECONDS * (1 if stale else 2)
        self._all_encoded = self.window.publish(self.learner, self.version, seconds)
        self._published = state
        return True

    def score(self, control: corpus.Labelled) -> bool:
        """A slice of the work of scoring this version on the finished control sentences."""
        if self.version is None or not control.sentences:
            return False
        if self._scored == (self.version.id, control):
            return False
        with self.project.db.read() as session:
            names = corpus.label_names(session)
            rows = corpus.answered(session, corpus.SCORED, schema.Sentence.digest, MOST_SCORED)
        sizes = zip(rows, accumulate(len(row.text) for row in rows), strict=True)
        gold = [sentence_of(row, names) for row, size in sizes if size <= SCORED_CHARACTERS]
        tokens = [tokens_of(s, characters=self.learner.habits.characters) for s in gold]
        words = [words_of(s.text, cut) for s, cut in zip(gold, tokens, strict=True)]
        found = self.learner.cache.fetch(words, 2 * SLICE_SECONDS)
        features = [rows for rows in found if rows is not None]
        if len(features) < len(found):
            return True
        assert self.learner.head is not None
        labels = [names[id] for id in self.version.label_ids]
        readings = zip(gold, tokens, self.learner.head.predict(features), strict=True)
        scores = evaluation.compare((s, with_entities(s, cut, p, labels)) for s, cut, p in readings)
        with self.project.db.write() as session:
            this = update(ModelVersion).where(ModelVersion.id == self.version.id)
            session.execute(this.values(scores=scores))
        self._scored = self.version.id, control
        return True

    @property
    def settled(self) -> bool:
        """Whether it suggests from all that a quick fit can learn."""
        return self._published is not None and not self._behind
