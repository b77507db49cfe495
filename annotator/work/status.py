"""Where a project stands."""

from typing import Any, get_args

from annotator.project import Project
from annotator.text.values import Status
from annotator.work.encoders import encoder_of
from db import corpus, training


def status(project: Project) -> dict[str, Any]:
    """Sentences are counted as exports count them: once for each place where they occur."""
    with project.db.read() as session:
        settings = corpus.settings(session)
        counts = corpus.occurrence_counts(session)
        version = training.current_version(session)
        job = training.last_job(session)
        return {
            "name": settings.name,
            "language": settings.language,
            "labels": list(corpus.label_names(session).values()),
            "sentences": sum(counts.values()),
            **{key: counts.get(key, 0) for key in get_args(Status)},
            "distinct": corpus.sentence_counts(session).total(),
            "control": corpus.labelled(session, corpus.CONTROL).sentences,
            "encoder": encoder_of(settings),
            "model_version": version and version.id,
            "control_scores": version and version.scores,
            "retrain": job and {"state": job.state, "progress": job.progress, "error": job.error},
        }
