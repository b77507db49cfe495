import pytest

from annotator.work.effort import corrections


@pytest.mark.parametrize(
    ("final", "count"),
    [
        ([(0, 4, "A"), (6, 9, "B")], 0),
        ([(0, 4, "B"), (6, 8, "B")], 2),
        ([(0, 9, "A")], 1),
        ([(0, 4, "A"), (11, 12, "A")], 2),
    ],
)
def test_each_change_to_an_entity_is_one_correction(final, count):
    assert corrections([[0, 4, "A", 0.9], [6, 9, "B", 0.5]], final) == count
