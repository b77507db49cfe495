"""Which encoder a project uses."""

from annotator.errors import UserError
from annotator.home import Preferences, expanded
from annotator.project import Project
from db import corpus, schema

BILSTM = "bilstm"
DEFAULTS = {"en": "FacebookAI/roberta-base", "zh": "google-bert/bert-base-chinese"}
MULTILINGUAL = "FacebookAI/xlm-roberta-base"
LANGUAGE_NAMES = {"english": "en", "chinese": "zh", "中文": "zh"}


def encoder_of(settings: schema.Settings) -> str | None:
    """None until there is text to tell the language from."""
    if settings.encoder or settings.language is None:
        return settings.encoder
    return DEFAULTS.get(settings.language, MULTILINGUAL)


def language_code(given: str) -> str:
    """zh for Chinese, zh-CN or zh_Hans alike."""
    name = given.strip().lower()
    return LANGUAGE_NAMES.get(name) or name.replace("_", "-").partition("-")[0]


def encoder_name(given: str) -> str:
    """A folder by its full path, since the worker may start anywhere; else the name as given."""
    name = given.strip()
    if name.lower() == BILSTM:
        return BILSTM
    path = expanded(name)
    if (path / "config.json").is_file():
        return str(path.resolve())
    if path.is_absolute() or name.startswith(".") or name.count("/") > 1 or "\\" in name:
        raise UserError(f"{name} is not a model's folder: there is no config.json in it.")
    return name


def choose_encoder(project: Project, given: str) -> None:
    """Blank means the language's default. Choosing the same one tries it again."""
    name = encoder_name(given) if given.strip() else None
    with project.db.write() as session:
        settings = corpus.settings(session)
        settings.encoder = name
        settings.encoder_revision += 1


def set_mirror(given: str) -> None:
    """The hub to download from, for every project. Blank means huggingface.co."""
    url = given.strip().rstrip("/")
    if url and not url.startswith(("https://", "http://")):
        raise UserError(f"A mirror's address starts with https://, and {url!r} does not.")
    preferences = Preferences.load()
    preferences.hub_mirror = url or None
    preferences.save()
