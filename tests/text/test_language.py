import pytest

from annotator.text.language import guess_language


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("The council met in Lisbon and approved the plan.", "en"),
        ("Storm Hits Coast\nOil prices fall", "en"),
        ("René Caron\nAna de la Cruz Vega, Los Angeles\nJan van Dam\nAda Kim\nTom Reyes", "en"),
        ("She met 王小明 at the station on Monday.", "en"),
        ("林晓梅在青川大学担任教授。", "zh"),
        ("他在Google用Python写程序。", "zh"),
        ("田中さんは東京の大学で働いています。", "other"),
        ("Le conseil a voté pour la réforme dans la nuit.", "other"),
        ("Der Rat hat sich am Montag mit dem Plan befasst.", "other"),
        ("Совет собрался в понедельник.", "other"),
        ("서울에서 회의가 열렸다.", "other"),
        ("", "other"),
    ],
)
def test_guess_language(text, language):
    assert guess_language(text) == language
