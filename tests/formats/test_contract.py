"""What every format in the table promises."""

import csv
import io
import json
import shutil
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from annotator import formats
from annotator.errors import UserError
from annotator.text.documents import flatten, stacked
from annotator.text.spans import outermost, trim
from annotator.text.tokens import tokenize
from annotator.text.values import Document, Guess, Sentence, Span
from tests.formats.conftest import entities_of, sentences_of

QUICK = settings(derandomize=True, database=None, deadline=None, max_examples=40)
SENTENCES = (
    Sentence(
        "Zoë left New Delhi .", spans=(Span(0, 3, "PER"), Span(9, 18, "LOC")), status="finished"
    ),
    Sentence("林晓梅在沪。", spans=(Span(0, 3, "PER"),), status="finished"),
    Sentence("Nobody came .", status="finished"),
)
READABLE = [name for name, entry in formats.FORMATS.items() if entry.read]
JSON = ["jsonl", "huggingface", "doccano", "label-studio", "prodigy"]


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("formats") / "file"


def sentences_in(path, **options):
    return sentences_of(formats.read(path, **options))


def entities(text, spans):
    return [(text[start:end], label) for start, end, label in spans]


def written_and_read(name, documents, folder, **options):
    path = folder / f"out{formats.SUFFIXES[name]}"
    formats.write(path, documents, format=name, **options)
    return list(formats.read(path))


@pytest.mark.parametrize("name", READABLE)
def test_what_is_written_is_recognised_and_read_back(name, tmp_path, report):
    path = tmp_path / f"out{formats.SUFFIXES[name]}"
    written = formats.write(path, [Document("", SENTENCES)], format=name)
    path = path.rename(tmp_path / "no-suffix")
    assert written.sentences == 3

    heard = []
    found = sentences_of(formats.read_together([path], formats.Options(), report, heard.append))
    assert list(report.formats) == ["columns" if name in ("bioes", "bmes") else name]
    assert heard == sorted(heard) and heard[-1] > 0
    expected = list(SENTENCES)
    if name == "text":
        assert written.notes == ["Plain text holds no labels. Entities left out: 3."]
        expected = [Sentence(sentence.text) for sentence in SENTENCES]
    elif name in ("csv", "xlsx", "brat"):
        [note] = written.notes
        assert "with no entity" in note
        expected[2:] = [Sentence(SENTENCES[2].text)] * (name == "brat")
    else:
        assert written.notes == []
    assert [replace(s, tokens=None) for s in found] == expected


@pytest.mark.parametrize("name", [*JSON, "columns", "csv", "text"])
def test_reading_streams(name, tmp_path):
    path = tmp_path / f"big{formats.SUFFIXES[name]}"
    formats.write(path, [Document("", SENTENCES)], format=name)
    # A table of entities is sorted on disk first. One of texts streams.
    content = b"id,text\n1,Ana left Oslo.\n" if name == "csv" else path.read_bytes()
    if name == "label-studio":
        path.write_bytes(b"[" + b",".join([content.strip()[1:-1]] * 3000) + b"]")
    else:
        path.write_bytes(content * (1_000_000 // len(content)))
    heard = []
    next(formats.read(path, progress=heard.append))
    assert max(heard, default=0) < path.stat().st_size / 4


@pytest.mark.parametrize("name", READABLE)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(name, tmp_path):
    def documents():
        yield Document("", SENTENCES)
        raise OSError(28, "No space left on device")

    path = tmp_path / f"out{formats.SUFFIXES[name]}"
    path.write_text("old")
    with pytest.raises(UserError, match="No space"):
        formats.write(path, documents(), format=name)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


@pytest.mark.parametrize("name", [*JSON, "csv", "xlsx"])
def test_a_models_guesses_never_come_back_as_answers(name, tmp_path):
    guess = Guess(9, 13, "LOC", 0.75)
    sentences = (
        Sentence("Ana left Oslo", predicted=(guess,)),
        Sentence("Eli left Faro", 0, None, (Span(0, 3, "PER"),), "partial", predicted=(guess,)),
    )
    found = written_and_read(name, [Document("", sentences)], tmp_path, with_status=True)
    assert tuple(replace(s, tokens=None) for s in sentences_of(found)) == sentences


@pytest.mark.parametrize("name", [*JSON, "csv", "xlsx"])
@pytest.mark.parametrize("meta", [{"id": 7, "tags": ["a"]}, {"text": "x", "label": [], "id": "é"}])
def test_metadata_and_authors_are_kept(name, meta, tmp_path):
    document = Document("", (replace(SENTENCES[0], author="Ana Kim"),), meta)
    [found] = written_and_read(name, [document], tmp_path)
    assert found.meta == meta
    assert found.sentences[0].author == (None if name == "huggingface" else "Ana Kim")


def test_text_in_a_spreadsheet_never_becomes_a_formula(tmp_path):
    texts = ["=1+1", "+cmd|x", "-2", "@SUM(A1)", " =2", "'=3", "＝4", "a;=5", "<r>=6</r>"]
    sentences = [
        Sentence(text, spans=(Span(1, len(text), "=L"),), status="finished", author="=me")
        for text in texts
    ]
    for name in ("csv", "xlsx"):
        found = written_and_read(name, [Document("", tuple(sentences))], tmp_path)
        assert [s.text.rstrip() for s in sentences_of(found)] == texts
    rows = csv.reader(io.StringIO((tmp_path / "out.csv").read_text("utf-8-sig")))
    assert not [cell for row in rows for cell in row if cell.lstrip()[:1] in list("=+-@＝")]
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert {cell.data_type for row in sheet for cell in row} == {"s", "n"}


@pytest.mark.skipif(not find_spec("spacy"), reason="spaCy is an optional extra")
def test_spacy_reads_its_format(tmp_path):
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    document = stacked([*SENTENCES, Sentence("Not  read yet")], {"id": 2**70})
    formats.write(tmp_path / "out.spacy", [document], with_status=True, by_document=True)
    [doc] = DocBin().from_disk(tmp_path / "out.spacy").get_docs(Vocab())
    assert doc.text == document.text
    assert [(entity.text, entity.label_) for entity in doc.ents] == entities_of([document])
    assert [sentence.text.strip() for sentence in doc.sents] == document.text.split("\n")
    assert (doc[1].ent_iob_, doc[-1].ent_iob_) == ("O", "")
    assert doc.user_data == {"status": "partial", "meta": {"id": str(2**70)}}


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("out.docx", {}, r"\.conll.*\.jsonl"),
        ("out.txt", {"format": "docx"}, "Choose from jsonl"),
        ("out.bmes", {"with_status": True}, "look finished"),
        ("out.zip", {"with_status": True}, "look finished"),
        ("missing/out.jsonl", {}, "cannot be written"),
        (".", {"format": "jsonl"}, "folder"),
    ],
)
def test_refused_writes(name, options, words, tmp_path):
    with pytest.raises(UserError, match=words):
        formats.write(tmp_path / name, [Document("", SENTENCES)], **options)
    assert list(tmp_path.iterdir()) == []


PIECES = [
    *("Ana", "O", "B-52", "U.S.", "3", "#", "# text =", "# newdoc", "-DOCSTART-", "{", '"', "["),
    *(
        "王",
        "北京",
        "。",
        "e\u0301",
        "=",
        "'",
        ". ",
        "_x000D_",
        "👩🏽‍🔬",
        " ",
        " ",
        " ",
        "\t",
        "\xa0",
        "\u3000",
    ),
]


@st.composite
def labelled(draw, pieces=PIECES):
    text = draw(st.lists(st.sampled_from(pieces), min_size=1).map("".join).filter(str.strip))
    edge = st.integers(0, len(text))
    drawn = draw(
        st.lists(st.tuples(edge, edge, st.sampled_from(["PER", "A-B.c", "地名"])), max_size=4)
    )
    spans = {trim(text, Span(min(a, b), max(a, b), label)) for a, b, label in drawn} - {None}
    whole = trim(text, Span(0, len(text), ""))[:2]
    tokens = draw(st.sampled_from([None, tuple(tokenize(text)), (whole,)]))
    return Sentence(text, tokens=tokens, spans=tuple(sorted(spans)), status="finished")


@pytest.mark.parametrize("name", ["columns", "bioes", "bmes"])
@QUICK
@given(sentences=st.lists(labelled(), min_size=1, max_size=3))
@example(sentences=[Sentence("王 # text =", 0, ((0, 10),), (Span(2, 10, "PER"),), "finished")])
def test_columns_keep_the_outermost_entities(name, sentences, scratch):
    formats.write(scratch, [Document("", tuple(sentences))], format=name)
    found = sentences_in(scratch, format=name, encoding="utf-8")
    assert ["".join(s.text.split()) for s in found] == ["".join(s.text.split()) for s in sentences]
    assert [entities(s.text, s.spans) for s in found] == [
        entities(s.text, outermost(s.spans)) for s in sentences
    ]


@pytest.mark.parametrize("name", [*JSON, "brat", "csv", "xlsx"])
@settings(QUICK, max_examples=30)
@given(
    sentences=st.lists(labelled([*PIECES, "\n", "\r\n", "\u2028", ","]), min_size=1, max_size=3),
    by_document=st.booleans(),
)
def test_text_and_spans_come_back_exactly(name, sentences, by_document, scratch):
    document = stacked(sentences)
    expected = [flatten(document)] if by_document else sentences
    if name in ("csv", "xlsx"):  # they have a row for each entity
        expected = [sentence for sentence in sentences if sentence.spans]
    if expected:
        found = written_and_read(name, [document], scratch.parent, by_document=by_document)
        kept = outermost if name == "huggingface" else sorted
        assert [(s.text, sorted(s.spans)) for s in map(flatten, found)] == [
            (s.text, kept(s.spans)) for s in expected
        ]


@QUICK
@given(
    sentence=labelled([*PIECES, "\n", "\r", "\u2028", "\0", "\\ud800"]),
    states=st.lists(st.sampled_from(["untouched", "skipped", "partial", "finished"]), min_size=1),
    meta=st.dictionaries(st.sampled_from(["id", "label", "text"]), st.integers() | st.text()),
)
def test_json_lines_keep_everything(sentence, states, meta, scratch):
    guesses = tuple(Guess(*span, 0.25) for span in sentence.spans)
    document = stacked(
        [
            replace(sentence, status=status, spans=(), predicted=guesses)
            if status in ("untouched", "skipped")
            else replace(sentence, status=status, unsure=tuple(s[:2] for s in guesses), author="Bo")
            for status in states
        ],
        meta,
    )
    assert written_and_read("jsonl", [document], scratch.parent, by_document=True) == [document]
    assert written_and_read("jsonl", [document], scratch.parent) == [
        Document(s.text, (replace(s, start=0),), meta) for s in document.sentences
    ]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """The cases, and a file of each format."""
    folder = tmp_path_factory.mktemp("samples")
    shutil.copytree(Path(__file__).parents[1] / "cases", folder, dirs_exist_ok=True)
    guessed = Sentence("🎈 Bo left", predicted=(Guess(2, 4, "PER", 0.5),))
    for name in READABLE:
        status = "status" not in formats.FORMATS[name].lacks
        document = stacked([*SENTENCES, *[guessed] * status], {"id": 1})
        path = folder / f"{name}{formats.SUFFIXES[name]}"
        formats.write(path, [document], format=name, by_document=True, with_status=status)
    return {path: path.read_bytes() for path in sorted(folder.iterdir()) if path.stem != "expected"}


DAMAGE = st.binary(max_size=2) | st.sampled_from(
    [b"\n", b"\t", b" ", b"#", b"O", b"-", b"null", b"[]", b"{}", b"1e999", b"\\ud800", b'"']
)


def check_read_soundly_or_refused(path, **options):
    try:
        documents = list(formats.read(path, **options))
    except UserError as error:
        assert str(error).startswith(path.stem)
        return
    for document in documents:
        for s in document.sentences:
            assert s.text.strip().encode() and document.text.startswith(s.text, s.start)
            for start, end, *_ in (*s.spans, *(s.tokens or ()), *(s.predicted or ()), *s.unsure):
                assert 0 <= start < end <= len(s.text)


@settings(QUICK, max_examples=400)
@given(
    index=st.integers(0, 999),
    edits=st.lists(st.tuples(st.integers(0, 9999), st.integers(0, 6), DAMAGE), max_size=3),
    name=st.none() | st.sampled_from(READABLE),
    skip_bad=st.booleans(),
)
def test_damaged_files_are_read_soundly_or_refused(index, edits, name, skip_bad, samples):
    path = list(samples)[index % len(samples)]
    content = samples[path]
    for position, length, damage in edits:
        position %= len(content) + 1
        content = content[:position] + damage + content[position + length :]
    path.write_bytes(content)
    check_read_soundly_or_refused(path, format=name, skip_bad=skip_bad)


def variations(value):
    """The JSON value with each of its parts in turn left out, or of another type."""
    yield from (None, True, -1, 0.5, "", "x", [], {}, [1], [[]], [{}], {"start": 0})
    if isinstance(value, dict):
        for key, item in value.items():
            yield {name: value[name] for name in value if name != key}
            yield from (value | {key: other} for other in variations(item))
    elif isinstance(value, list) and value:
        yield from ([other, *value[1:]] for other in variations(value[0]))
        yield from ([*value[:-1], other] for other in variations(value[-1]))


@pytest.mark.parametrize("name", JSON)
def test_records_of_the_wrong_shape_are_skipped_or_read_soundly(name, samples, scratch):
    record = json.loads(next(samples[path] for path in samples if path.stem == name))
    records = variations(record[0] if name == "label-studio" else record)
    scratch.write_text("\n".join(json.dumps(r) for r in records if isinstance(r, dict)))
    check_read_soundly_or_refused(scratch, format="jsonl", skip_bad=True)
