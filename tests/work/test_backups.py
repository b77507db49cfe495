import os
import sqlite3
import sys
import threading
import time
from contextlib import closing

import pytest

from annotator.errors import UserError
from annotator.project import DATABASE_FILE, Project
from annotator.work import backups
from annotator.work.status import status
from benchmarks.driving import wait_for
from db import copies
from tests.conftest import add, answer


def finished(folder):
    with Project(folder) as project:
        return status(project)["finished"]


def test_a_backup_made_during_writes_restores_whole(project, gold, tmp_path):
    add(project, gold[:100], "text")
    answer(project, 1)
    writer = threading.Thread(target=lambda: [answer(project, id) for id in range(2, 101)])
    writer.start()
    backup = backups.back_up(project)
    writer.join()
    assert backups.restore(tmp_path / "new", backup) is None
    with closing(sqlite3.connect(tmp_path / "new" / DATABASE_FILE)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        [(answers,)] = connection.execute("SELECT count(*) FROM answers")
    assert 1 <= answers == finished(tmp_path / "new")


def test_restoring_keeps_what_it_replaces_and_mends_a_damaged_project(project, gold):
    add(project, gold[:5])
    backup = backups.back_up(project)
    add(project, gold[5:9])
    project.db.close()
    replaced = backups.restore(project.folder, backup)
    assert finished(project.folder) == 5
    (project.folder / DATABASE_FILE).write_bytes(b"damaged" * 1000)
    backups.restore(project.folder, replaced)
    assert finished(project.folder) == 9


def test_a_restore_that_cannot_work_changes_nothing(project, gold, tmp_path):
    add(project, gold[:5])
    (tmp_path / "junk").write_bytes(b"not SQLite at all" * 100)
    with closing(sqlite3.connect(tmp_path / "other")) as connection:
        connection.execute("CREATE TABLE recipes (name)")
    for name in ("junk", "other", "missing"):
        with pytest.raises(UserError, match=name):
            backups.restore(project.folder, tmp_path / name)
    with project.lock("server"), pytest.raises(UserError, match="Quit Spanloop"):
        backups.restore(project.folder, backups.back_up(project))
    assert status(project)["finished"] == 5


def test_one_backup_is_made_a_day_and_the_oldest_go(project):
    folder = backups.back_up(project).parent
    for day in range(1, 7):
        (old := folder / f"2020-01-0{day}-120000-daily.sqlite").touch()
        os.utime(old, (0, time.time() - 2 * backups.DAY))
    backups.back_up_if_due(project)
    backups.back_up_if_due(project)
    names = sorted(path.name for path in folder.iterdir())
    assert len(names) == 6 and names[0].startswith("2020-01-03")


def test_the_daily_backup_is_made_unasked(project, gold, monkeypatch, tmp_path):
    monkeypatch.setattr(backups, "CHECK_SECONDS", 0.01)
    add(project, gold[:5])
    with backups.daily(project):
        [backup] = wait_for(lambda: list(project.folder.glob("backups/*-daily.sqlite")))
    backups.restore(tmp_path / "new", backup)
    assert finished(tmp_path / "new") == 5


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere every name is Unicode")
def test_a_backup_goes_to_a_folder_named_in_another_encoding(project, tmp_path):
    (folder := tmp_path / os.fsdecode("café".encode("latin-1"))).mkdir()
    copies.copy(project.folder / DATABASE_FILE, folder / "copy.sqlite")
    assert (folder / "copy.sqlite").read_bytes().startswith(b"SQLite")
