"""What every format in the table promises."""

from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from annotator import formats
from annotator.errors import UserError
from annotator.text.spans import outermost, trim
from annotator.text.tokens import tokenize
from annotator.text.values import Document, Sentence, Span

QUICK = settings(derandomize=True, database=None, deadline=None, max_examples=80)
SENTENCES = (
    Sentence(
        "Zoë left New Delhi .", spans=(Span(0, 3, "PER"), Span(9, 18, "LOC")), status="finished"
    ),
    Sentence("林晓梅在沪。", spans=(Span(0, 3, "PER"),), status="finished"),
    Sentence("Nobody came .", status="finished"),
)
every_format = pytest.mark.parametrize("name", formats.FORMATS)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("formats") / "file"


def sentences_in(path, **options):
    return [s for document in formats.read(path, **options) for s in document.sentences]


def entities(text, spans):
    return [(text[start:end], label) for start, end, label in spans]


@every_format
def test_what_is_written_is_recognised_and_read_back(name, tmp_path):
    path = tmp_path / f"out{formats.SUFFIXES[name]}"
    written = formats.write(path, [Document("", SENTENCES)])
    path = path.rename(tmp_path / "no-suffix")
    assert written.sentences == 3
    assert formats.FORMATS[formats.detect(path)].read is formats.FORMATS[name].read

    heard = []
    found = sentences_in(path, progress=heard.append)
    assert heard[-1] == path.stat().st_size
    assert [s.text for s in found] == [s.text for s in SENTENCES]
    if name == "text":
        assert written.notes == ["Plain text holds no labels. Entities left out: 3."]
        assert {s.status for s in found} == {"untouched"}
    else:
        assert written.notes == []
        assert tuple(replace(s, tokens=None) for s in found) == SENTENCES


@every_format
def test_reading_streams(name, tmp_path):
    path = tmp_path / "big"
    formats.write(path, [Document("", SENTENCES)], format=name)
    path.write_bytes(path.read_bytes() * 20_000)
    heard = []
    next(formats.read(path, progress=heard.append))
    assert max(heard, default=0) < path.stat().st_size / 4


@every_format
def test_a_failed_write_leaves_the_old_file_and_nothing_else(name, tmp_path):
    path = tmp_path / "out"
    path.write_text("old")
    with pytest.raises(UserError, match="surrogate"):
        formats.write(
            path, [Document("", (*SENTENCES, Sentence("\ud800", status="finished")))], format=name
        )
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("out.docx", {}, r"\.jsonl.*\.conll"),
        ("out.txt", {"format": "docx"}, "Choose from jsonl"),
        ("out.bmes", {"with_status": True}, "look finished"),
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
    *("王", "北京", "。", "e\u0301", "👩🏽‍🔬", " ", " ", " ", "\t", "\xa0", "\u3000"),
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


@QUICK
@given(
    sentence=labelled([*PIECES, "\n", "\r", "\u2028", "\0", "\\ud800"]),
    status=st.sampled_from(["untouched", "skipped", "partial", "finished"]),
    meta=st.dictionaries(st.sampled_from(["id", "label", "text"]), st.integers() | st.text()),
    extras=st.booleans(),
)
def test_json_lines_keep_everything(sentence, status, meta, extras, scratch):
    sentence = replace(sentence, status=status)
    if extras:
        sentence = replace(
            sentence, unsure=((0, 1),), confidences=(0.25,) * len(sentence.spans) or None
        )
    document = Document(sentence.text, (sentence,), meta)
    formats.write(scratch, [document], format="jsonl")
    assert list(formats.read(scratch)) == [document]


SAMPLES = [
    path.read_bytes()
    for path in sorted((Path(__file__).parents[1] / "cases").iterdir())
    if path.suffix in (".jsonl", ".conll", ".bmes", ".txt", ".csv")
] + [b'{"text":"a b","tokens":[[0,1],[2,3]],"unsure":[[0,1]],"status":"partial","meta":{}}']
DAMAGE = st.binary(max_size=2) | st.sampled_from(
    [b"\n", b"\t", b" ", b"#", b"O", b"-", b"null", b"[]", b"{}", b"1e999", b"\\ud800", b'"']
)


@settings(QUICK, max_examples=400)
@given(
    content=st.sampled_from(SAMPLES),
    edits=st.lists(st.tuples(st.integers(0, 200), st.integers(0, 6), DAMAGE), max_size=3),
    name=st.sampled_from([None, None, "jsonl", "columns", "text"]),
)
def test_damaged_files_are_read_soundly_or_refused(content, edits, name, scratch):
    for position, length, damage in edits:
        position %= len(content) + 1
        content = content[:position] + damage + content[position + length :]
    scratch.write_bytes(content)
    try:
        sentences = sentences_in(scratch, format=name)
    except UserError as error:
        assert str(error).startswith(scratch.name)
        return
    for sentence in sentences:
        assert sentence.text.strip().encode()
        for start, end, *_ in (*sentence.spans, *(sentence.tokens or ())):
            assert 0 <= start < end <= len(sentence.text)
