"""What the tests of shared work have in common."""

import json
from uuid import uuid4

from annotator.learning import examples
from annotator.work import accounts, answers, exporting, queue, review
from db import corpus
from models import scheme

PASSWORD = "correct horse"
LEAD, ANA, BO, CY = 1, 2, 3, 4


def hire(project):
    """Accounts with no passwords, which are slow to hash."""
    accounts.invite(project, "Lea", "lead")
    for name in ("Ana", "Bo", "Cy"):
        accounts.invite(project, name, "annotator")


def entities(spans):
    return [dict(zip(("start", "end", "label"), span, strict=True)) for span in spans]


def say(project, user, sentence_id, spans=(), **fields):
    fields = {"key": uuid4().hex, "sentence_id": sentence_id, "spans": entities(spans)} | fields
    return answers.submit(project, user, answers.Submission(**fields))


def take(project, user, count=1, **options):
    return queue.next_sentences(project, user, count, **options)["sentences"]


def decide(project, item, spans, **fields):
    key, spans = uuid4().hex, None if spans is None else entities(spans)
    seen = {"sentence_id": item["id"], "answer_id": item["answer_id"]}
    review.decide(project, LEAD, review.Decision(key=key, spans=spans, **seen, **fields))
    return key


def triples(spans):
    return [(span["start"], span["end"], span["label"]) for span in spans]


def exported(project):
    path = project.folder.parent / "out.jsonl"
    exporting.export(project, path)
    rows = map(json.loads, path.read_text("utf-8").splitlines())
    return {row["text"]: triples(row["spans"]) for row in rows}


def taught(project):
    """For each sentence, the tag of each token, or ? where any is allowed; and the labels known."""
    with project.db.read() as session:
        labels = examples.LabelSet(session)
        rows = corpus.answered(session, corpus.TRAINING, corpus.Sentence.id, 100)
    names = scheme.tag_names(labels.names)
    return [
        (
            " ".join(names[row.argmax()] if row.sum() == 1 else "?" for row in example.allowed),
            example.allowed.shape[1] // 4,
        )
        for example in map(labels.example, rows)
    ]
