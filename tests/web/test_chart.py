from xml.etree import ElementTree

from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.web.pages.training.chart import Point, line_chart

POINTS = st.builds(Point, st.integers(0, 10**6), st.floats(0, 100), st.none())


@settings(derandomize=True, max_examples=60)
@given(st.lists(POINTS, min_size=1, max_size=5))
def test_each_point_stands_where_the_axes_say(points):
    chart = ElementTree.fromstring(line_chart(points, ("<x>", 'a "y"')))
    numbers = [text for text in chart.iter("text") if text.text[0].isdigit()]

    def reading(ticks, axis, place):
        (start, least), *_, (end, most) = (
            (float(tick.get(axis)), float(tick.text.replace(",", ""))) for tick in ticks
        )
        share = (place - start) / (end - start)
        assert -0.001 <= share <= 1.001
        return least + share * (most - least), (most - least) / 500

    xs, ys = ([text for text in numbers if text.get("class") == kind] for kind in (None, "y"))
    for point, dot in zip(points, chart.iter("circle"), strict=True):
        x, x_slack = reading(xs, "x", float(dot.get("cx")))
        y, y_slack = reading(ys, "y", float(dot.get("cy")) + 4)
        assert abs(x - point.x) <= x_slack and abs(y - point.y) <= y_slack
