import re
import signal
from contextlib import contextmanager, suppress

import numpy as np
import pandas as pd
import pytest

import bayesmagic as bm
from bayesmagic.common.progress import DATA_PASS, listening, progress
from bayesmagic.data.readers import files
from bayesmagic.notebook import progress_bar as bar


@pytest.fixture
def clock(monkeypatch):
    """It moves only when told to, and no thread draws."""
    now = [0.0]
    monkeypatch.setattr(bar, "monotonic", lambda: now[0])
    monkeypatch.setattr(bar.ProgressBar, "_start_ticker", lambda self: None)
    return now


def shares(kernel):
    found = (re.search(r'value="(.*?)"', shown.get("text/html", "")) for shown in kernel.shown)
    return [float(share[1]) for share in found if share]


def test_quick_work_shows_nothing(kernel, clock):
    with bar.showing_progress(kernel), progress("counting", 4) as advance:
        clock[0] += bar.PATIENCE / 2
        advance(4)
    assert kernel.shown == []


def test_inner_work_moves_the_outer_bar_which_is_cleared_even_by_stop(kernel, clock):
    with pytest.raises(bar.Stopped), bar.showing_progress(kernel), progress("<rows>", 4) as advance:
        advance(1)
        with progress("inner", 10) as inner:
            clock[0] += 2
            inner(5)
        raise KeyboardInterrupt
    first, middle, last = kernel.shown
    assert first == last == {}
    assert "&lt;rows&gt;" in middle["text/html"]
    assert "35% · 2 s" in middle["text/plain"]  # one step, and half of 0.8 of the next


def test_passes_over_the_data_share_one_bar(kernel, clock):
    with bar.showing_progress(kernel):
        for _ in range(2):
            with progress(DATA_PASS, 2) as advance:
                for _ in range(2):
                    clock[0] += 1
                    advance(1)
    assert shares(kernel) == [0.4, 0.8, 0.88, 0.96]
    assert kernel.shown.count({}) == 2


def test_an_engines_own_error_for_an_interrupt_is_a_stop_too(kernel):
    with pytest.raises(bar.Stopped), bar.showing_progress(kernel):
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        raise RuntimeError("Query interrupted")
    with pytest.raises(RuntimeError), bar.showing_progress(kernel):
        raise RuntimeError("anything else")


def tasks_of(work):
    """The label and total of each task, and all that it advanced by."""
    tasks = []

    @contextmanager
    def listener(label, total):
        amounts = []
        yield amounts.append
        tasks.append((label, total, amounts))

    with listening(listener):
        work()
    return tasks


@pytest.mark.parametrize("name", ["rows.csv", "rows.csv.gz", "rows.parquet"])
def test_a_pass_over_a_large_file_knows_about_how_many_rows_it_has(tmp_path, monkeypatch, name):
    monkeypatch.setattr(files, "HELD_BYTES", 0)
    monkeypatch.setattr(files, "_ENCODING_SAMPLE", 1 << 20)
    rng, path = np.random.default_rng(0), tmp_path / name
    rows = pd.DataFrame({"x": rng.random(100_000), "kind": rng.choice(["a", "b"], 100_000)})
    rows.to_parquet(path) if name.endswith("parquet") else rows.to_csv(path, index=False)
    tasks = tasks_of(lambda: bm.naivebayes("data path", path=path))
    totals = [total for label, total, amounts in tasks if label == DATA_PASS and sum(amounts) == len(rows)]
    assert totals[0] == pytest.approx(len(rows), rel=0.3)


def test_em_says_what_share_it_has_done():
    rows = pd.DataFrame(np.random.default_rng(0).choice(["a", "b"], (200, 3)), columns=["X", "Y", "Z"])
    tasks = tasks_of(lambda: bm.bayesnet("data rows\nhidden H\nH: u, v\nH -> X, Y, Z", rows=rows))
    [(total, amounts)] = [task[1:] for task in tasks if "EM" in task[0]]
    assert sum(amounts) == pytest.approx(total)
    assert min(amounts) >= 0 and len(amounts) > 3 * total
