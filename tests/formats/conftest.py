import pytest

from annotator import formats


@pytest.fixture
def report():
    return formats.Report()


@pytest.fixture
def load(tmp_path, report):
    """Saves text or bytes under a name, and reads the file's documents into `report`."""

    def load(content, name="input", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(formats.read_together([path], formats.Options(**options), report))

    return load


def sentences_of(documents):
    return [sentence for document in documents for sentence in document.sentences]


def entities_of(documents, kind="spans"):
    return [
        (sentence.text[span.start : span.end], span.label)
        for sentence in sentences_of(documents)
        for span in getattr(sentence, kind) or ()
    ]
