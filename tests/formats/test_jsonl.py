import json

import pytest

from annotator import formats
from annotator.errors import UserError
from annotator.formats import decoding
from annotator.text.values import Document, Guess, Sentence, Span


@pytest.mark.parametrize(
    ("keys", "status"),
    [
        ({}, "untouched"),
        ({"spans": None}, "untouched"),
        ({"spans": []}, "finished"),
        ({"spans": [], "status": "skipped"}, "skipped"),
    ],
)
def test_status(keys, status, load):
    [document] = load(json.dumps({"text": "One. Two.", **keys}))
    assert document.sentences == (Sentence("One. Two.", status=status),)


def test_unknown_keys_become_metadata(load):
    [document] = load('{"text": "Hi", "id": 7, "label": "chat", "meta": {"page": 2}}')
    assert document.meta == {"id": 7, "label": "chat", "page": 2}


def test_spans_are_trimmed_and_repeats_dropped(load):
    spans = [{"start": 0, "end": 4, "label": "PER"}, [0, 3.0, "PER"], [3, 7, "X"]]
    [document] = load(json.dumps({"text": "Ana Kim", "spans": spans}))
    assert document.sentences[0].spans == (Span(0, 3, "PER"), Span(4, 7, "X"))


@pytest.mark.parametrize(
    "tokens", [[[0, 2], [3, 6]], [{"start": 0, "end": 3}, {"start": 3, "end": 6}], ["Hi", "Bo!"]]
)
def test_tokens(tokens, load):
    [document] = load(json.dumps({"text": "Hi Bo!", "tokens": tokens}))
    assert document.sentences[0].tokens == ((0, 2), (3, 6))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("3", "JSON object"),
        ('{"title": "Ana"}', "no 'text'"),
        ('{"text": 3}', "must be a string"),
        (r'{"text": "A\ud83d"}', "lone surrogate"),
        ('{"text": "Ana", "spans": [], "status": "done"}', "one of untouched"),
        ('{"text": "Ana", "spans": {}}', "must be a list"),
        ('{"text": "Ana", "spans": [[2, 1, "X"]]}', "do not fit"),
        ('{"text": "Ana", "spans": [[-1, 1, "X"]]}', "do not fit"),
        ('{"text": "Ana", "spans": [[0, 1.5, "X"]]}', "whole numbers"),
        ('{"text": "Ana", "spans": [[0, true, "X"]]}', "whole numbers"),
        ('{"text": "Ana", "spans": [[0, 1, 4]]}', "needs a name"),
        ('{"text": "A B", "spans": [{"start": 0, "end": 1, "label": "X", "text": "B"}]}', "says"),
        ('{"text": "A B", "tokens": [[2, 3], [0, 1]]}', "begins before"),
        ('{"text": "A B", "tokens": [[0, 1]]}', "leave out"),
        ('{"text": "Ana", "label": {"PER": {"Ana": [[0, 2]]}}}', "seems to hold labels"),
        ('{"text": "Ana", "x": ' + "[" * 60 + "]" * 60 + "}", "more than 50 levels"),
        ('{"text": "Ana", "x": 1e999}', "too large"),
        ('{"text": "A. B.", "sentences": [{"start": 0, "end": 2}]}', "cover the text"),
        (
            '{"text": "A B", "spans": [[0, 3, "X"]], '
            '"sentences": [{"start": 0, "end": 1}, {"start": 2, "end": 3}]}',
            "runs over",
        ),
        ('{"text": "Ana", "ents": [{"start": 0, "end": 3}]}', "seems to hold labels"),
        pytest.param('{"a":' * 100_000, "nested too deeply", id="deep"),
        pytest.param(json.dumps({"text": "a" * 20_001}), "longer than 20,000", id="long"),
    ],
)
def test_refusals(line, words, load):
    with pytest.raises(UserError, match=f"^bad, line 3: .*{words}"):
        load('{"text": "Fine"}\n\n' + line, "bad")


def test_a_long_record_is_a_document_unless_it_says_otherwise(load, tmp_path):
    text = "Ana left Oslo. " * 80 + "Done."
    [document] = load(json.dumps({"text": text, "spans": [[9, 18, "X"]]}))
    assert [s.text for s in document.sentences[:2]] == [text[:29], text[:14]]
    whole = Document(text, (Sentence(text, status="finished"),))
    formats.write(tmp_path / "out.jsonl", [whole])
    assert list(formats.read(tmp_path / "out.jsonl")) == [whole]


def test_spans_that_nobody_accepted_are_guesses(load):
    [document] = load(json.dumps({"text": "Ana", "spans": [[0, 3, "PER"]], "status": "untouched"}))
    assert document.sentences == (Sentence("Ana", predicted=(Guess(0, 3, "PER"),)),)


@pytest.mark.parametrize("indent", [None, 2])
def test_an_array_is_streamed_and_a_fault_names_its_record(indent, load, monkeypatch):
    monkeypatch.setattr(decoding, "_BLOCK", 32)
    records = [{"text": f"Zoë, [{n}] \\ true", "spans": [], "seen": True} for n in range(30)]
    content = json.dumps(records, indent=indent)
    assert [d.text for d in load(content)] == [record["text"] for record in records]
    with pytest.raises(UserError, match=f"line {147 if indent else 1}, record 30: .*string"):
        load(json.dumps([*records[:29], {"text": 4}], indent=indent))
    for cut in (1, 2, 30):
        with pytest.raises(UserError, match="cut off"):
            load(content[:-cut])


def test_output(tmp_path):
    path = tmp_path / "out.jsonl"
    sentence = Sentence("沪", spans=(Span(0, 1, "LOC"),), status="finished", confidences=(0.5,))
    record = '{"text": "沪", "spans": [{"start": 0, "end": 1, "label": "LOC", "confidence": 0.5}]'
    formats.write(path, [Document("", (sentence,))])
    assert path.read_bytes().decode() == record + "}\n"
    formats.write(path, [Document("", (sentence,))], with_status=True)
    assert path.read_bytes().decode() == record + ', "status": "finished"}\n'
