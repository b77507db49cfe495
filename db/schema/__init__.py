"""The tables. Times are Unix seconds; a stored span is [start, end, label id]."""

from db.schema import teamwork
from db.schema.answers import Answer, Lease
from db.schema.base import Base
from db.schema.counts import Count
from db.schema.learning import Job, ModelVersion, Suggestion, Worker
from db.schema.people import LOCAL_USER, User
from db.schema.project import Label, Settings
from db.schema.text import Document, Import, Occurrence, Prediction, Sentence

__all__ = [
    "LOCAL_USER",
    "Answer",
    "Base",
    "Count",
    "Document",
    "Import",
    "Job",
    "Label",
    "Lease",
    "ModelVersion",
    "Occurrence",
    "Prediction",
    "Sentence",
    "Settings",
    "Suggestion",
    "User",
    "Worker",
    "teamwork",
]
