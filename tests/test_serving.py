import socket
import subprocess
import sys
import tempfile

import pytest

from annotator.errors import UserError
from annotator.web import scratch
from annotator.web.desk import ADDRESS_FILE
from annotator.web.server import serve
from benchmarks.driving import environment


def test_a_taken_port_is_named_and_leaves_the_project_free(project):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        with pytest.raises(UserError, match=f"Port {port} .* --port"):
            serve(project.folder, "127.0.0.1", port, None, browser=False)
    project.lock("server").acquire(timeout=0)


def test_a_second_launch_points_to_the_first(project, capsys):
    with socket.create_server(("127.0.0.1", 0)) as first, project.lock("server"):
        port = first.getsockname()[1]
        (project.folder / ADDRESS_FILE).write_text(f"http://127.0.0.1:{port}", "utf-8")
        serve(project.folder, "127.0.0.1", port, None, browser=False)
    assert f"already open at http://127.0.0.1:{port}" in capsys.readouterr().out


def test_a_killed_servers_files_go_and_a_running_ones_stay(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / f"{scratch.PREFIX}killed" / "downloads").mkdir(parents=True)
    with scratch.scratch_folder() as first, scratch.scratch_folder() as second:
        assert set(tmp_path.iterdir()) == {first, second}
    assert not any(tmp_path.iterdir())


def test_gradio_writes_no_stubs_on_the_way_up():
    script = (
        "import sys, annotator.web\n"
        "sys.addaudithook(lambda e, a: e == 'open' and str(a[0]).endswith('.pyi') and print(a))\n"
        "import gradio; print(gradio.Button.click.__name__)"
    )
    said = subprocess.check_output([sys.executable, "-c", script], env=environment(), text=True)
    assert said.split() == ["event_trigger"]
