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
        ("Sentence #\tWord\tPOS\tTag\n", "{first}\t{word}\t{pos}\t{tag}\n", ""),
    ],
)
def test_ids_beside_tokens_are_not_the_text(heading, row, gap, load):
    content = heading
    for n, sentence in enumerate(TOKENS, 1):
        for index, (word, pos, tag) in enumerate(sentence):
            ids = {"n": n, "place": 100 * n + index, "first": "" if index else f"Sentence: {n}"}
            content += row.format(word=word, pos=pos, tag=tag, **ids)
        content += gap
    documents = load(content, "tokens.tsv")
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
