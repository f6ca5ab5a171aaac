"""Real files from other programs."""

import gzip
import json

import numpy as np
import pytest

from bayesmagic.errors import FormatError
from bayesmagic.formats import read_model
from bayesmagic.inference import Engine
from bayesmagic.model.evidence import Evidence

REFUSED = {
    "continuous_hugin.net": "continuous",
    "alarm_lisp_not_hugin.net": "Hugin",
    "continuous_equation.xdsl": "equation",
    "carpo_dxpress.bif": "noisy-MAX",
    "pedigree1_merlin.uai": "sum to 1",
}


def test_known_marginals(corpus):
    entries = json.loads((corpus / "expected.json").read_text())
    assert len(entries) >= 38
    for path, entry in entries.items():
        model = read_model(corpus / path)
        observed = {model.index(name): state for name, state in entry.get("evidence", {}).items()}
        evidence = Evidence(observed={v: model.variables[v].find(state) for v, state in observed.items()})
        beliefs = Engine(model).marginals(evidence)
        for name, expected in entry["marginals"].items():
            v = model.names.index(name)
            found = dict(zip(model.variables[v].states, beliefs[v], strict=True))
            assert found == pytest.approx(expected, abs=entry["tol"]), (path, name)


@pytest.mark.parametrize("name", ["munin1", "water", "pigs"])
def test_tables_equal_pyagrums(corpus, tmp_path, name):
    gum = pytest.importorskip("pyagrum")
    packed, plain = corpus / "bnlearn" / f"{name}.bif.gz", tmp_path / "a.bif"
    plain.write_bytes(gzip.decompress(packed.read_bytes()))
    ours, theirs = read_model(packed), gum.loadBN(str(plain))
    assert set(ours.names) == theirs.names()
    for v, table in enumerate(ours.cpds):
        axes = [ours.names[u] for u in (v, *reversed(ours.parents[v]))]
        np.testing.assert_allclose(table.values, theirs.cpt(axes[0]).reorganize(axes).toarray(), atol=1e-6)


def test_every_file_loads_or_is_refused_by_name(corpus):
    refused = {}
    for path in [*corpus.glob("networks/*/*"), *corpus.glob("bnlearn/*")]:
        if path.suffix not in (".evid", ".MAR"):
            try:
                read_model(path)
            except FormatError as error:
                assert str(error).startswith(f"{path}, line ")
                refused[path.name] = error.message
    assert refused.keys() == REFUSED.keys()
    assert [name for name, cause in REFUSED.items() if cause not in refused[name]] == []
