import shutil
import sqlite3
from contextlib import closing

import pytest

from annotator.errors import UserError
from annotator.project import DATABASE_FILE, Project
from annotator.work import backups
from annotator.work.status import status
from annotator.work.terms import set_terms
from db import database
from tests.conftest import add

# It rebuilds a table that others refer to, as SQLite needs for most changes.
NEXT = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9000", "{present}"

def upgrade():
    with op.batch_alter_table("labels", recreate="always") as labels:
        labels.add_column(sa.Column("shortcut", sa.String))
    op.execute("{then}")
"""


@pytest.fixture
def folder(project, gold):
    add(project, gold[:5])
    set_terms(project, "LOC", ["Oslo"])
    project.db.close()
    return project.folder


@pytest.fixture
def update_spanloop(monkeypatch, tmp_path):
    def update(then="SELECT 1"):
        migrations = shutil.copytree(database.MIGRATIONS, tmp_path / "migrations")
        script = NEXT.format(present=database.REVISION, then=then)
        (migrations / "versions" / "9000_next.py").write_text(script, "utf-8")
        monkeypatch.setattr(database, "MIGRATIONS", migrations)
        monkeypatch.setattr(database, "REVISION", "9000")

    return update


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return sorted(connection.iterdump())


def test_a_migration_is_preceded_by_a_backup_that_restores(folder, update_spanloop, monkeypatch):
    before = dump(folder / DATABASE_FILE)
    update_spanloop()
    for _ in range(2):
        with Project(folder) as project, project.db.read() as session:
            assert status(project)["finished"] == 5
            assert session.connection().exec_driver_sql("PRAGMA foreign_keys").scalar()
    assert "shortcut" in str(dump(folder / DATABASE_FILE))
    [backup] = (folder / "backups").iterdir()
    assert dump(backup) == before

    backups.restore(folder, backup)
    assert "shortcut" in str(dump(folder / DATABASE_FILE))
    monkeypatch.undo()  # back to the earlier version
    backups.restore(folder, backup)
    assert dump(folder / DATABASE_FILE) == before


def test_a_migration_that_fails_changes_nothing(folder, update_spanloop):
    before = dump(folder / DATABASE_FILE)
    update_spanloop(then="DELETE FROM labels")
    with pytest.raises(RuntimeError, match="breaks references"):
        Project(folder)
    assert dump(folder / DATABASE_FILE) == before


@pytest.mark.parametrize("left", ["closed", "killed", "backed up"])
def test_a_newer_project_is_refused_untouched(folder, tmp_path, left):
    (newer := tmp_path / "newer").mkdir()
    with closing(sqlite3.connect(folder / DATABASE_FILE, isolation_level=None)) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
        if left == "killed":
            shutil.copytree(folder, newer, dirs_exist_ok=True)
        if left == "backed up":
            connection.execute("VACUUM INTO ?", [str(newer / DATABASE_FILE)])
    if left == "closed":
        shutil.copy(folder / DATABASE_FILE, newer)

    def contents():
        # The -shm file is only an index to the log, which any reader builds again.
        return {p.name: p.suffix == ".sqlite-shm" or p.read_bytes() for p in newer.glob("*.*")}

    before = contents()
    with pytest.raises(UserError, match="newer Spanloop"):
        Project(newer)
    with pytest.raises(UserError, match="newer Spanloop"):
        backups.restore(tmp_path / "restored", folder / DATABASE_FILE)
    assert contents() == before
