import pytest

from annotator.learning.worker import Worker
from annotator.work import encoders, queue, retrains
from db.schema import LOCAL_USER
from tests.conftest import add


@pytest.fixture
def worker(project, gold, tiny_bert):
    encoders.choose_encoder(project, str(tiny_bert))
    retrains.set_automatic(project, False)
    add(project, gold[:40])
    add(project, gold[40:80], "text")
    return settle(Worker(project))


def settle(worker):
    for _ in range(5000):
        if not (worker.step() or worker.step()):
            return worker
    raise AssertionError("the worker never came to rest")


def take(project, count, **options):
    return queue.next_sentences(project, LOCAL_USER, count, **options)


def read(project, query):
    with project.db.read() as session:
        return query(session)
