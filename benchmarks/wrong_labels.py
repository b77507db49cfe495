"""How well the search for wrong labels ranks them, beside cleanlab on the same probabilities.

python -m benchmarks.wrong_labels LABELLED --corrected FILE [--beside TRAIN]
python -m benchmarks.wrong_labels LABELLED [--seed N]     with errors injected, for tuning
"""

import argparse
import random
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from cleanlab.token_classification.rank import get_label_quality_scores
from sklearn.metrics import average_precision_score

from annotator import formats
from annotator.learning import auditing
from annotator.learning.examples import example_of
from models import mistakes, scheme
from models.out_of_fold import Encode
from models.targets import Example

ERROR_RATE = 0.05
KINDS = {"label": 0.38, "edge": 0.22, "missed": 0.2, "spurious": 0.14, "split": 0.06}
Documents = list[list[Example]]


def read(path: Path, labels: Sequence[str]) -> Documents:
    return [[example_of(s, labels) for s in document.sentences] for document in formats.read(path)]


def with_errors(documents: Documents, labels: int, seed: int) -> Documents:
    """A third of the wrong and missed labels are repeated on that phrase throughout a document."""
    chance = random.Random(seed)
    entities = [[example.entities for example in document] for document in documents]
    places = [(d, s) for d, document in enumerate(documents) for s in range(len(document))]
    changed = set()
    while len(changed) < ERROR_RATE * len(places):
        d, s = chance.choice(places)
        words, own = documents[d][s].words, entities[d][s]
        free = [
            i for i, w in enumerate(words) if w.isalpha() and not any(a <= i < b for a, b, _ in own)
        ]
        [kind] = chance.choices(list(KINDS), list(KINDS.values()))
        if kind == "spurious":
            if capitals := [i for i in free if not words[i].islower()]:
                own.append((i := chance.choice(capitals), i + 1, chance.randrange(labels)))
        elif own:
            a, b, label = entity = chance.choice(own)
            if kind in ("edge", "split"):
                ways = [[(a, a + 1), (a + 1, b)]] * (b - a > 1)
                if kind == "edge":
                    ways = [[(a + 1, b)], [(a, b - 1)]] * (b - a > 1)
                    ways += [[(a - 1, b)]] * (a - 1 in free) + [[(a, b + 1)]] * (b in free)
                if ways:
                    own.remove(entity)
                    own += [(*extent, label) for extent in chance.choice(ways)]
            else:
                other = (label + chance.randrange(1, max(2, labels))) % labels
                for n in range(len(documents[d])) if chance.random() < 1 / 3 else [s]:
                    for first, end, old in list(entities[d][n]):
                        if (documents[d][n].words[first:end], old) == (words[a:b], label):
                            entities[d][n].remove((first, end, old))
                            entities[d][n] += [(first, end, other)] * (kind == "label")
        changed |= {
            (d, n) for n, e in enumerate(documents[d]) if sorted(entities[d][n]) != e.entities
        }
    return [
        [_tagged(example.words, found, labels) for example, found in zip(*pair, strict=True)]
        for pair in zip(documents, entities, strict=True)
    ]


def _tagged(words: Sequence[str], entities: list[tuple[int, int, int]], labels: int) -> Example:
    tags = [scheme.OUTSIDE] * len(words)
    for first, end, label in entities:
        tags[first:end] = scheme.entity_tags(label, end - first)
    return Example(words, np.eye(scheme.tag_count(labels), dtype=bool)[tags])


def measure(
    given: Documents, right: Documents, beside: Documents, labels: int, encode: Encode
) -> dict[str, float]:
    steps = mistakes.find([*given, *beside], labels, encode, marginals=True)
    try:
        while True:
            next(steps)
    except StopIteration as end:
        verdicts = end.value
    examples, truths = ([e for document in each for e in document] for each in (given, right))
    verdicts = verdicts[: len(examples)]
    wrong = np.array([e.entities != t.entities for e, t in zip(examples, truths, strict=True)])
    doubts = np.array([verdict.doubt for verdict in verdicts])
    listed = doubts >= auditing.LEAST_DOUBT
    found = np.flatnonzero(listed & wrong)
    figures = {
        "sentences": len(wrong),
        "wrong": wrong.sum(),
        "AUPRC": average_precision_score(wrong, doubts),
        "wrong among the first 100": wrong[np.argsort(-doubts)[:100]].sum(),
        "listed": listed.sum(),
        "wrong among the listed": len(found),
        "of those, fixed exactly": sum(verdicts[i].entities == truths[i].entities for i in found),
    }
    tags = np.arange(scheme.tag_count(labels))
    merged = (tags + 3) // 4
    inside = ~scheme.permitted(labels)[0]
    bio = np.where(tags > 0, 2 * merged - 1 + inside, 0)
    for name, classes in (("labels", merged), ("BIO tags", bio), ("BIOES tags", tags)):
        merge = np.eye(classes.max() + 1)[classes]
        quality, _ = get_label_quality_scores(
            [classes[example.allowed.argmax(1)].tolist() for example in examples],
            [(verdict.marginals.numpy() @ merge).clip(0, 1) for verdict in verdicts],
        )
        figures[f"cleanlab's AUPRC, over {name}"] = average_precision_score(wrong, -quality)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", type=Path)
    parser.add_argument("--corrected", type=Path, help="the same sentences with the right labels")
    parser.add_argument("--beside", type=Path, help="more labelled sentences of the project")
    parser.add_argument("--model", default="FacebookAI/roberta-base")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    sentences = (s for document in formats.read(options.labelled) for s in document.sentences)
    labels = sorted({span.label for sentence in sentences for span in sentence.spans})
    given = read(options.labelled, labels)
    if options.corrected:
        right = read(options.corrected, labels)
    else:
        given, right = with_errors(given, len(labels), options.seed), given
    beside = read(options.beside, labels) if options.beside else []
    began = time.perf_counter()
    figures = measure(given, right, beside, len(labels), auditing.encoding(options.model))
    for name, value in (figures | {"seconds": time.perf_counter() - began}).items():
        print(f"{name:<36}{value:.3f}".removesuffix(".000"))


if __name__ == "__main__":
    main()
