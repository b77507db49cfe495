"""Folders, zips, limits and the skipping of bad records."""

import io
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import pytest

from annotator import formats
from annotator.errors import UserError
from annotator.formats import inputs, zips
from tests.formats.conftest import entities_of
from tests.formats.test_tools import zipped

FILES = {
    "a/news.txt": "First paragraph.\n\nSecond one.\n",
    "a/pair.ann": "T1\tPER 0 3\tAna\n",
    "a/pair.txt": "Ana left.",
    "b/empty.txt": "",
    "b/新闻.jsonl": '{"text": "Bo", "spans": [[0, 2, "PER"]]}',
    ".DS_Store": "\0\0",
    "__MACOSX/a/news.txt": "\0\0",
}


@pytest.mark.parametrize("packed", [False, True])
def test_a_folder_or_a_zip_of_mixed_files(packed, tmp_path, report):
    path = tmp_path / "corpus"
    if packed:
        path.write_bytes(zipped(FILES))
    for name, text in () if packed else FILES.items():
        (path / name).parent.mkdir(exist_ok=True, parents=True)
        (path / name).write_bytes(text.encode())
    documents = list(formats.read_together([path], formats.Options(), report))
    assert (documents[0].text, documents[0].meta) == (FILES["a/news.txt"], {"file": "a/news.txt"})
    assert entities_of(documents) == [("Ana", "PER"), ("Bo", "PER")]
    assert formats.counted(report.notes) == ["Files with no text, left out: 1."]


@pytest.mark.parametrize(
    ("name", "encoding"), [("语料/新闻.txt", "gbk"), ("新闻.txt", "utf-8"), ("café.txt", "cp437")]
)
def test_a_zip_need_not_say_how_its_names_are_encoded(name, encoding, load):
    blank = "x" * len(name.encode(encoding))
    [document] = load(zipped({blank: "Hi"}).replace(blank.encode(), name.encode(encoding)))
    assert document.meta == {"file": name}


def test_uploaded_brat_files_find_each_other(tmp_path, report):
    paths = [tmp_path / "1" / "pair.txt", tmp_path / "2" / "pair.ann"]
    for path in paths:
        path.parent.mkdir()
        path.write_text(FILES[f"a/{path.name}"])
    [group] = formats.together(paths)
    assert entities_of(formats.read_together(group, formats.Options(), report)) == [("Ana", "PER")]


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("a.jsonl", '{"text": "Ana"}\n{"text": \n{"text": "Bo"}', "a.jsonl, line 2"),
        ("a.json", '[{"text": "Ana"}, 7, {"text": "Bo"}]', "a.json, line 1, record 2"),
        ("a.conll", "Ana B-PER\n\nCy X-PER\n\nBo O\n", "a.conll, line 3"),
        ("a.csv", "id,text\n1,Ana\n2,Cy,Di\n3,Bo\n", "a.csv, line 3"),
        ("a.txt", f"Ana\n\n{'x' * 20_001}\n\nBo", "a.txt, line 3"),
        ("a.zip", zipped({"1.txt": "Ana", "2.pdf": "%PDF-1.7", "3.txt": "Bo"}), "a.zip/2.pdf"),
    ],
    ids=lambda value: value[:7] if isinstance(value, str) else "",
)
def test_a_bad_record_refuses_the_file_or_is_skipped_and_listed(name, content, place, load, report):
    with pytest.raises(UserError, match=f"^{place}: ") as refusal:
        load(content, name)
    assert [document.text.strip() for document in load(content, name, skip_bad=True)] == [
        "Ana",
        "Bo",
    ]
    assert report.skipped == [str(refusal.value)]


def packed(method, content):
    with ZipFile(result := io.BytesIO(), "w", method) as archive:
        archive.writestr("a.txt", content)
    return result.getvalue()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (packed(ZIP_DEFLATED, b" " * 2_000_000), "unpacks to 1 MB"),
        (packed(ZIP_BZIP2, b"Hi"), "unusual compression"),
        (zipped({"inner.zip": zipped({"a.txt": "Hi"})}), "a zip inside a zip"),
        (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "office document"),
        (zipped({"[Content_Types].xml": "", "xl/workbook.xml": "<"}), "workbook is damaged"),
        (zipped({"a.txt": "Hello"}).replace(b"Hello", b"Jello"), "damaged"),
        (zipped({f"{number}.txt": "Hi" for number in range(11)}), "more than 10 files"),
        (b"a" * 3_000_001, "the file is over"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limits(content, words, load, monkeypatch):
    monkeypatch.setattr(zips, "PACKING_GRACE", 10**6)
    monkeypatch.setattr(zips, "MEMBER_LIMIT", 10)
    monkeypatch.setattr(inputs, "FILE_LIMIT", 3 * 10**6)
    with pytest.raises(UserError, match=words):
        load(content)
