"""A limit on the size of files stands in for a full disk, which needs no privileges."""

import signal
from contextlib import contextmanager

import pytest

from annotator.errors import UserError
from annotator.learning import versions
from annotator.learning.packaging import export_model
from annotator.project import Project
from annotator.work import backups, exporting, retrains
from annotator.work.status import status
from db import training
from tests.conftest import add, answer
from tests.learning.conftest import read, settle, worker  # noqa: F401

resource = pytest.importorskip("resource")


@contextmanager
def full_disk(room=2000):
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_an_answer_is_refused_and_can_be_sent_again(project, gold):
    add(project, gold[:5], "text")
    with pytest.raises(OSError, match="disk full"), full_disk():
        answer(project, 1, key="once")
    assert status(project)["finished"] == 0
    answer(project, 1, key="once")
    assert status(project)["finished"] == 1


@pytest.mark.parametrize("room", [40_000, 120_000, 200_000])
def test_an_import_leaves_nothing_and_can_be_made_again(project, gold, room):
    add(project, gold[:5])
    before = status(project)
    project.db.close()  # empties the log, so that the room is the import's
    with pytest.raises(OSError, match=r"disk full|File too large"), full_disk(room):
        add(project, gold[5:])
    assert status(project) == before
    add(project, gold[5:])
    assert status(project)["finished"] == len(gold)


def test_exports_backups_and_new_projects_leave_no_part(project, gold, tmp_path):
    add(project, gold)
    (out := tmp_path / "out").mkdir()
    (out / "last.jsonl").write_text("the last export", "utf-8")
    before = files(out)
    with full_disk():
        with pytest.raises(UserError, match=r"last\.jsonl: cannot be written"):
            exporting.export(project, out / "last.jsonl")
        with pytest.raises(OSError, match=r"copy\.sqlite .* disk full"):
            backups.back_up(project, out / "copy.sqlite")
        with pytest.raises(OSError, match="disk full"):
            Project.create(out / "new")
    assert files(out) == before
    with Project.create(out / "new"):
        pass


def test_a_model_that_cannot_be_saved_leaves_the_last_in_use(worker, project, tmp_path):  # noqa: F811
    def save_to_a_full_disk(*arguments, **options):
        with full_disk():
            return write_files(*arguments, **options)

    write_files, before = versions.write_files, files(project.models)
    version = status(project)["model_version"]
    answer(project, 50)
    retrains.request(project, "button")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(versions, "write_files", save_to_a_full_disk)
        settle(worker)
    assert "Is the disk full?" in status(project)["retrain"]["error"]
    assert "Is the disk full?" in read(project, training.worker).error
    assert files(project.models) == before
    assert versions.load_current(project).version.id == version

    with pytest.raises(UserError, match="Is the disk full"), full_disk():
        export_model(project, tmp_path / "out" / "model")
    assert files(tmp_path / "out") == {}
    retrains.request(project, "button")
    settle(worker)
    assert status(project)["retrain"]["state"] == "done"
