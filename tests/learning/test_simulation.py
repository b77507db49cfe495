import random

import pytest

from annotator import demo
from annotator.learning import hub
from annotator.learning.simulation import Simulation
from annotator.text.tokens import tokens_of
from annotator.text.values import Document
from models.cache import FeatureCache


def documents(sentences):
    return [Document(sentence.text, (sentence,)) for sentence in sentences]


@pytest.fixture(scope="module")
def cache(small_encoder):
    return FeatureCache(hub.fresh_encoder(small_encoder))


@pytest.fixture(scope="module")
def asked(small_encoder, cache, gold):
    def asked(pool, budget, strategy="default"):
        files = documents(pool), documents(gold[-20:])
        simulation = Simulation(*files, small_encoder, strategy=strategy, cache=cache)
        curve = list(simulation.run(budget, quick=True))
        return [simulation.pool[id] for id in simulation.answered], curve

    return asked


def test_a_simulation_counts_the_effort_and_learns(asked, gold):
    read, curve = asked(gold[:200], 800)
    last = curve[-1]
    assert 780 < last.tokens == sum(len(tokens_of(sentence)) for sentence in read) <= 800
    assert last.sentences == len(read) and last.f1 > max(0.5, curve[0].f1)
    assert 0 < last.corrections < sum(len(sentence.spans) for sentence in read)
    assert asked(gold[:200], 800)[0] == read


def test_a_simulation_retrains_on_the_apps_schedule_and_stops_with_the_pool(tiny_bert, gold):
    curve = list(
        Simulation(documents(gold[:75] * 2), documents(gold[-5:]), str(tiny_bert)).run(9999)
    )
    first, second, last = (point.sentences for point in curve if point.retrained)
    assert 30 <= first < 33 and 2 * first <= second < 2 * first + 6 and last == 75


def test_junk_and_near_duplicates_do_not_flood_the_queue(asked, gold):
    chance = random.Random(0)

    def number():
        return str(chance.randrange(10_000))

    lines = [" ".join(number() for _ in range(6)) for _ in range(80)]
    lines += [f"https://example.org/{number()}/page-{number()}" for _ in range(80)]
    lines += ["".join(chance.choices("abcdefgh", k=6)).title() for _ in range(80)]
    lines += [
        f"[Zorvath Quillon|PER] of [Xanthe Dyne|ORG] filed form {number()}." for _ in range(160)
    ]
    read, _ = asked([*gold[:200], *map(demo.gold, lines)], 900)
    # They are two thirds of the pool.
    assert sum(sentence not in gold for sentence in read) < len(read) / 5


def test_a_rare_label_gets_found(asked, gold):
    lines = [
        "She was given [ibuprofen|DRUG] for the pain.",
        "The clinic has run out of [amoxicillin|DRUG] again.",
        "Doctors now prefer [metformin|DRUG] in such cases.",
        "He takes [warfarin|DRUG] every morning before work.",
        "A second dose of [naloxone|DRUG] was needed.",
        "Supplies of [insulin|DRUG] reached the island at last.",
    ]
    read, _ = asked([*gold[:240], *map(demo.gold, lines)], 1900)
    # In half of the pool, chance would find three.
    assert len(read) < 130
    assert sum(span.label == "DRUG" for sentence in read for span in sentence.spans) >= 5
