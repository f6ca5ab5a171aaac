import numpy as np
import pyarrow as pa
import pytest

from bayesmagic.common.names import as_number
from bayesmagic.data.number_texts import read_numbers
from bayesmagic.data.schema import MissingValues

NUMBERS = [str(i / 8) for i in range(600)]


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
def test_numbers_and_gaps_in_any_layout(kind):
    texts = ["", "-1e3", None, *NUMBERS, "?", ".5", "NaN", ""]
    cells = pa.chunked_array([pa.array(["x", *texts[:99]], kind)[1:], [], pa.array(texts[99:], kind)], kind)
    numbers, gaps = read_numbers(cells, MissingValues())
    np.testing.assert_array_equal(numbers, np.array([as_number(text or "") for text in texts], float))
    assert gaps == {"?", "NaN"}


@pytest.mark.parametrize(
    "odd", ["inf", "1e999", "0x10", "1_000", "1,5", "1d5", "--1", "nan(1", "Na", "٣", "9007199254740993"]
)
def test_any_other_cell_leaves_the_column_to_be_read_by_its_values(odd):
    assert read_numbers(pa.array([*NUMBERS, odd]), MissingValues()) is None
