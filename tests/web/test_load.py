from concurrent.futures import ThreadPoolExecutor

from annotator.learning.worker import Worker
from annotator.project import Project
from annotator.work import encoders, retrains
from annotator.work.status import status
from benchmarks import load, pools
from benchmarks.driving import wait_for
from db import training


def retrain(folder):
    """With connections of its own, as a worker's process has."""
    with Project(folder) as project:

        def is_over():
            with project.db.read() as session:
                return training.last_job(session, *training.ACTIVE) is None

        retrains.request(project, "button")
        Worker(project).run(until=is_over)


def test_a_team_works_through_an_import_and_a_retrain(desk, gold, tiny_bert, tmp_path):
    pool, folder = pools.Pool(gold), tmp_path / "project"
    pools.build(folder, pool, 1000, answered=10, people=4)
    file = pool.write(tmp_path / "more.jsonl", range(1000, 3000))
    with Project(folder) as project, ThreadPoolExecutor() as threads:
        desk.project = project
        encoders.choose_encoder(project, str(tiny_bert))
        team = [load.Annotator(desk.url, project, name, pool) for name in pools.team(4)]
        with load.importing(project, file) as importer, load.working(team, pace=0.5):
            threads.submit(retrain, folder).result()
            assert importer.wait() == 0
            wait_for(lambda: all(len(person.answered) > 3 for person in team))
        load.check(project, team)
        assert status(project)["sentences"] == 3000
        assert status(project)["retrain"]["state"] in ("done", "rejected")
