from benchmarks import crashes


def test_killing_the_worker_and_the_server_loses_nothing(tmp_path):
    seen = crashes.run(tmp_path / "project", [("worker", "quick swap"), ("server", "import")])
    assert seen["server", "kills"] == seen["worker", "kills"] == 1
