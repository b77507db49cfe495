"""Starting from a model that already tags entities: choosing it, and matching its labels."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from sqlalchemy import delete

from annotator.errors import UserError
from annotator.project import Project, parse_labels
from annotator.work import encoders
from db import corpus
from db.schema.learning import LabelMatch
from models import scheme

SYNONYMS = (
    {"per", "pers", "person", "people", "name", "人名", "人物", "姓名"},
    {"org", "organisation", "organization", "company", "corporation", "机构", "组织", "机构名"},
    {"loc", "location", "gpe", "place", "地名", "地点"},
    {"misc", "miscellaneous", "其他"},
    {"date", "日期"},
)


def labels_of(model: str) -> list[str]:
    """The labels of an exported model, or of a Hugging Face token classifier."""
    name = encoders.encoder_name(model)
    exported = Path(name) / "tagger.json"
    try:
        if Path(name).is_absolute() and exported.is_file():
            return json.loads(exported.read_bytes())["labels"]
        config = json.loads(_config(name).read_bytes())
        tags = config.get("id2label", {}).values()
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(f"The settings of {model} are damaged: {error}") from None
    tagging = any("TokenClassification" in kind for kind in config.get("architectures") or ())
    if not tagging or "O" not in tags:
        raise UserError(f"{model} does not tag entities. Choose it as an encoder under Training.")
    return scheme.labels_in(tags)


def proposed(theirs: Sequence[str], ours: Sequence[str]) -> dict[str, str]:
    """Matches by name, whatever the case, or else by common synonyms."""
    by_name = {name.casefold(): name for name in ours}
    found = {}
    for name in theirs:
        alike = next((group for group in SYNONYMS if name.casefold() in group), set())
        options = [name.casefold(), *(key for key in by_name if key in alike)]
        if match := next(filter(None, map(by_name.get, options)), None):
            found[name] = match
    return found


def parse_matches(text: str) -> dict[str, str]:
    pairs = [entry.replace("＝", "=").partition("=") for entry in parse_labels(text)]
    if bad := next((theirs for theirs, sign, _ in pairs if not sign), None):
        raise UserError(f"Write each match as THEIRS=OURS. {bad!r} has no = sign.")
    return {theirs.strip(): ours.strip() for theirs, _, ours in pairs}


def format_matches(matches: Mapping[str, str]) -> str:
    return ", ".join(f"{theirs}={ours}" for theirs, ours in matches.items())


def start_from(project: Project, model: str, given: Mapping[str, str]) -> dict[str, str]:
    """Make this model the project's encoder and first suggester. Returns the matches in use.

    With none `given`, labels are matched by name.
    """
    theirs = labels_of(model)
    with project.db.write() as session:
        names = corpus.label_names(session)
        ours, ids = list(names.values()), names.ids()
        matches = dict(given) or proposed(theirs, ours)
        lists = f"The model has {', '.join(theirs)}; the project has {', '.join(ours) or 'none'}."
        if not matches:
            raise UserError(f"No labels match by name, so match them yourself. {lists}")
        for source, target in matches.items():
            if source not in theirs or target not in ours:
                raise UserError(f"{source}={target} is not a match. {lists}")
        encoders.use_encoder(session, encoders.encoder_name(model))
        session.execute(delete(LabelMatch))
        session.add_all(LabelMatch(name=name, label_id=ids[to]) for name, to in matches.items())
    return matches


def _config(name: str) -> Path:
    if Path(name).is_absolute():
        return Path(name) / "config.json"
    import huggingface_hub as hub

    with encoders.downloading(name) as options:
        return Path(hub.hf_hub_download(name, "config.json", **options))
