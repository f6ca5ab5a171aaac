import pytest

from bayesmagic.data.readers import csv, files, open_source


@pytest.fixture
def rows_of():
    """A source's names, then its rows, from its frame or its chunks."""
    return lambda source: [list(source.names), *(list(row) for part in source.parts() for row in part.rows())]


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """`saved(text or bytes)` writes a file in an empty working folder and opens it."""
    monkeypatch.chdir(tmp_path)

    def save(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return open_source(name, **options)

    return save


@pytest.fixture
def small_blocks(monkeypatch):
    """A file of over 1,000 bytes is read in chunks."""
    monkeypatch.setattr(csv, "BLOCK", 700)
    monkeypatch.setattr(csv, "LONGEST_ROW", 300)
    monkeypatch.setattr(csv, "TAIL_LINES", 8)
    monkeypatch.setattr(files, "HELD_BYTES", 1000)
