import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.text.tokens import align, covered, split_at, tokenize, tokens_of
from annotator.text.values import Sentence, Span

AWKWARD = "aZ9 .,'’-@\n\x1c\xa0王。ーที่\u0301\u200d\ufe0f👩🏽🇫🇷\u0600\u1100\u1161"


def words(text, tokens):
    return "|".join(text[start:end] for start, end in tokens)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dr. O'Brien's U.S. trip.", "Dr.|O'Brien|'s|U.S.|trip|."),
        ("Zoë’s dog didn’t bark", "Zoë|’s|dog|did|n’t|bark"),
        ("$3.5 or 1,000 at 10:30...", "$|3.5|or|1,000|at|10:30|..."),
        ("Lisbon-based AT&T, J. Berg", "Lisbon|-|based|AT&T|,|J.|Berg"),
        (
            "(ana@example.org, https://example.org/a).",
            "(|ana@example.org|,|https://example.org/a|)|.",
        ),
        ("他在IBM工作3.5年。", "他|在|IBM|工|作|3.5|年|。"),
        ("👩🏽‍🔬🇫🇷🇩🇪Rene\u0301e", "👩🏽‍🔬|🇫🇷|🇩🇪|Rene\u0301e"),
        ("ที่นี่ 서울에서", "ที่|นี่|서울에서"),
        (" \t\r\n\u3000", ""),
    ],
)
def test_tokenize(text, expected):
    assert words(text, tokenize(text)) == expected


def test_characters_are_graphemes():
    text = "Ae\u0301 12王"
    assert words(text, tokenize(text, characters=True)) == "A|e\u0301|1|2|王"


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.text(AWKWARD) | st.text(), st.booleans())
def test_tokens_hold_all_but_the_whitespace_and_cut_no_grapheme(text, characters):
    tokens = tokenize(text, characters=characters)
    assert "".join(text[start:end] for start, end in tokens) == "".join(text.split())
    graphemes = {match.start() for match in regex.finditer(r"\X", text)}
    assert all(start in graphemes or text[start - 1].isspace() for start, _ in tokens)


def test_a_files_tokens_are_kept_but_chinese_words_are_cut():
    sentence = Sentence("Rolls-Royce 北京 3M公司", tokens=((0, 11), (12, 14), (15, 19)))
    assert words(sentence.text, tokens_of(sentence)) == "Rolls-Royce|北|京|3M|公|司"
    assert len(tokens_of(sentence, characters=True)) == 17
    assert tokens_of(Sentence("Rolls-Royce")) == [(0, 5), (5, 6), (6, 11)]


def test_split_at_takes_spans_and_pairs():
    ranges = [Span(0, 5, "A"), (6, 8), (7, 12)]
    assert split_at([(0, 5), (6, 12)], ranges) == [(0, 5), (6, 7), (7, 8), (8, 12)]


def test_covered_agrees_with_looking_at_every_token():
    tokens = [(1, 3), (3, 4), (6, 9)]
    for start in range(11):
        for end in range(start + 1, 11):
            first, last = covered(tokens, start, end)
            assert tokens[first:last] == [t for t in tokens if t[0] < end and start < t[1]]


def test_align_needs_the_words_to_make_up_the_text():
    assert align("Hi,  Bo", ["Hi", ",", "Bo"]) == ((0, 2), (2, 3), (5, 7))
    assert align("Hi, Bo", ["Hi", "Bo"]) is None
    assert align("Hi Bo", ["Hi"]) is None
