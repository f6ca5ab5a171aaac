import pytest

from bayesmagic.common.progress import listening, progress
from bayesmagic.notebook import progress_bar as bar


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(bar, "monotonic", lambda: now[0])
    return now


def test_quick_work_shows_nothing(kernel, clock):
    with listening(bar.ProgressBar(kernel)), progress("counting", 4) as advance:
        clock[0] += bar.PATIENCE / 2
        advance(4)
    assert kernel.shown == []


def test_long_work_shows_the_outer_bar_and_clears_it_even_on_failure(kernel, clock):
    with (
        pytest.raises(KeyboardInterrupt),
        listening(bar.ProgressBar(kernel)),
        progress("<rows>", 4) as advance,
    ):
        advance(1)
        with progress("inner", 10) as inner:
            clock[0] += 2
            inner(5)
        raise KeyboardInterrupt
    first, middle, last = kernel.shown
    assert first == last == {}
    assert "&lt;rows&gt;" in middle["text/html"]
    assert "25% · 2 s" in middle["text/plain"]
