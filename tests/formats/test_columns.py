import pytest

from annotator import formats
from annotator.errors import UserError
from annotator.text.values import Document, Sentence, Span

WORDS = ["Ana", "de", "Luz", "saw", "Oslo"]
SPANS = (Span(0, 10, "PER"), Span(15, 19, "LOC"))


@pytest.mark.parametrize(
    "tags",
    [
        "I-PER I-PER I-PER O I-LOC",
        "B-PER I-PER I-PER O B-LOC",
        "B-PER I-PER E-PER O S-LOC",
        "B-PER I-PER L-PER O U-LOC",
        "B-PER M-PER E-PER O S-LOC",
        "B_PER I_PER I_PER O B_LOC",
        "PER PER PER O LOC",
    ],
)
@pytest.mark.parametrize(
    "row",
    ["{word} {tag}", "{tag}\t{word}", "{word}  NNP I-NP {tag} ", "{index}\t{word}\t{tag}\t-\t-"],
)
def test_every_scheme_in_every_column(tags, row, load):
    pairs = enumerate(zip(WORDS, tags.split(), strict=True), 1)
    [document] = load("\n".join(row.format(index=i, word=w, tag=t) for i, (w, t) in pairs))
    [sentence] = document.sentences
    assert (sentence.text, sentence.spans) == ("Ana de Luz saw Oslo", SPANS)
    assert sentence.status == "finished"


@pytest.mark.parametrize(
    ("content", "text", "surfaces"),
    [
        ("# text = Hi,  Bo!\nHi O\n, O\nBo B-PER\n! O", "Hi,  Bo!", ["Bo"]),
        ("# text = Other words\nHi O\nBo B-PER", "Hi Bo", ["Bo"]),
        ("# a comment\n# O\n#tag B-X\nBo O", "# #tag Bo", ["#tag"]),
        ("token\tlabel\nBo\tB-PER\nsang\tO", "Bo sang", ["Bo"]),
        ("I B-ORG\nB M-ORG\nM E-ORG\n有 O\n1 O\n2 O", "IBM有12", ["IBM"]),
        ("安 B-PER\n\u3000 M-PER\n娜 E-PER\n好 O", "安 娜好", ["安 娜"]),
        ("我们 O\n去 O\nNew B-LOC\nYork I-LOC\n。 O", "我们去New York。", ["New York"]),
        (
            "We O\nmet O\n小 B-PER\n明 I-PER\nin O\nOslo O\ntoday O",
            "We met 小明 in Oslo today",
            ["小明"],
        ),
        ("New\xa0York B-LOC\nis O\nbig O", "New\xa0York is big", ["New\xa0York"]),
        ("gout B\nflare I\nended O", "gout flare ended", ["gout flare"]),
    ],
)
def test_text_and_entities(content, text, surfaces, load):
    [document] = load(content)
    assert document.text == text
    assert [text[start:end] for start, end, _ in document.sentences[0].spans] == surfaces


def test_a_span_cut_by_a_sentence_break_becomes_two(load):
    documents = load("海 B-ORG\n岳 M-ORG\n\n集 M-ORG\n团 E-ORG\n")
    assert [d.sentences[0].spans for d in documents] == [(Span(0, 2, "ORG"),)] * 2


@pytest.mark.parametrize("mark", ["-DOCSTART- O\n\n", "-DOCSTART- -X- O O\n", "# newdoc id = a\n"])
def test_marks_group_sentences_into_documents(mark, load):
    first, second = load(f"{mark}Ana B-PER\n\nBo B-PER\n\n{mark}Cy B-PER\n")
    assert (first.text, second.text) == ("Ana\nBo", "Cy")
    assert [sentence.start for sentence in first.sentences] == [0, 4]


def test_numbered_tags_with_their_names(load):
    [document] = load("Ana 1\nKim 2\nis 0\nin 0\nOslo 3\n", tag_names="O, B-PER, I-PER, B-LOC")
    assert document.sentences[0].spans == (Span(0, 7, "PER"), Span(14, 18, "LOC"))


def test_a_long_document_is_cut(load):
    documents = load("-DOCSTART- O\n" + f"{'a' * 999} O\n\n" * 250)
    assert [len(document.sentences) for document in documents] == [100, 100, 50]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("Ana B-PER\n\nBo X-PER\nsang O", "line 3: unknown tag 'X-PER'"),
        ("Ana\tB-PER\n\n#bo\tPERSON\nsang\tO", "line 3: unknown tag 'PERSON'"),
        ("Ana B-PER\nsang O\nwell\n", "line 3: expected 2 columns"),
        ("Ana B-PER\nsang O well O\n. O", "line 2: expected 2 columns"),
        ("Ana B-PER B-LOC\nsang O O", "columns 2 and 3 both"),
        ("Just some prose.", "line 1: expected a token"),
        ("-DOCSTART- O\n", "empty"),
        pytest.param("a O\n\n" + "word O\n" * 30_000, "line 3: a sentence is longer", id="long"),
    ],
)
def test_refusals(content, words, load):
    with pytest.raises(UserError, match=words):
        load(content, "bad.conll")


@pytest.mark.parametrize(
    ("suffix", "expected"),
    [
        (".conll", "北京\tB-LOC\n大\tB-ORG\n学\tI-ORG\n生\tO\n\n"),
        (".bioes", "北京\tS-LOC\n大\tB-ORG\n学\tE-ORG\n生\tO\n\n"),
        (".bmes", "北京 S-LOC\n大 B-ORG\n学 E-ORG\n生 O\n\n"),
    ],
)
def test_output_keeps_the_files_tokens_and_splits_those_that_a_span_cuts(
    suffix, expected, tmp_path
):
    spans = (Span(0, 2, "LOC"), Span(2, 4, "ORG"))
    sentence = Sentence("北京大学生", 0, ((0, 2), (2, 3), (3, 5)), spans, "finished")
    path = tmp_path / f"out{suffix}"
    formats.write(path, [Document("", (sentence,))])
    assert path.read_bytes().decode() == expected


def test_output_says_what_it_could_not_hold(tmp_path):
    spans = (Span(0, 12, "Big Firm"), Span(8, 12, "LOC"))
    sentences = (Sentence("Bank of Tarn", spans=spans, status="finished"), Sentence("Unread"))
    written = formats.write(tmp_path / "out.conll", [Document("", sentences)])
    unfinished, nested, spaces = written.notes
    assert "nested" in nested and "space" in spaces and "Unfinished" in unfinished
    assert written.sentences == 1
    assert (tmp_path / "out.conll").read_text().startswith("Bank\tB-Big_Firm\n")
