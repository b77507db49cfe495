"""A model as a folder that works without Spanloop."""

import re
import shutil
from importlib import metadata
from pathlib import Path
from string import Template
from uuid import uuid4

from safetensors import SafetensorError

import annotator
from annotator.errors import UserError
from annotator.learning import versions
from annotator.project import Project
from db import corpus

PACKAGE = "spanloop_model"
ROOT = Path(annotator.__file__).parent.parent
# What tagging imports, and no more.
SOURCES = (
    "annotator/__init__.py",
    "annotator/learning/__init__.py",
    "annotator/learning/tagging.py",
    "annotator/text/*.py",
    "models/crf/*.py",
    "models/encoders/*.py",
    "models/__init__.py",
    *(f"models/{name}.py" for name in ("batching", "devices", "head", "scheme", "tagger")),
)
NEEDS = ("torch", "numba", "safetensors", "regex", "sentencex")
ENTRY = f'''"""Loads the named-entity tagger in the folder above. See README.md there."""

from pathlib import Path

from {PACKAGE}.annotator.learning.tagging import TextTagger


def load() -> TextTagger:
    return TextTagger.load(Path(__file__).parent.parent)
'''
EXAMPLES = {"zh": "林晓梅在杭州的海岳集团担任总经理。"}
EXAMPLE = "Maria Okafor joined Northwind Labs in Lisbon."


def export_model(project: Project, target: Path) -> None:
    if target.is_file() or (target.exists() and any(target.iterdir())):
        raise UserError(f"{target} is in use. The model needs a new or empty folder.")
    loaded = versions.load_for_tagging(project)
    target = target.resolve()
    draft = target.with_name(f".{uuid4().hex}.part")
    try:
        loaded.tagger.save_head(draft)
        loaded.tagger.encoder.save(draft)
        _copy_sources(draft / PACKAGE)
        (draft / "README.md").write_text(_card(project, loaded, target.name), "utf-8")
        # safetensors writes files that only their owner can read, and this folder is for sharing.
        for weights in draft.glob("*.safetensors"):
            shutil.copymode(draft / "README.md", weights)
        if target.exists():
            target.rmdir()
        draft.rename(target)
    except (OSError, SafetensorError) as error:
        raise UserError(
            f"{target} cannot be written or read ({error}). Is the disk full?"
        ) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _copy_sources(package: Path) -> None:
    for source in (path for pattern in SOURCES for path in ROOT.glob(pattern)):
        copy = package / source.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        # Under one name of their own, they cannot clash with a user's `models`.
        code = source.read_text("utf-8")
        code = re.sub(r"(?m)^(\s*from )(?=(annotator|models)[. ])", rf"\1{PACKAGE}.", code)
        copy.write_text(code, "utf-8")
    (package / "__init__.py").write_text(ENTRY, "utf-8")


def _card(project: Project, loaded: versions.Loaded, folder: str) -> str:
    version, pretrained = loaded.version, loaded.tagger.encoder.pretrained
    with project.db.read() as session:
        language = corpus.settings(session).language or "other"
    scores = "No control sentences had been scored."
    if version.scores:
        low, high = (100 * end for end in version.scores["interval"])
        scores = (
            f"Strict seqeval F1 {100 * version.scores['f1']:.1f} (95% interval {low:.1f} to "
            f"{high:.1f}) on {version.scores['sentences']:,} sentences that it never trained on."
        )
    needs = [*NEEDS, *(["transformers"] if pretrained else [])]
    # A local encoder's full path is nobody else's business.
    encoder = Path(version.encoder).name if Path(version.encoder).is_absolute() else version.encoder
    template = Template(Path(__file__).with_name("model_card.md").read_text("utf-8"))
    return template.substitute(
        language=language if re.fullmatch("[a-z]{2,3}", language) else "multilingual",
        name=_plain(project.name),
        encoder=_plain(encoder) if pretrained else "a BiLSTM",
        labels=", ".join(map(_plain, dict.fromkeys(loaded.tagger.labels))),
        version=version.id,
        sentences=f"{version.sentences:,}",
        scores=scores,
        packages=" ".join(f"{name}=={metadata.version(name).split('+')[0]}" for name in needs),
        folder=repr(folder),
        example=repr(EXAMPLES.get(language, EXAMPLE)),
    )


def _plain(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|#&!])", r"\\\1", " ".join(text.split()))
