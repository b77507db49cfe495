import json
import re
import subprocess
import sys
from itertools import count, islice

import pytest

from annotator import formats
from annotator.learning import foreground
from annotator.learning.evaluation import compare
from annotator.learning.packaging import export_model
from annotator.learning.versions import open_tagger
from annotator.project import Project
from annotator.text.values import Document, Sentence, Span
from tests.conftest import add

# Stands in for an environment that has only what the card lists.
ABSENT = ["annotator", "models", "db", "gradio", "sqlalchemy", "seqeval", "chardet", "alembic"]


@pytest.fixture(scope="module", params=["bert", "bilstm"])
def trained(request, tmp_path_factory, gold, tiny_bert):
    encoder = str(tiny_bert) if request.param == "bert" else "bilstm"
    with Project.create(tmp_path_factory.mktemp("project"), encoder=encoder) as project:
        add(project, gold[: 100 if request.param == "bert" else 15])
        foreground.train(project, lambda _: None)
        yield project


def test_the_cards_example_gives_the_entities_of_tag(trained, gold, tmp_path):
    export_model(trained, tmp_path / "my model")
    text = f"{gold[0].text} {gold[1].text}\r\n\r\n🎈 {gold[2].text}\n"
    (tmp_path / "new.txt").write_bytes(text.encode())
    documents = open_tagger(trained.folder).tag_documents(formats.read(tmp_path / "new.txt"))
    sentences = [sentence for document in documents for sentence in document.sentences]
    expected = [[s.text[start:end], label] for s in sentences for start, end, label in s.spans]

    card = (tmp_path / "my model" / "README.md").read_text("utf-8")
    example = re.search(r"```python\n(.*?)```", card, re.DOTALL)[1]
    assert len(example.splitlines()) == 3
    code = f"import json, sys; sys.modules.update(dict.fromkeys({ABSENT}))\n{example}"
    code += f"print(json.dumps(load().tag({text!a})))"
    output = subprocess.check_output([sys.executable, "-I", "-c", code], cwd=tmp_path)
    found = json.loads(output.splitlines()[-1])
    assert expected and [[text[e["start"] : e["end"]], e["label"]] for e in found] == expected
    assert str(trained.folder.parent) not in card


def test_tagging_streams(trained):
    texts = (f"Sentence number {n} names Maria Okafor." for n in count())
    endless = (Document(text, (Sentence(text),)) for text in texts)
    assert len(list(islice(open_tagger(trained.folder).tag_documents(endless), 3))) == 3


def test_unsure_and_nested_spans_are_not_scored():
    spans = Span(0, 9, "ORG"), Span(5, 9, "LOC"), Span(10, 12, "PER")
    gold = Sentence("Bank Tarn Al", spans=spans, unsure=((10, 12),))
    assert compare([(gold, Sentence(gold.text, spans=spans[:1]))])["f1"] == 1
