"""One search for wrong labels, from the finished answers to the lead's queue."""

from collections.abc import Generator, Sequence
from itertools import groupby

from sqlalchemy import Row, delete, insert, select

from annotator.learning import hub
from annotator.learning.examples import LabelSet
from annotator.project import Project
from annotator.text.spans import outermost
from annotator.text.tokens import split_at
from annotator.work.encoders import BILSTM, encoder_of
from annotator.work.presenting import whole_tokens
from db import corpus, review
from db.schema import Answer, Document, Occurrence, Sentence
from db.schema.base import Rows
from db.schema.teamwork import Suspect
from models import devices, mistakes, out_of_fold
from models.targets import Example

# Of errors injected into a development split, about one in a hundred falls below this.
LEAST_DOUBT = 0.8
MOST_SUSPECTS = 5000


def encoding(name: str) -> out_of_fold.Encode:
    """From the pretrained encoder, since a retrained one has memorised the mistakes."""
    if name == BILSTM:
        return out_of_fold.spelling
    encoder = hub.fresh_encoder(name).to(devices.best_device())
    encoder.freeze()
    return encoder.features


def audit(project: Project) -> Generator[float, None, None]:
    """Yields the share done after each short step. The last one replaces the suspects."""
    with project.db.read() as session:
        labels, name = LabelSet(session), encoder_of(corpus.settings(session))
        answer = Answer.spans, Answer.unsure, Answer.status, Answer.label_set_version
        query = (
            select(Sentence.id, Sentence.answer_id, Sentence.text, Sentence.tokens, *answer)
            .add_columns(Occurrence.document_id)
            .join_from(Sentence, Answer, Answer.id == Sentence.answer_id)
            .join(Occurrence, Occurrence.sentence_id == Sentence.id)
            .join(Document, Document.id == Occurrence.document_id)
            .where(corpus.CHECKED, corpus.SHOWN)
            .order_by(Occurrence.document_id, Occurrence.start)
        )
        firsts: dict[int, Row] = {}
        for row in session.execute(query):
            firsts.setdefault(row.id, row)
    rows = list(firsts.values())
    documents: list[list[Example]] = []
    for _, group in groupby(rows, key=lambda row: row.document_id):
        documents.append(examples := [])
        for row in group:
            examples.append(labels.example(row))
            yield 0.0
    verdicts = yield from mistakes.find(documents, len(labels.ids), encoding(name or BILSTM))

    suspects: list[dict[str, object]] = []
    for row, verdict in sorted(zip(rows, verdicts, strict=True), key=lambda pair: -pair[1].doubt):
        if verdict.doubt < LEAST_DOUBT or len(suspects) == MOST_SUSPECTS:
            break
        if (fix := _fix(row, verdict.entities, labels)) != sorted(labels.by_id.current(row.spans)):
            place = {"sentence_id": row.id, "answer_id": row.answer_id}
            key = review.reading_key(row.id, row.spans)
            suspects.append(place | {"key": key, "doubt": verdict.doubt, "spans": fix})
    with project.db.write() as session:
        session.execute(delete(Suspect))
        if suspects:
            session.execute(insert(Suspect), suspects)


def _fix(row: Row, entities: Sequence[tuple[int, int, int]], labels: LabelSet) -> Rows:
    """The model's reading, with what it has no say in: nested entities and unsure stretches."""
    given = [tuple(span) for span in labels.by_id.current(row.spans)]
    outer = outermost(given)
    tokens = split_at(whole_tokens(row.text, row.tokens), [span[:2] for span in outer])
    found = labels.by_id.current(
        (tokens[first][0], tokens[end - 1][1], labels.ids[label]) for first, end, label in entities
    )

    def is_open(span: Sequence[int]) -> bool:
        return any(start < span[1] and span[0] < end for start, end in row.unsure or ())

    kept = {span for span in given if span not in outer or is_open(span)}
    return sorted(map(list, kept | {tuple(span) for span in found if not is_open(span)}))
