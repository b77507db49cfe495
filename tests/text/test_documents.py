from annotator.text.documents import flatten, respaced, split
from annotator.text.values import Document, Sentence, Span


def test_splitting_moves_spans_and_tokens_and_flattening_moves_them_back():
    tokens = ((1, 3), (4, 8), (10, 12), (13, 18))
    whole = Sentence(" Bo won.\r\nCy lost.", 0, tokens, (Span(10, 12, "PER"),), "finished")
    first, second = split(whole)
    assert (first.text, first.start, first.spans) == ("Bo won.", 1, ())
    assert (second.tokens, second.spans) == (((0, 2), (3, 8)), (Span(0, 2, "PER"),))
    assert flatten(Document(whole.text, (first, second))) == whole


def test_spans_that_overlap_hold_a_run_of_sentences_together():
    text = "Bo won. Cy lost. Di left. Ed came."
    whole = Sentence(text, spans=(Span(3, 10, "X"), Span(11, 19, "X")))
    assert [sentence.text for sentence in split(whole)] == [text[:25], "Ed came."]


def test_labels_follow_their_letters_into_other_spacing():
    moved = respaced(Sentence("( New York ) .", spans=(Span(2, 10, "LOC"),)), "(New\nYork).")
    assert moved.spans == (Span(1, 9, "LOC"),)
