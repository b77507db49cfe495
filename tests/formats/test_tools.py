"""The files of doccano, Label Studio, Prodigy, Hugging Face and brat."""

import io
import json
from zipfile import ZipFile

import pytest

from annotator import formats
from annotator.errors import UserError
from annotator.text.values import Document, Sentence, Span
from tests.formats.conftest import entities_of, sentences_of

TEXT = "Ana left Oslo. Bo stayed."


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def zipped(files):
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def offsets(start, end, label, **more):
    return {"start_offset": start, "end_offset": end, "label": label, **more}


def region(start, end, label, text=TEXT):
    return {"start": start, "end": end, "text": text[start:end], "labels": [label]}


def annotation(*regions, **more):
    return {"result": [{"type": "labels", "value": value} for value in regions], **more}


def span(start, end, label, **more):
    return {"start": start, "end": end, "label": label, **more}


@pytest.mark.parametrize(
    ("record", "tool"),
    [
        ({"text": TEXT, "label": [[9, 13, "LOC"]]}, "doccano"),
        ({"data": TEXT, "labels": [[9, 13, "LOC"]]}, "doccano"),
        ({"text": TEXT, "entities": [offsets(9, 13, "LOC")], "relations": []}, "doccano"),
        ({"text": TEXT, "annotations": [offsets(9, 13, 4, user=1)]}, "doccano"),
        ([TEXT, {"entities": [[9, 13, "LOC"]]}], "doccano"),
        (
            {"data": {"body": TEXT}, "annotations": [annotation(region(9, 13, "LOC"))]},
            "label-studio",
        ),
        ({"data": {"a": TEXT}, "completions": [annotation(region(8, 13, "LOC"))]}, "label-studio"),
        ({"news": TEXT, "source": "x" * 99, "ner": [region(9, 13, "LOC")]}, "label-studio"),
        ({"text": TEXT, "spans": [span(9, 13, "LOC")], "answer": "accept"}, "prodigy"),
    ],
)
def test_each_shape_is_recognised_and_cut_into_sentences(record, tool, load, report):
    [document] = load(lines(record), tag_names="4=LOC")
    assert list(report.formats) == [tool]
    assert document.text == TEXT
    assert [(s.text, s.status) for s in document.sentences] == [
        ("Ana left Oslo.", "finished"),
        ("Bo stayed.", "finished"),
    ]
    assert entities_of([document]) == [("Oslo", "LOC")]


def test_prodigys_questions_about_one_text_make_one_record(load):
    def asked(text, start, end, answer):
        spans = [span(start, end, "X")]
        return {"text": text, "spans": spans, "answer": answer, "_view_id": "ner", "score": end}

    questions = [(TEXT, 4, 8, "reject"), (TEXT, 9, 13, "accept"), ("Hi", 0, 2, "reject")]
    questions += [(TEXT, 0, 3, "accept"), (TEXT, 15, 17, "accept")]
    documents = load(lines(*(asked(*question) for question in questions)))
    assert [s.status for s in sentences_of(documents)] == ["partial", "partial", "untouched"]
    assert [name for name, _ in entities_of(documents)] == ["Ana", "Oslo", "Bo"]


def test_no_sentence_ends_inside_a_span(load):
    text = "We saw Stop! Go Home. The Musical in Leeds. It was long."
    [document] = load(lines({"text": text, "label": [[7, 33, "WORK"]]}))
    assert [s.text for s in document.sentences] == [text[:43], "It was long."]


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "label": []},
        {"data": {"text": TEXT}, "annotations": [annotation(was_cancelled=True)]},
        {"data": {"text": TEXT}, "annotations": []},
        {"text": TEXT, "spans": [span(0, 3, "PER")], "answer": "reject"},
        {"text": TEXT, "spans": [span(0, 3, "PER")], "answer": "ignore"},
        {"text": TEXT, "answer": "accept", "_view_id": "classification"},
    ],
)
def test_what_nobody_labelled_joins_the_pool(record, load):
    found = sentences_of(load(lines(record)))
    assert {(s.status, s.spans, s.predicted) for s in found} == {("untouched", (), None)}


@pytest.mark.parametrize(
    "record",
    [
        {"data": {"text": TEXT}, "predictions": [annotation(region(0, 3, "PER"))]},
        {"text": TEXT, "spans": [span(0, 3, "PER")], "_input_hash": 1},
    ],
)
def test_predictions_are_not_answers(record, load):
    documents = load(lines(record))
    assert {(s.status, s.spans) for s in sentences_of(documents)} == {("untouched", ())}
    assert entities_of(documents, "predicted") == [("Ana", "PER")]


def test_a_binary_question_labels_only_its_span(load):
    record = {"text": TEXT, "spans": [span(0, 3, "PER")], "answer": "accept", "_view_id": "ner"}
    assert {s.status for s in sentences_of(load(lines(record)))} == {"partial"}


def test_each_annotation_keeps_its_author_and_all_are_cut_alike(load, report):
    first = annotation(region(9, 17, "X"), completed_by={"email": "ana@example.org"})
    second = annotation(completed_by=2)
    second["result"] += [{"type": "relation"}, {"type": "choices", "value": {"choices": ["a"]}}]
    documents = load(
        json.dumps([{"id": 5, "data": {"text": TEXT}, "annotations": [first, second]}])
    )
    assert [(s.text, s.author) for s in sentences_of(documents)] == [
        (TEXT, "ana@example.org"),
        (TEXT, "Label Studio user 2"),
    ]
    assert documents[0].meta == {"id": 5}
    assert formats.counted(report.notes) == [
        "Relations, left out: 1.",
        "Results that are not entities, left out: 1.",
    ]


def test_label_studios_csv(load):
    cell = json.dumps([region(0, 3, "PER")]).replace('"', '""')
    content = f'annotation_id,annotator,label,text\n1,7,"{cell}",{TEXT}\n2,7,,Rain.\n,,,Unread.\n'
    documents = load(content, "export.csv")
    assert entities_of(documents) == [("Ana", "PER")]
    assert [d.sentences[0].status for d in documents] == ["finished", "finished", "untouched"]


def test_a_doccano_zip_has_a_file_for_each_member(load):
    def member(text, *spans):
        return lines({"id": 1, "text": text, "label": spans, "Comments": []})

    same = zipped({"ana.jsonl": member(TEXT, [0, 3, "PER"]), "bo.jsonl": member(TEXT)})
    assert [d.sentences[0].author for d in load(same)] == ["ana", "bo"]
    parts = zipped({"test.jsonl": member(TEXT, [0, 3, "PER"]), "train.jsonl": member("Hi")})
    assert [d.sentences[0].author for d in load(parts)] == [None, None]


UNCLEAR = {"text": "🎈他说王小明来过北京大学", "label": [[4, 7, "PER"]]}


def test_unclear_offsets_are_refused_with_both_readings(load):
    with pytest.raises(
        UserError, match=r"line 1: .*'小明来' as code points and '王小明' as UTF-16"
    ):
        load(lines(UNCLEAR))
    assert entities_of(load(lines(UNCLEAR), offsets="utf-16")) == [("王小明", "PER")]
    assert entities_of(load(lines(UNCLEAR), offsets="code-points")) == [("小明来", "PER")]


@pytest.mark.parametrize(("start", "surface"), [(3, "王小明"), (2, "小明来")])
def test_a_later_record_settles_unclear_offsets(start, surface, load):
    clear = {"text": "🎈 Lena left", "label": [[start, start + 4, "PER"]]}
    assert entities_of(load(lines(UNCLEAR, clear))) == [(surface, "PER"), ("Lena", "PER")]


def test_doccano_is_written_in_the_units_that_it_reads(tmp_path):
    sentence = Sentence("🎈 Lena", spans=(Span(2, 6, "PER"),), status="finished")
    written = formats.write(tmp_path / "a", [Document("", (sentence,))], format="doccano")
    assert json.loads((tmp_path / "a").read_bytes())["label"] == [[3, 7, "PER"]]
    assert "UTF-16" in written.notes[0]


@pytest.mark.parametrize(
    "record",
    [
        {"tokens": ["Ana", "Kim", "left"], "ner_tags": ["B-PER", "I-PER", "O"], "id": "0"},
        {"words": ["Ana", "Kim", "left"], "ner": ["I-PER", "I-PER", "O"]},
        {"tokens": ["Ana", "Kim", "left"], "ner_tags": [1, 2, 0], "pos_tags": [22, 22, 38]},
    ],
)
def test_tokens_and_tags(record, load):
    documents = load(lines(record), "train.json", tag_names="O,B-PER,I-PER")
    assert entities_of(documents) == [("Ana Kim", "PER")]


@pytest.mark.parametrize(
    ("record", "options", "words"),
    [
        ({"tokens": ["a", "b"], "ner_tags": ["O"]}, {}, "2 tokens but 1 tags"),
        ({"tokens": ["a"], "ner_tags": [7]}, {"tag_names": "O"}, "none for the number 7"),
        ({"label": "X", "pattern": [{"lower": "a"}]}, {}, "list of patterns"),
        ({"text": "Ana", "label": [[0, 3, "PER"]]}, {"format": "prodigy"}, "shape of doccano"),
        (
            {
                "text": "Ana",
                "spans": [span(0, 3, "X")],
                "answer": "Accept",
                "_view_id": "ner_manual",
            },
            {},
            "one of accept",
        ),
        ({"text": "Bo!", "label": [region(0, 3, "PER")]}, {}, "says 'Ana'"),
        ({"text": "Ana", "x": [{"start": "/p[1]", "hypertextlabels": ["A"]}]}, {}, "plain text"),
    ],
)
def test_refusals(record, options, words, load):
    with pytest.raises(UserError, match=f"^input, line 1: .*{words}"):
        load(lines(record), **options)


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("Hi.\nAna left", 4),
        ("Hi.\r\nAna left", 5),
        ("Hi.\r\nAna left", 4),
        ("Hi.\nAna left", 5),
        ("\ufeffHi.\nAna left", 5),
        ("🎈🎈 Ana left", 5),
    ],
)
def test_brat_offsets_are_read_so_that_they_give_the_words(text, start, load, tmp_path):
    (tmp_path / "a.txt").write_bytes(text.encode())
    assert entities_of(load(f"T1\tPER {start} {start + 3}\tAna\n", "a.ann")) == [("Ana", "PER")]


def test_brat_counts_what_it_cannot_hold(load, report, tmp_path):
    (tmp_path / "a.txt").write_bytes(b"New\nYork and left or right arm")
    content = (
        "T1\tLOC 0 3;4 8\tNew York\nT2\tPART 13 17;27 30\tleft arm\nR1\tIn Arg1:T2 Arg2:T1\n"
        "E1\tGo:T1\nA1\tSure T1\n#1\tAnnotatorNotes T1\thello\n"
    )
    [document] = load(content, "a.ann")
    assert entities_of([document]) == [("New\nYork", "LOC")]
    assert document.sentences[0].unsure == ((13, 17), (27, 30))
    assert sorted(filter(None, report.notes.values())) == [1, 1, 1, 2]
    with pytest.raises(UserError, match=r"a\.ann, line 2: the span says 'Oslo'"):
        load("T1\tLOC 0 3\tNew\nT2\tLOC 4 8\tOslo\n", "a.ann")


def test_brat_files_get_names_that_the_locale_can_hold(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.getfilesystemencoding", lambda: "iso8859-1")
    document = Document(TEXT, (Sentence(TEXT, status="finished"),), {"file": "新闻2.txt"})
    formats.write(tmp_path / "out", [document], format="brat", by_document=True)
    assert (tmp_path / "out" / "000001-2.txt").read_text("utf-8") == TEXT
