import importlib.util

import pytest
from lab import Lab, chromium


@pytest.fixture(scope="package")
def lab(need):
    need(chromium(), "Chromium")
    need(importlib.util.find_spec("playwright"), "Playwright")
    with Lab() as running:
        yield running


@pytest.fixture(scope="package")
def shared_book(lab):
    book = lab.open()
    yield book
    book.close()


@pytest.fixture
def book(shared_book):
    """One notebook serves most tests, since opening one takes longer than any of them."""
    size = shared_book.page.viewport_size
    yield shared_book
    shared_book.clear()
    shared_book.page.set_viewport_size(size)
    errors, shared_book.script_errors[:] = list(shared_book.script_errors), []
    assert [error for error in errors if "blob:" in error] == []  # a widget's module is a blob
