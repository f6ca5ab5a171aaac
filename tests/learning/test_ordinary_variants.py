"""A table with dates, money and identifiers gives the clean file's model, however people save it."""

import numpy as np
import pandas as pd
import pytest

import bayesmagic as bm

RNG = np.random.default_rng(3)
RETURNED = RNG.integers(0, 2, 120)
CLEAN = pd.DataFrame(
    {
        "order_id": np.arange(1001, 1121),
        "day": pd.Timestamp("2024-01-01")
        + pd.to_timedelta(RNG.integers(0, 200, 120) + 90 * RETURNED, unit="D"),
        "zip": RNG.choice([2134 + 997 * i for i in range(14)], 120),
        "amount": np.round(RNG.normal(600 + 900 * RETURNED, 900), 2),
        "discount": np.round(RNG.normal(10 + RETURNED, 3), 1),
        "returned": np.where(RETURNED, "yes", "no"),
    }
)


def changed(**forms):
    return CLEAN.assign(**{name: CLEAN[name].map(form) for name, form in forms.items()})


def in_euros(amount):
    return f"{amount:,.2f} €".translate(str.maketrans(",.", ".,"))


VARIANTS = {
    "shuffled": (CLEAN.sample(frac=1, random_state=0), {}),
    "with pandas' index": (CLEAN, {"index": True}),
    "American": (
        changed(
            order_id="ORD-{}".format,
            day="{:%m/%d/%Y}".format,
            zip="{:05}".format,
            amount=lambda x: f"${x:,.2f}" if x > 0 else f"(${-x:,.2f})",
            discount="{}%".format,
        ),
        {},
    ),
    "German": (changed(day="{:%d.%m.%Y}".format, amount=in_euros), {"sep": ";", "decimal": ","}),
    "British": (
        changed(order_id="#{}".format, day="{:%a %d %B %Y}".format, amount="£{:,.2f}".format),
        {"sep": "\t"},
    ),
    "from a database": (changed(order_id="{:08}".format, day="{:%Y-%m-%dT00:00:00Z}".format), {}),
}


@pytest.mark.parametrize("cell", ["", "date day as month, weekday"])
@pytest.mark.parametrize("variant", [*VARIANTS, "workbook"])
def test_the_clean_file_s_model(variant, cell, tmp_path):
    path = tmp_path / ("orders.csv" if variant in VARIANTS else "orders.xlsx")
    if variant in VARIANTS:
        rows, options = VARIANTS[variant]
        rows.to_csv(path, **{"index": False, **options})
    else:
        CLEAN.to_excel(path, index=False)
    model = bm.naivebayes(f"data path\n{cell}", path=path)
    clean = bm.naivebayes(f"data rows\n{cell}\ncategorical zip", rows=CLEAN.drop(columns="order_id"))
    assert model.variables == clean.variables
    expected = clean.predict_proba(CLEAN)
    pd.testing.assert_frame_equal(model.predict_proba(CLEAN), expected)
    assert sorted(model.predict_proba(path)["yes"]) == pytest.approx(sorted(expected["yes"]))
