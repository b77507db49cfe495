import datetime
import io

import openpyxl
import pytest

from annotator.errors import UserError
from tests.formats.conftest import entities_of, sentences_of

ROWS = [("Call Ana, please.", {"id": "1"}), ('She said "no"', {"id": "2"})]


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n1,"Call Ana, please."\n2,"She said ""no"""\n',
        'id, text\r\n1, "Call Ana, please."\r\n2, She said "no"\r\n',
        'Notes;\n\nid;Text\n1;Call Ana, please.\n;\n2;"She said ""no"""\n',
        'sep=|\nid|remark\n1|Call Ana, please.\n2|She said "no"\n',
        'remark\tid\nCall Ana, please.\t1\nShe said "no"\t2\n',
        'id,text,\n1,"Call Ana, please.",\nid,text,\n2,She said "no",\n',
    ],
)
def test_tables_as_people_save_them(content, load):
    assert [(d.text, d.meta) for d in load(content, "notes.csv")] == ROWS


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('1,"Hi, Ana."\n2,Bye now.', ["Hi, Ana.", "Bye now."]),
        ("code,text\nS-1,Call Ana\nS-2,Call Bo", ["Call Ana", "Call Bo"]),
        ("Hi, Ana.\nBye, Bo.", ["Hi, Ana.", "Bye, Bo."]),
        ('text\n"Hi, Ana."\nBye, Bo.', ["Hi, Ana.", "Bye, Bo."]),
        ('id\ttext\n1\t"Stop, he said.\n2\t"Go" he said.', ['"Stop, he said.', '"Go" he said.']),
        ('编号,内容\n1,"他来了。\n她走了。"', ["他来了。", "她走了。"]),
    ],
)
def test_headers_and_quotes_may_be_missing(content, texts, load):
    assert [s.text for s in sentences_of(load(content, "notes.csv"))] == texts


def test_the_text_column_can_be_named(load, report):
    [document] = load("title,text\nShort,A longer text\n", "a.csv", text_column="Title")
    assert (document.text, document.meta) == ("Short", {"text": "A longer text"})
    assert list(report.text_columns) == ["title"]


@pytest.mark.parametrize(
    "content",
    [
        "Sentence #,Word,POS,Tag\nSentence: 1,Ana,NNP,B-PER\n,left,VBD,O\nSentence: 2,Go,VB,O\n",
        "Ana,B-PER\nleft,O\n,\nGo,O\n",
        "text,label\nAna left,\"[(0, 3, 'PER')]\"\nGo,[]\n",
        "tokens,ner_tags\n\"['Ana', 'left']\",\"['B-PER', 'O']\"\n['Go'],['O']\n",
        'Text,Label\nAna left," [[""0"", 3, ""PER""]] "\nGo,\n',
        "text,start,end,label\nAna left,0,3,PER\nGo,,,\n",
    ],
)
def test_labels_in_a_table_are_read(content, load):
    documents = load(content, "labels.csv")
    assert [d.text for d in documents] == ["Ana left", "Go"]
    assert entities_of(documents) == [("Ana", "PER")]


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("id,text\n1,Fine.\n2,Hi, Ana.\n", {}, "line 3: the row has 3 cells"),
        ('id,text\n1,Fine.\n2,"Hi\n3,Bye\n', {}, "line 3: a quotation mark is not closed"),
        ("id,text\n1,Fine.\n", {"text_column": "body"}, "no column 'body'"),
        ('text,label\nAna,"[[0,3,""PER""]]"\nBo,"[[0,2"\n', {}, "line 3: 'label' must be a list"),
        ("1,Fine.\n2,Good.\n3,Nice.\n4,Well.\n5,Hi, Ana.\n", {}, "line 5: the row has 3 cells"),
        ("1,2\n3,4\n", {}, "no column holds text"),
    ],
)
def test_refusals(content, options, words, load):
    with pytest.raises(UserError, match=words):
        load(content, "bad.csv", **options)


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "Old" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def test_a_workbook(load, report):
    row = [7, datetime.datetime(2024, 5, 1), "Ana called. She is in Faro."]
    notes = [["Customer notes"], [], ["No.", "Day", "Note"], row]
    [document] = load(workbook(Notes=notes, Old=[["Gone."]], Sums=[[1, 2]]), "no-suffix")
    assert (len(document.sentences), document.meta) == (2, {"No.": "7", "Day": "2024-05-01"})
    assert report.notes["Hidden sheets, left out"] == 1


def months(column):
    return workbook(
        About=[["Ask Bo before you share this file."]],
        May=[["id", column], [1, "Ana left."]],
        June=[["id", column], [2, "Eli came."]],
        Old=[["id", column], [3, "Cy ran."]],
    )


def test_the_sheets_whose_header_names_the_text_are_read(load, report):
    metas = [document.meta for document in load(months("Text"))]
    assert metas == [{"sheet": "May", "id": "1"}, {"sheet": "June", "id": "2"}]
    assert report.sheets == {"About": False, "May": True, "June": True}


@pytest.mark.parametrize(
    ("options", "ids"),
    [({"sheet": "june"}, "2"), ({"sheet": "3, Old"}, "13"), ({"text_column": "remark"}, "12")],
)
def test_sheets_can_be_chosen(options, ids, load):
    assert "".join(document.meta["id"] for document in load(months("Remark"), **options)) == ids


@pytest.mark.parametrize(
    ("options", "words"), [({}, "'About', 'May', 'June'.*--sheet"), ({"sheet": "July"}, "no sheet")]
)
def test_an_unclear_choice_of_sheets_is_refused(options, words, load):
    with pytest.raises(UserError, match=words):
        load(months("Remark"), **options)
