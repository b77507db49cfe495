import io
import textwrap
from itertools import cycle, islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.text.sentences import DOCUMENT_LENGTH, split_documents

ENGLISH = [
    "Dr. Maria Okafor joined Northwind Labs in Lisbon after nine years at a shipping firm.",
    "She now leads a team of twelve.",
    "The company plans to open an office in the U.S. before the end of next year.",
]
CHINESE = [
    "林晓梅在青川大学担任教授，主要研究海洋生物。",
    "周启明毕业于南岭工业学院，现任海岳集团总经理。",
]


def split(text):
    documents = list(split_documents(io.StringIO(text, newline="")))
    assert "".join(document.text for document in documents) == text
    for document in documents:
        for sentence in document.sentences:
            assert sentence.text == sentence.text.strip() != ""
            assert document.text.startswith(sentence.text, sentence.start)
    return [[sentence.text for sentence in document.sentences] for document in documents]


def unwrapped(documents, space=" "):
    return [[space.join(text.split()) for text in texts] for texts in documents]


@pytest.mark.parametrize(
    "lines",
    [
        ENGLISH,
        CHINESE,
        ["Markets rally as oil prices fall again", "Storm hits the northern coast at dawn"] * 20,
        ["play some jazz in the kitchen please", "book a table for two in central oslo"] * 20,
        ["Ana Berg", "Tom Reyes", "1. Omar Haddad"],
        [ENGLISH[0].rstrip("."), *ENGLISH[1:]],
    ],
)
def test_one_sentence_a_line(lines):
    assert split("\n".join(lines)) == [[line] for line in lines]


def test_paragraphs_on_one_line():
    assert split(f"\n{' '.join(ENGLISH)}\n\n\n{''.join(CHINESE)}\n") == [ENGLISH, CHINESE]


@pytest.mark.parametrize("width", [40, 60, 72, 100])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_hard_wrapped_paragraphs(width, end):
    text = "Annual report\n" + (textwrap.fill(" ".join(ENGLISH), width) + "\n\n") * 70
    assert unwrapped(split(text.replace("\n", end))) == [["Annual report"]] + [ENGLISH] * 70


def test_hard_wrapped_chinese():
    assert unwrapped(split(textwrap.fill("".join(CHINESE * 3), 20)), "") == [CHINESE * 3]


def test_latin_letters_and_odd_spaces_do_not_hide_a_sentence_end():
    assert split("她笑了。iPhone很好。") == [["她笑了。", "iPhone很好。"]]
    assert split("She left.\xa0He stayed.") == [["She left.", "He stayed."]]


def test_one_huge_chinese_line_is_cut_between_sentences():
    documents = split("".join(CHINESE) * 6000)
    assert [text for texts in documents for text in texts] == CHINESE * 6000
    assert max(sum(map(len, texts)) for texts in documents) <= DOCUMENT_LENGTH


def test_an_endless_wrapped_paragraph_streams():
    lines = [line + "\n" for line in textwrap.wrap(" ".join(ENGLISH * 2), 70)]
    documents = list(islice(split_documents(cycle(lines)), 4))
    texts = {" ".join(s.text.split()) for document in documents for s in document.sentences}
    assert texts == set(ENGLISH)


PIECES = [*ENGLISH, *CHINESE, "and so on", "No.", " ", "\n", "\n", "\n\n", '"', "😀", "\u2028"]


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_nothing_is_lost_and_line_ends_do_not_matter(text):
    documents = split(text)
    assert "".join("".join(texts) for texts in unwrapped(documents, "")) == "".join(text.split())
    assert unwrapped(split(text.replace("\n", "\r\n"))) == unwrapped(documents)
