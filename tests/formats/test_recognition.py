"""Telling encodings and formats from a file's content."""

import pytest

from annotator import formats
from annotator.errors import UserError
from annotator.formats import decoding

WESTERN = "Zoë said “the café is closed” and left."
CHINESE = "林曉梅在青川大學擔任教授，研究海洋生物。"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((WESTERN, name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252")),
        ("Иван Петров приехал в Москву вчера вечером.", "cp1251"),
        *((CHINESE, name) for name in ("utf-8", "utf-32", "gb18030", "big5")),
    ],
)
def test_encodings(text, encoding, load):
    assert load(text.encode(encoding))[0].text == text


@pytest.mark.parametrize(
    ("last", "encoding"), [(WESTERN, "utf-8"), (WESTERN, "cp1252"), (CHINESE * 5, "gb18030")]
)
def test_a_big_file_that_starts_with_only_ascii(last, encoding, load):
    text = f"{'Nothing but plain words here, ' * 30}and more.\n" * 400 + last
    assert load(text.encode(encoding))[-1].text == last


def test_a_given_encoding_wins_or_fails_with_the_line(load):
    assert load("é".encode(), encoding="cp1252")[0].text == "Ã©"
    with pytest.raises(UserError, match="line 3: the text is not valid utf-8"):
        load(b"One.\r\nTwo.\r\nZo\xeb left.", encoding="utf-8")
    with pytest.raises(UserError, match="not the name of an encoding"):
        load(b"One.", encoding="base64")


def test_characters_and_line_ends_survive_the_edges_of_blocks(load, monkeypatch):
    monkeypatch.setattr(decoding, "_BLOCK", 7)
    documents = load(f"{CHINESE}\r\n" * 9, encoding="utf-8")
    assert [document.text for document in documents] == [f"{CHINESE}\r\n"] * 9


@pytest.mark.parametrize(
    "text",
    [
        "I am here\nI like it",
        "O Canada",
        "She flew a B-52",
        "[1] A note.\n[2] Another.",
        "{curly} talk",
        "Hello, Ana.\nGoodbye, Bo.",
        "\tAn indented line.\n\tAnother.",
        "# A heading\n\nSome words.",
    ],
)
def test_prose_that_resembles_another_format_is_text(text, load):
    documents = load(text)
    assert "".join(document.text for document in documents) == text
    assert documents[0].sentences[0].status == "untouched"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n\r\n", "empty"),
        (b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n1 0 obj", "binary"),
        (b"%PDF-1.7\n1 0 obj", "PDF"),
        (b"PK\x03\x04\x14\x00\x00\x00", "damaged"),
        (f"{CHINESE}\n".encode() * 5 + b"\xe6\x9e\n", "encoding cannot be told"),
        pytest.param(
            f"{CHINESE}\n".encode() * 2000 + b"\xe6\x9e\n", "line 2001: .* utf-8", id="late"
        ),
        ("T1\tPER 0 3\tAna", "needs its text"),
        ("Ana 1\nis 0\nin 0\nOslo 5\n. 0\n", "--tag-names"),
        ("<?xml version='1.0'?><doc/>", "XML"),
        pytest.param("Fine.\n\n" + "word " * 5000, "line 3: a sentence is longer", id="sentence"),
        pytest.param("Fine.\n" + "a" * 10_000_001, "line 2: the line is longer", id="line"),
    ],
)
def test_refusals(content, words, load):
    with pytest.raises(UserError, match=f"^bad.txt.*{words}"):
        load(content, "bad.txt")


def test_a_given_format_wins(load):
    assert load("id,text\n1,Hi", "table.csv", format="text")[0].text == "id,text\n"


def test_what_is_not_a_file(tmp_path):
    with pytest.raises(UserError, match=r"gone\.txt: there is no such file"):
        list(formats.read(tmp_path / "gone.txt"))
    with pytest.raises(UserError, match="empty"):
        list(formats.read(tmp_path))
