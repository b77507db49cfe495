import pytest

from annotator import formats


@pytest.fixture
def load(tmp_path):
    """Saves text or bytes under a name, and reads the file's documents."""

    def load(content, name="input", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(formats.read(path, **options))

    return load
