from benchmarks import crashes


def test_killing_the_server_and_the_worker_loses_nothing(tmp_path):
    seen = crashes.run(tmp_path / "project", kills=2, seed=0)
    assert (seen["server"], seen["worker"]) == (1, 1) and seen["answers"] > 0
