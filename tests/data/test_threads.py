import pandas as pd

import bayesmagic as bm
from bayesmagic.data import threads


def test_columns_counted_in_threads_give_the_same_model(people, monkeypatch):
    rows = pd.concat(
        [people.drop(columns=["kind", "note"]).add_suffix(str(i)) for i in range(4)] + [people.kind], axis=1
    )
    expected = bm.naivebayes("data rows", rows=rows).source
    monkeypatch.setattr(threads, "_MANY_CELLS", 1)
    assert bm.naivebayes("data rows", rows=rows).source == expected
