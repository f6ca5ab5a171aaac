"""Random models, events and evidence, each with the cell text for it. Uses none of the product's writers."""

from fractions import Fraction

import numpy as np
from oracle import random_network

from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import And, Evidence, Is, Not, Or, StateWeights
from bayesmagic.model.network import JointDistribution


def _declarations(model):
    return [f"{variable.name}: {', '.join(variable.states)}" for variable in model.variables]


def network_cell(rng, count=5):
    """A random network with zeros, and its definitions."""
    network = random_network(rng, count)
    lines, tables = _declarations(network), {}
    for v, parents in enumerate(network.parents):
        parts = np.ceil(network.cpds[v].values * 40).astype(int)
        tables[v] = TabularCPD(parts / parts.sum(axis=-1, keepdims=True))
        rows = {
            ", ".join(f"s{s}" for s in row): ", ".join(f"{n}/{parts[row].sum()}" for n in parts[row])
            for row in np.ndindex(parts.shape[:-1])
        }
        if parents:
            lines.append(f"P(V{v} | {', '.join(f'V{p}' for p in parents)}):")
            lines += [f"    {label}: {row}" for label, row in rows.items()]
        else:
            lines.append(f"P(V{v}) = {rows['']}")
    return network.with_cpds(tables), "\n".join(lines)


def joint_cell(rng, count=4):
    """A random joint table with rows left out, and its definitions."""
    shape = random_network(rng, count)
    parts = rng.integers(1, 9, shape.sizes) * (rng.random(shape.sizes) < 0.6)
    parts.flat[0] += 1
    codes = np.array(np.nonzero(parts))
    lines = [*_declarations(shape), f"P({', '.join(shape.names)}):"]
    lines += [f"    {', '.join(f's{s}' for s in row)}: {parts[tuple(row)]}/{parts.sum()}" for row in codes.T]
    joint = JointDistribution(variables=shape.variables, codes=codes, weights=parts[parts > 0] / parts.sum())
    return joint, "\n".join(lines)


def discrete(model):
    return [v for v, size in enumerate(model.sizes) if size]


def pair(model, v, state, sign="="):
    return f'{model.names[v]} {sign} "{model.variables[v].states[state]}"'


def random_event(rng, model, depth=2):
    kind = rng.integers(6 if depth else 3)
    if kind == 3:
        part, text = random_event(rng, model, depth - 1)
        return Not(part), f"not ({text})"
    if kind > 3:
        parts, texts = zip(*(random_event(rng, model, depth - 1) for _ in range(2)), strict=True)
        return (And, Or)[kind - 4](parts), f"({(' and ', ' or ')[kind - 4].join(texts)})"
    v = int(rng.choice(discrete(model)))
    first, second = rng.permutation(model.sizes[v])[:2].tolist()
    if kind == 0:
        return Is(v, frozenset({first})), pair(model, v, first)
    if kind == 1:
        return Not(Is(v, frozenset({first}))), pair(model, v, first, "!=")
    states = model.variables[v].states
    return Is(v, frozenset({first, second})), f'{model.names[v]} in ("{states[first]}", "{states[second]}")'


def random_evidence(rng, model, spare=()):
    """Any mix of the kinds of evidence. Only an event may mention a variable in `spare`."""
    free = [int(v) for v in rng.permutation(discrete(model)) if v not in spare]
    parts, texts = {}, []
    kinds = [
        "observed",
        "events",
        "likelihoods",
        "jeffrey",
        *["do"] * (not isinstance(model, JointDistribution)),
    ]
    for kind in rng.permutation(kinds).tolist():
        if not free or rng.random() < 0.55:
            continue
        v = free.pop()
        state = int(rng.integers(model.sizes[v]))
        if kind in ("observed", "do"):
            parts[kind] = {v: state}
            texts.append(pair(model, v, state) if kind == "observed" else f"do({pair(model, v, state)})")
        elif kind == "events":
            event, text = random_event(rng, model)
            parts[kind] = (event,)
            texts.append(text)
        else:
            shares = rng.integers(0, 5, model.sizes[v]) + (np.arange(model.sizes[v]) == state)
            weights = StateWeights(v, tuple(Fraction(int(n), int(shares.sum())) for n in shares))
            parts[kind] = weights if kind == "jeffrey" else (weights,)
            row = zip(model.variables[v].states, weights.values, strict=True)
            texts.append(
                f"{'belief' if kind == 'jeffrey' else 'likelihood'}({model.names[v]}: "
                + ", ".join(f'"{s}" {w}' for s, w in row)
                + ")"
            )
    return Evidence(**parts), ", ".join(texts)


def bar(*texts):
    """` | a, b`, or nothing."""
    given = ", ".join(filter(None, texts))
    return f" | {given}" if given else ""
