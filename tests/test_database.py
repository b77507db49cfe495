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
from annotator.work import backups, exporting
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


@pytest.mark.parametrize(
    ("content", "cause"), [(b"not SQLite at all" * 100, "is damaged"), (b"", "no Spanloop project")]
)
def test_a_file_that_is_no_project_is_refused_untouched(tmp_path, content, cause):
    (tmp_path / DATABASE_FILE).write_bytes(content)
    with pytest.raises((UserError, OSError), match=cause):
        Project(tmp_path)
    assert {path.read_bytes() for path in tmp_path.iterdir()} == {content}


def test_damage_further_in_is_named_and_is_not_backed_up(project, gold, tmp_path):
    add(project, gold)
    backup = backups.back_up(project)
    project.db.close()
    path = project.folder / DATABASE_FILE
    with closing(sqlite3.connect(path)) as connection:
        [(page,)] = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'answers'")
        [(size,)] = connection.execute("PRAGMA page_size")
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))
    with pytest.raises((UserError, OSError), match=r"project\.sqlite is damaged .* restore"):
        exporting.export(project, tmp_path / "out.jsonl")
    with pytest.raises(OSError, match=r"project\.sqlite is damaged"):
        backups.back_up_if_due(project)
    assert list(backup.parent.iterdir()) == [backup]
    project.db.close()
    backups.restore(project.folder, backup)
    assert exporting.export(project, tmp_path / "out.jsonl").sentences == len(gold)
