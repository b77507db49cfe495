"""Starting from a model that already tags entities, under labels of its own."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from models import scheme
from models.head import Head
from models.quickfit import quick_fit
from models.tagger import SETTINGS_FILE, Habits, load_head
from models.targets import Example

# Other schemes' tags that stand for each of B, I, E and S, the closest first.
STAND_INS = ("BI", "IMB", "ELIB", "SUBI")


class Starter:
    """`matches` gives, for a label of the model in `folder`, the index of one of ours."""

    def __init__(self, folder: Path, matches: Mapping[str, int]) -> None:
        read = load_head if (folder / SETTINGS_FILE).is_file() else _token_classifier
        self.teacher, names, self.habits = read(folder)
        self.matches = {place: matches[name] for place, name in enumerate(names) if name in matches}

    def head(self, features: Sequence[Tensor], labels: int) -> Head:
        """A head for our labels that reads these sentences as the model does.

        Copying weights is not enough: what the model gave to a label that we lack would go to
        its next choice, not to O.
        """
        teacher = self.teacher.to(features[0].device).rescaled(torch.cat(list(features)))
        # It says nothing of our other labels, so they are left out of the fit.
        matched = sorted(set(self.matches.values()))
        places = {theirs: matched.index(ours) for theirs, ours in self.matches.items()}
        start = teacher.relabelled(
            {place: theirs for theirs, place in places.items()}, len(matched)
        )
        examples = []
        for prediction in teacher.predict(features):
            tags = [scheme.OUTSIDE] * len(prediction.tags)
            for first, end, label, _ in prediction.entities:
                if label in places:
                    tags[first:end] = scheme.entity_tags(places[label], end - first)
            examples.append(Example([""] * len(tags), np.eye(len(start.bias), dtype=bool)[tags]))
        fitted = quick_fit(start, start, features, examples, iterations=40)
        return fitted.relabelled({ours: place for place, ours in enumerate(matched)}, labels)


def _token_classifier(folder: Path) -> tuple[Head, list[str], Habits]:
    from transformers import AutoModelForTokenClassification

    model = AutoModelForTokenClassification.from_pretrained(
        folder, dtype=torch.float32, trust_remote_code=False, local_files_only=True
    )
    rows = {scheme.parse(tag): row for row, tag in model.config.id2label.items()}
    names = scheme.labels_in(model.config.id2label.values())
    order = [rows["O", ""]]
    for name in names:
        for options in STAND_INS:
            order.append(next(rows[p, name] for p in [*options, *"SUELM"] if (p, name) in rows))
    layer = model.classifier
    head = Head(2 * layer.in_features, len(names)).requires_grad_(False)
    # The second half of a word's features is the last layer, which is what this one read.
    head.weight[:, layer.in_features :] = layer.weight.detach()[order]
    head.bias.copy_(layer.bias.detach()[order])
    return head, names, Habits()
