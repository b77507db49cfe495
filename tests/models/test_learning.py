import os
import random
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator import demo
from annotator.learning.examples import example_of
from models import batching, devices, learner, scheme, training
from models.cache import FeatureCache
from models.encoders import load_encoder
from models.encoders.bilstm import BiLSTMEncoder
from models.head import Head
from models.quickfit import quick_fit
from models.strategies import STRATEGIES
from models.swapping import Swapper
from models.targets import Example, Targets
from models.window import Window

LABELS = list(demo.LABELS)
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")


@pytest.fixture(scope="module")
def examples(gold):
    return [example_of(sentence, LABELS) for sentence in gold[:20]]


@pytest.fixture(params=["bert", "bilstm"])
def encoder(request, tiny_bert):
    torch.manual_seed(0)
    return load_encoder(tiny_bert) if request.param == "bert" else BiLSTMEncoder()


def retrained(encoder, examples):
    return learner.finish(learner.retrain(encoder, [[example] for example in examples], LABELS))


def accuracy(predictions, examples):
    rows = zip(predictions, examples, strict=True)
    return np.concatenate([e.allowed[range(len(p.tags)), p.tags] for p, e in rows]).mean()


def test_permitted_paths_are_exactly_the_well_formed_ones():
    start, follows, end = scheme.permitted(2)
    for path in np.ndindex(9, 9, 9):
        rebuilt = [scheme.OUTSIDE] * 3
        for first, last, label in scheme.entities(path):
            rebuilt[first:last] = scheme.entity_tags(label, last - first)
        permitted = start[path[0]] and follows[path[:-1], path[1:]].all() and end[path[-1]]
        assert permitted == (rebuilt == list(path))


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.integers(1, 60)), st.integers(1, 200), st.floats(0, 1))
def test_batches_hold_everything_within_the_budget(sizes, budget, waste):
    batches = batching.by_length(sizes, budget, waste=waste)
    assert sorted(index for batch in batches for index in batch) == list(range(len(sizes)))
    assert all(len(b) == 1 or len(b) * max(sizes[i] for i in b) <= budget for b in batches)


def test_quick_fits_learn_the_answers(encoder, examples):
    model = learner.Learner(encoder)
    for _ in range(3):
        assert model.fit(examples, 4, [], 60) == 0
    predictions = model.head.predict(model.cache.fetch(e.words for e in examples))
    assert accuracy(predictions, examples) > 0.95
    for prediction in predictions:
        for first, end, _, confidence in prediction.entities:
            own = prediction.marginals[range(first, end), prediction.tags[first:end]]
            assert np.exp(prediction.log_probability) - 1e-4 <= confidence <= own.min() + 1e-4


def test_a_stiff_fit_stays_at_its_anchor(examples):
    features = [torch.randn(len(example.words), 8) for example in examples]
    anchor = Head(8, 4)
    torch.nn.init.normal_(anchor.weight)
    head = quick_fit(anchor, anchor, features, examples, iterations=5, stiffness=1e8)
    torch.testing.assert_close(head.weight, anchor.weight, atol=1e-3, rtol=0)


def test_an_earlier_answer_says_nothing_of_a_later_label(examples):
    emissions = torch.randn(len(examples[0].words), 21, requires_grad=True)
    Targets(examples[:1], 21).loss(Head(8, 5).crf, emissions).backward()
    assert emissions.grad[:, :17].any() and not emissions.grad[:, 17:].any()


def test_a_retrain_changes_the_encoder_and_learns(encoder, examples):
    alone = [[example.words] for example in examples]
    before = encoder.features(alone)[0]
    tagger = retrained(encoder, examples)
    assert not torch.allclose(encoder.features(alone)[0], before, atol=1e-3)
    outside = np.concatenate([example.allowed[:, scheme.OUTSIDE] for example in examples]).mean()
    assert accuracy(tagger.predict(alone), examples) > outside + 0.04


def test_a_batch_that_does_not_fit_is_split(tiny_bert, examples, monkeypatch):
    loss, sizes = training._loss, []

    def limited(encoder, head, batch):
        if len(batch) > 3:
            raise torch.OutOfMemoryError
        sizes.append(len(batch))
        return loss(encoder, head, batch)

    monkeypatch.setattr(training, "_loss", limited)
    encoder, recipe = load_encoder(tiny_bert), training.Recipe(1, 1000, 1e-4, 1e-3)
    list(training.train(encoder, Head(encoder.width, 4), [[e] for e in examples], recipe=recipe))
    assert encoder.limit.positions < 256 and sum(sizes) >= len(examples)


def test_swapping_keeps_labels_and_surroundings(examples):
    def parts(example):
        tags = example.allowed.argmax(axis=1).tolist()
        outside = [word for word, tag in zip(example.words, tags, strict=True) if not tag]
        return outside, [(label, *example.words[a:b]) for a, b, label in scheme.entities(tags)]

    swapper = Swapper(examples, 1.0, random.Random(0))
    before, after = list(map(parts, examples)), [parts(swapper.vary(e)) for e in examples]
    known = {mention for _, mentions in before for mention in mentions}
    assert before != after
    for (outside, old), (still_outside, new) in zip(before, after, strict=True):
        assert outside == still_outside and known.issuperset(new)
        assert [mention[0] for mention in old] == [mention[0] for mention in new]
    unsure = examples[0]._replace(allowed=np.ones_like(examples[0].allowed))
    assert swapper.vary(unsure) is unsure


def test_a_long_example_is_cut_outside_its_entities():
    tags = [*[0] * 390, *scheme.entity_tags(0, 30), *[0] * 500]
    parts = list(training._parts(Example(["a"] * 920, np.eye(5, dtype=bool)[tags])))
    assert [len(part.words) for part in parts] == [421, 401, 98]


def test_the_cache_is_bounded_and_stops_at_its_deadline(tiny_bert):
    cache = FeatureCache(load_encoder(tiny_bert), most_tokens=100)
    found = cache.fetch([[str(n)] * 10 for n in range(300)], seconds=0)
    assert found[0] is not None and found[-1] is None and cache.tokens == 100


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in tool is a shell script")
@pytest.mark.parametrize(("card", "build"), [("590.1, 8.9", "cu130"), ("590.1, 6.1", "cu126")])
def test_an_unused_card_gets_the_command_that_fixes_it(tmp_path, monkeypatch, card, build):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho 'NVIDIA Card, {card}'")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(devices, "best_device", lambda: torch.device("cpu"))
    assert f"+{build} --index-url" in devices.unused_gpu_advice()


@needs_gpu
def test_the_gpu_trains_and_agrees_with_the_cpu(encoder, examples):
    alone = [[example.words] for example in examples]
    tagger = retrained(encoder.cuda(), examples)
    on_gpu = tagger.predict(alone)
    assert accuracy(on_gpu, examples) > 0.8
    tagger.encoder.cpu(), tagger.head.cpu()
    for there, here in zip(on_gpu, tagger.predict(alone), strict=True):
        np.testing.assert_allclose(there.marginals, here.marginals, atol=0.05)


@needs_gpu
def test_the_gpu_fits_quickly_and_selects(encoder, examples):
    model = learner.Learner(encoder.cuda())
    for _ in range(3):
        model.fit(examples, 4, [], 60)
    features = model.cache.fetch(example.words for example in examples)
    predictions = model.head.predict(features)
    assert accuracy(predictions, examples) > 0.95
    window = Window()
    window.words = {id: example.words for id, example in enumerate(examples)}
    assert len(window.rank(model, STRATEGIES["default"], 5, {}).readings) == 5
