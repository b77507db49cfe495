from annotator.text.spans import outermost, trim
from annotator.text.values import Span


def test_trim_takes_off_edge_whitespace_only():
    assert trim("a \tB  c\u3000d", Span(1, 8, "X")) == Span(3, 7, "X")
    assert trim("a  b", Span(1, 3, "X")) is None


def test_the_longer_span_wins():
    spans = [Span(9, 10, "D"), Span(0, 3, "A"), Span(2, 9, "B"), Span(4, 5, "C")]
    assert outermost(spans) == [Span(2, 9, "B"), Span(9, 10, "D")]


def test_a_span_that_lost_hides_no_other():
    assert outermost([(0, 2), (1, 5), (4, 12)]) == [(0, 2), (4, 12)]


def test_ties_go_to_the_first_given_whatever_else_the_tuples_hold():
    assert outermost([(0, 2, None), (0, 2, {})]) == [(0, 2, None)]
