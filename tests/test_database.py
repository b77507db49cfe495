import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import delete, update
from sqlalchemy.exc import IntegrityError

from annotator.errors import UserError
from annotator.project import DATABASE_FILE, Project
from db import database
from db.schema import Answer, Base, Job
from tests.conftest import add


def test_migrations_build_the_declared_schema(project):
    assert ScriptDirectory(str(database.MIGRATIONS)).get_current_head() == database.REVISION
    with project.db.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_commits_are_synced_to_disk(project):
    with project.db.write() as session:
        assert session.connection().exec_driver_sql("PRAGMA synchronous").scalar() == 2


@pytest.mark.parametrize("change", [update(Answer).values(spans=[]), delete(Answer)])
def test_answers_are_append_only(project, gold, change):
    add(project, gold[:3])
    with pytest.raises(IntegrityError, match="append-only"), project.db.write() as session:
        session.execute(change)


def test_two_jobs_cannot_be_queued(project):
    with pytest.raises(IntegrityError), project.db.write() as session:
        session.add_all(Job(trigger="button", sentences=1, last_answer_id=1) for _ in range(2))


def test_a_newer_project_is_refused(project):
    with closing(sqlite3.connect(project.folder / DATABASE_FILE)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(UserError, match="newer"):
        Project(project.folder)


def test_a_file_that_is_no_database_is_refused(tmp_path):
    (tmp_path / DATABASE_FILE).write_bytes(b"not SQLite at all" * 100)
    with pytest.raises(UserError, match="cannot be opened"):
        Project(tmp_path)
