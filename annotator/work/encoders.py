"""Which encoder a project uses, and where it is downloaded from."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from sqlalchemy import delete
from sqlalchemy.orm import Session

from annotator.errors import UserError
from annotator.home import Preferences, expanded
from annotator.project import Project
from db import corpus, head_start, schema
from db.schema.learning import LabelMatch

BILSTM = "bilstm"
DEFAULTS = {"en": "FacebookAI/roberta-base", "zh": "google-bert/bert-base-chinese"}
MULTILINGUAL = "FacebookAI/xlm-roberta-base"
LANGUAGE_NAMES = {"english": "en", "chinese": "zh", "中文": "zh"}


class Origin(NamedTuple):
    """What a model started from. `matches` maps a starter's labels to ids of the project's."""

    encoder: str
    matches: dict[str, int] | None

    @classmethod
    def of(cls, version: schema.ModelVersion) -> "Origin":
        return cls(version.encoder, version.matches)


def chosen_origin(session: Session) -> Origin | None:
    name = encoder_of(corpus.settings(session))
    return Origin(name, head_start.label_matches(session) or None) if name else None


def encoder_of(settings: schema.Settings) -> str | None:
    """None until there is text to tell the language from."""
    if settings.encoder or settings.language is None:
        return settings.encoder
    return default_for(settings.language)


def default_for(language: str) -> str:
    return DEFAULTS.get(language, MULTILINGUAL)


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
        use_encoder(session, name)


def use_encoder(session: Session, name: str | None) -> None:
    settings = corpus.settings(session)
    if name != settings.encoder:
        session.execute(delete(LabelMatch))
    settings.encoder = name
    settings.encoder_revision += 1


@contextmanager
def downloading(name: str) -> Iterator[dict[str, Any]]:
    """The options for a call to the hub, whose failure is explained."""
    from huggingface_hub import errors

    mirror = Preferences.load().hub_mirror
    try:
        # A mirror is someone else's server, so it is never sent the user's hub token.
        yield {"endpoint": mirror, "token": False if mirror else None}
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise UserError(
            f"The hub has no public model called {name}. Check the spelling, or give a folder."
        ) from error
    except Exception as error:  # the HTTP client's own kinds pass through the hub's
        raise UserError(
            f"{name} could not be downloaded. Check the connection, set a hub mirror, or choose "
            f"bilstm, which needs no download. The cause: {first_line(error)}"
        ) from error


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__


def set_mirror(given: str) -> None:
    """The hub to download from, for every project. Blank means huggingface.co."""
    url = given.strip().rstrip("/")
    if url and not url.startswith(("https://", "http://")):
        raise UserError(f"A mirror's address starts with https://, and {url!r} does not.")
    preferences = Preferences.load()
    preferences.hub_mirror = url or None
    preferences.save()
