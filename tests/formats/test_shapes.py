"""Files that are near a known shape, where a wrong reading would pass unnoticed."""

import io
import json

import openpyxl
import pytest

from annotator.errors import UserError
from tests.formats.conftest import entities_of, sentences_of

TEXTS = ["Ana left Oslo", "Bo saw it"]
ENTITIES = [("Ana", "PER"), ("Oslo", "LOC"), ("Bo", "PER")]
TOKENS = [
    [("Ana", "NNP", "B-PER"), ("left", "VBD", "O"), ("Oslo", "NNP", "B-LOC")],
    [("Bo", "NNP", "B-PER"), ("saw", "VBD", "O"), ("it", "PRP", "O")],
]


def texts_of(documents):
    return [sentence.text for sentence in sentences_of(documents)]


@pytest.mark.parametrize(
    ("heading", "row", "gap"),
    [
        ("", "news {word} {tag}\n", "\n"),
        ("", "s{n}\t{word}\t{tag}\n", "\n"),
        ("", "{n}\t{word}\t{tag}\n", ""),
        ("", "{place} {word} {tag}\n", "\n"),
        ("POS\tWord\tTag\n", "{pos}\t{word}\t{tag}\n", "\n"),
        ("doc\tsentence_id\tword\ttag\n", "a\t{n}\t{word}\t{tag}\n", ""),
        ("doc\tsent_id\tform\ttag\n", "d{n}\ts1\t{word}\t{tag}\n", ""),
        ("word\tner\ttag\n-DOCSTART-\tO\tO\n", "{word}\t{tag}\tB-NP\n", "\t\t\n"),
        ("Sentence #\tWord\tPOS\tTag\n", "{first}\t{word}\t{pos}\t{tag}\n", ""),
    ],
)
@pytest.mark.parametrize("separator", "\t,")
def test_ids_beside_tokens_are_not_the_text(heading, row, gap, separator, load):
    content = heading
    for n, sentence in enumerate(TOKENS, 1):
        for index, (word, pos, tag) in enumerate(sentence):
            ids = {"n": n, "place": 100 * n + index, "first": "" if index else f"Sentence: {n}"}
            content += row.format(word=word, pos=pos, tag=tag, **ids)
        content += gap
    documents = load(
        content.replace("\t", separator), "tokens.csv" if "," in separator else "a.tsv"
    )
    assert (texts_of(documents), entities_of(documents)) == (TEXTS, ENTITIES)


@pytest.mark.parametrize(
    "tags", ["\"['B-PER' 'O'\n 'B-LOC']\"", "[1 0 2]", "\"['B-PER', 'O', 'B-LOC']\""]
)
def test_lists_as_numpy_writes_them_in_a_table(tags, load):
    content = f'id,tokens,ner_tags\n0,"[\'Ana\' ""\'s"" \'Oslo\']",{tags}\n'
    documents = load(content, "train.csv", tag_names="O,B-PER,B-LOC")
    assert (texts_of(documents), entities_of(documents)) == (["Ana 's Oslo"], ENTITIES[:2])


@pytest.mark.parametrize("key", ["labels", "bio_tags"])
def test_entity_tags_are_told_from_other_lists(key, load):
    rows = [dict(zip(("tokens", "tags", key), zip(*s, strict=True), strict=True)) for s in TOKENS]
    assert entities_of(load("\n".join(map(json.dumps, rows)))) == ENTITIES


@pytest.mark.parametrize(
    "labels", [{"ner": [[0, 0, "PER"]]}, {"entities": [{"start": 0, "end": 1, "type": "PER"}]}]
)
def test_spans_of_tokens_are_not_passed_over(labels, load):
    with pytest.raises(UserError, match="seems to hold labels"):
        load(json.dumps({"tokens": ["Ana", "left"]} | labels))


@pytest.mark.parametrize("key", ["type", "tag", "entity_group"])
def test_other_names_for_a_spans_label(key, load):
    record = {"text": "Ana left", "entities": [{"start": 0, "end": 3, key: "PER"}]}
    assert entities_of(load(json.dumps(record))) == ENTITIES[:1]


@pytest.mark.parametrize("status", ["finished", "disputed"])
def test_the_status_of_a_ticket_is_no_answer(status, load):
    [document] = load(json.dumps({"text": "Ana wants a refund", "status": status}))
    assert (document.sentences[0].status, document.meta) == ("untouched", {"status": status})


@pytest.mark.parametrize("name", ["text", "Sentence"])
def test_a_table_of_entities_may_have_been_sorted(name, load):
    rows = ["LOC,9,13,Ana left Oslo,Li", "PER,0,2,Bo saw it,Li", "PER,0,3,Ana left Oslo,Li"]
    rows += ["ORG,0,3,Ana left Oslo,Jo"]
    documents = load("\n".join([f"label,start,end,{name},annotator", *rows]), "sorted.csv")
    found = [(s.text, s.author, len(s.spans)) for s in sentences_of(documents)]
    assert found == [(TEXTS[0], "Li", 2), (TEXTS[1], "Li", 1), (TEXTS[0], "Jo", 1)]


@pytest.mark.parametrize("column", [None, "remark"])
def test_a_sheet_of_figures_does_not_spoil_a_workbook(column, load, report):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in [("year", "total"), (2024, 5), (2025, 8)]:
        book.active.append(row)
    book.save(alone := io.BytesIO())
    with pytest.raises(UserError, match="no column"):
        load(alone.getvalue(), "notes.xlsx", text_column=column)
    sheet = book.create_sheet()
    for row in [("id", "remark"), *enumerate(TEXTS)]:
        sheet.append(row)
    book.save(content)
    assert texts_of(load(content.getvalue(), "notes.xlsx", text_column=column)) == TEXTS
    assert report.notes["Sheets with no text column, left out"] == 1


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("review,start,end,label\nAna left Oslo,0,3,PER\nAna left Oslo,9,13,LOC", "review"),
        ("review,start_char,end_char,label\n{0},0,3,PER\n{0},9,13,LOC", None),
        ("sentence,text,start,end,label\n{0},Ana,0,3,PER\n{0},Oslo,9,13,LOC", None),
        ("text,content,start,end,label\n{0},{0} today,0,3,PER\n{0},{0} today,9,13,LOC", None),
        ("word,tag\nAna,B-PER\nleft,O\nOslo,B-LOC", "word"),
        ("id, word, tag\n1, Ana, B-PER\n1, left, O\n1, Oslo, B-LOC", None),
        ("word,tag\nAna,PER\nleft,O\nOslo,LOC", None),
    ],
)
def test_a_tables_labels_are_found_beside_its_text(content, column, load):
    documents = load(content.format(TEXTS[0]), "labels.csv", text_column=column)
    assert (texts_of(documents), entities_of(documents)) == (TEXTS[:1], ENTITIES[:2])


def test_times_are_not_offsets(load):
    content = "line,start,end,label\nAna left Oslo,0.5,3.2,Bo"
    assert texts_of(load(content, "subtitles.csv", text_column="line")) == TEXTS[:1]
    content = "line,start,end,label\nAna left Oslo,500,3200,Bo"
    assert texts_of(load(content, "subtitles.csv")) == TEXTS[:1]


def test_a_tables_numbered_tags_take_their_names(load):
    content = "word,ner_tags\nAna,1\nleft,0\nOslo,2"
    assert entities_of(load(content, "a.csv", tag_names="O,B-PER,B-LOC")) == ENTITIES[:2]


def test_a_table_of_one_column_keeps_the_space_before_a_text(load):
    assert [d.text for d in load("text\n Ana left\nBo saw", "a.csv")] == [" Ana left", "Bo saw"]


def test_a_comma_in_a_title_takes_no_space_from_a_text(load):
    content = "Names, May 2026\nid,text,start,end,label\n1, Ana left,1,4,PER\n2,Bo saw it,0,2,PER"
    assert entities_of(load(content, "a.csv")) == ENTITIES[::2]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", "word,gold,guess\nAna,B-PER,O\nleft,O,B-LOC\nit,O,O", "both hold entity tags"),
        ("a.csv", "note,start,end,label\nAna left,n/a,3,PER\nBo saw,0,2,PER", "whole numbers"),
        ("a.csv", "word,ner_tags\nAna,1\nleft,0", "the tags are numbers"),
        ("a.jsonl", '{"words": ["A", "b", "c"], "tags": ["DT", "NN", "VB"]}', "parts of speech"),
        ("a.csv", 'word,tag\n",O\nAna,B-PER\n",O\nleft,O', "line 2: .*quotation mark"),
        ("a.csv", "text,labels\nAna left,B-PER O\nBo saw,B-PER O", "seems to hold labels"),
        ("a.tsv", "Ana left\tB-PER O\nBo saw\tB-PER O", "seems to hold labels"),
        ("a.csv", "text,gold\nAna,\"{'entities': [(0, 3, 'PER')]}\"", "seems to hold labels"),
        ("a.jsonl", '{"text": "Ana", "gold": {"entities": [[0, 3, "PER"]]}}', "seems to hold"),
    ],
)
def test_labels_that_cannot_be_read_are_refused(name, content, words, load):
    with pytest.raises(UserError, match=words):
        load(content, name)


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('Ana\tB-PER\n","\tO\n""""\tO', ['Ana , "']),
        ('Ana\tB-PER\n","\tO\n"\tO', ['Ana "," "']),
        ("\ufeffAna B-PER\n\n\ufeff-DOCSTART- O\n\nBo B-PER", ["Ana", "Bo"]),
        ("\ufefftext,id\r\nAna left,1\r\n\ufefftext,id\r\nBo saw,2", ["Ana left", "Bo saw"]),
        ('{"tokens": ["A", " ", "B", "在"], "ner_tags": ["O", "O", "O", "O"]}', ["A B在"]),
    ],
)
def test_saving_and_joining_files_leave_the_text_alone(content, texts, load):
    assert texts_of(load(content)) == texts


def test_a_span_that_was_rejected_is_no_entity(load):
    spans = [{"start": 0, "end": 3, "label": "PER"}]
    spans += [{"start": 4, "end": 8, "label": "PER", "answer": "reject"}]
    record = {"text": TEXTS[0], "spans": spans, "answer": "accept"}
    assert entities_of(load(json.dumps(record))) == ENTITIES[:1]
