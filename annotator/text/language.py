"""Which language a text is in, as far as the choice of a default model needs to know."""

import regex

_SAMPLE = 20_000
_HAN = regex.compile(r"\p{Han}")
_KANA_OR_HANGUL = regex.compile(r"[\p{Hiragana}\p{Katakana}\p{Hangul}]")
_LATIN_WORD = regex.compile(r"\p{Latin}[\p{Latin}\p{M}]*")
_OTHER_LETTER = regex.compile(r"[\p{L}--[\p{Latin}\p{Han}]]", regex.VERSION1)

_ENGLISH = regex.compile(
    "the|of|and|to|that|it|for|with|on|at|by|from|this|are|were|be|has|have|had|not|he|she|they"
    "|you|his|her|said|will|would|which|who|but|or"
)
# The commonest words of French, German, Spanish, Portuguese, Italian, Dutch, Swedish, Polish
# and Indonesian that English lacks. Particles of names (de, van, von, da) prove nothing.
_FOREIGN = regex.compile(
    "le|la|les|des|du|et|est|une|un|dans|pour|sur|avec|qui|que|au|à|il|elle|pas|je|nous"
    "|der|die|das|und|ist|nicht|ein|eine|mit|dem|im|auf|für|zu|sich|ich|nach|bei"
    "|el|los|las|y|en|una|por|para|con|es|se|em|um|uma|não|com|os|che|è|della|sono|di"
    "|het|een|niet|zijn|voor|och|att|är|på|og|się|nie|jest|na|yang|dan|untuk"
)


def guess_language(text: str) -> str:
    """Return "zh", "en" or "other". Latin script is English unless something says otherwise."""
    sample = text[:_SAMPLE]
    han = len(_HAN.findall(sample))
    words = _LATIN_WORD.findall(sample)
    # A word of an alphabet weighs about as much as two Han characters, or five letters.
    if len(_OTHER_LETTER.findall(sample)) / 5 > han / 2 + len(words):
        return "other"
    if han and han >= len(words):  # Chinese borrows Latin words far more than the reverse
        return "other" if len(_KANA_OR_HANGUL.findall(sample)) > han / 5 else "zh"
    if not words:
        return "other"
    english = sum(1 for word in words if _ENGLISH.fullmatch(word.lower()))
    # Capitalised words may be names (Los Angeles, René), so only the others count against.
    foreign = sum(
        1 for word in words if word.islower() and (_FOREIGN.fullmatch(word) or not word.isascii())
    )
    return "other" if foreign > english and foreign >= len(words) / 12 else "en"
