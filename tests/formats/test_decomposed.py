"""Text in decomposed Unicode, labelled before or after it was converted."""

import io
import json
from unicodedata import normalize

import openpyxl
import pytest

from annotator import formats
from annotator.errors import UserError
from annotator.text.values import Document, Sentence, Span
from tests.formats.conftest import entities_of, sentences_of

TEXT = "Renée vit à Orléans depuis mai"
CITY = [(normalize("NFD", "Orléans"), "LOC")]
# Every kana is a token, so either reading falls on whole words.
UNCLEAR = {"text": "ゴゴに東京都へ", "spans": [[4, 6, "LOC"]]}


def decomposed(*records):
    return normalize("NFD", "\n".join(json.dumps(r, ensure_ascii=False) for r in records))


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "spans": [[12, 19, "LOC"]]},
        {"text": TEXT, "spans": [{"start": 12, "end": 19, "label": "LOC", "text": "Orléans"}]},
        {"text": TEXT, "spans": [{"start": 12, "end": 19, "label": "LOC"}], "answer": "accept"},
        {"text": f"😀 {TEXT}", "label": [[15, 22, "LOC"]]},
        [TEXT, {"entities": [[12, 19, "LOC"]]}],
    ],
)
def test_spans_stay_on_their_words(record, load, report):
    [document] = load(decomposed(record))
    assert (entities_of([document]), document.meta) == (CITY, {})
    assert normalize("NFD", TEXT) in document.text
    assert "accents as one character: 1" in str(formats.counted(report.notes))


def test_in_a_workbook_too(load):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in [("text", "start", "end", "label"), (normalize("NFD", TEXT), 12, 19, "LOC")]:
        book.active.append(row)
    book.save(content)
    assert entities_of(load(content.getvalue())) == CITY


def test_unsure_marks_move_with_the_spans(load):
    [found] = sentences_of(load(decomposed({"text": TEXT, "spans": [], "unsure": [[12, 19]]})))
    assert found.unsure == ((14, 22),)


def test_the_file_or_an_option_settles_an_unclear_record(load):
    with pytest.raises(UserError, match=r"line 1: .*NFD.*'に東' as code points but '京都'"):
        load(decomposed(UNCLEAR))
    for unit, span, words in [("composed", [12, 19], "京都"), ("code-points", [14, 22], "に東")]:
        clear = {"text": TEXT, "spans": [[*span, "LOC"]]}
        assert entities_of(load(decomposed(UNCLEAR, clear))) == [(words, "LOC"), *CITY]
        assert entities_of(load(decomposed(UNCLEAR), offsets=unit)) == [(words, "LOC")]


@pytest.mark.parametrize("name", ["jsonl", "doccano", "prodigy", "label-studio", "csv", "brat"])
def test_an_export_is_never_taken_for_converted(name, tmp_path):
    text = normalize("NFD", "Müllers Haus")
    sentence = Sentence(text, spans=(Span(0, 7, "PER"),), status="finished")
    path = tmp_path / f"out{formats.SUFFIXES[name]}"
    formats.write(path, [Document(text, (sentence,))], format=name)
    [document] = formats.read(path)
    assert document.sentences[0].spans == sentence.spans
    assert "offsets" not in document.meta
