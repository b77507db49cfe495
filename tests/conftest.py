import json
import shutil
import string
from importlib.resources import files
from itertools import count

import pytest

from annotator import demo
from annotator.project import Project
from annotator.work import answers
from annotator.work.importing import import_sources
from annotator.work.sources import text_source
from db.schema import LOCAL_USER


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("SPANLOOP_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def gold():
    """The English demo's sentences, all with their labels."""
    return [demo.gold(line) for line in (files(demo) / "en.txt").read_text("utf-8").splitlines()]


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory, gold):
    """A real BERT, untrained and small, with a window of 64 pieces."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("bert")
    letters = string.ascii_lowercase + string.digits
    words = {word.lower() for sentence in gold for word in sentence.text.split() if word.isalpha()}
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *string.punctuation]
    pieces = dict.fromkeys([*pieces, *(f"##{letter}" for letter in letters), *sorted(words)])
    vocabulary = {piece: id for id, piece in enumerate(pieces)}
    BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 48, "intermediate_size": 64, "max_position_embeddings": 64}
    config = BertConfig(vocab_size=len(pieces), num_hidden_layers=2, num_attention_heads=2, **sizes)
    BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def small_encoder():
    """Pretrained, and a 90 MB download."""
    return "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture
def classifier(tiny_bert, tmp_path):
    """A Hugging Face NER model that takes everything for a location."""
    import torch
    from transformers import BertForTokenClassification

    tags = ["O", "B-MISC", "I-MISC", "B-LOC", "I-LOC"]
    folder = shutil.copytree(tiny_bert, tmp_path / "ner")
    model = BertForTokenClassification.from_pretrained(folder, id2label=dict(enumerate(tags)))
    model.classifier.bias.data = torch.tensor([0.0, 0, 0, 9, 0])
    model.save_pretrained(folder)
    return str(folder)


@pytest.fixture
def project(tmp_path):
    with Project.create(tmp_path / "project", labels=demo.LABELS) as project:
        yield project


def records(sentences):
    rows = ({"text": s.text, "spans": [span._asdict() for span in s.spans]} for s in sentences)
    return "".join(json.dumps(row) + "\n" for row in rows)


def add(project, sentences, mode="labels"):
    return import_sources(project, [text_source("in.jsonl", records(sentences), mode)])


_keys = count()


def answer(project, sentence_id, spans=(), **fields):
    spans = [dict(zip(("start", "end", "label"), span, strict=True)) for span in spans]
    fields = {"key": f"key {next(_keys)}", "sentence_id": sentence_id, "spans": spans} | fields
    return answers.submit(project, LOCAL_USER, answers.Submission(**fields))
