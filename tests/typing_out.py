"""Random models, events and evidence, each with the cell text for it. Uses none of the product's writers."""

import numpy as np
from chance import random_event, random_evidence
from oracle import random_network

from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import And, Evidence, Is, Not, variables_in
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


def pair(model, v, state, sign="="):
    return f'{model.names[v]} {sign} "{model.variables[v].states[state]}"'


def typed_event(model, event):
    match event:
        case Is(v, states) if len(states) == 1:
            return pair(model, v, *states)
        case Is(v, states):
            quoted = [f'"{model.variables[v].states[s]}"' for s in states]
            return f"{model.names[v]} in ({', '.join(quoted)})"
        case Not(Is(v, states)) if len(states) == 1:
            return pair(model, v, *states, "!=")
        case Not(part):
            return f"not ({typed_event(model, part)})"
    word = " and " if isinstance(event, And) else " or "
    return f"({word.join(typed_event(model, part) for part in event.parts)})"


def typed_terms(model, evidence):
    def soft(word, weights):
        row = zip(model.variables[weights.variable].states, weights.values, strict=True)
        return f"{word}({model.names[weights.variable]}: " + ", ".join(f'"{s}" {w}' for s, w in row) + ")"

    return [
        *(pair(model, v, state) for v, state in evidence.observed.items()),
        *(f"do({pair(model, v, state)})" for v, state in evidence.do.items()),
        *(typed_event(model, event) for event in evidence.events),
        *(soft("likelihood", weights) for weights in evidence.likelihoods),
        *([soft("belief", evidence.jeffrey)] if evidence.jeffrey else []),
    ]


def event_and_text(rng, model, depth=2):
    event = random_event(rng, model, depth)
    return event, typed_event(model, event)


def evidence_and_text(rng, model, spare=()):
    """Any mix of kinds of evidence about states. Only a formula names a variable twice, or one in `spare`."""
    named, terms = set(spare), []
    for term in reversed(random_evidence(rng, model, rate=0.6).terms()):  # the rarer kinds come first
        if term.events and len(list(variables_in(term.events[0]))) > 1:
            terms.append(term)
        elif not term.leaf_values and not named & term.mentioned:
            terms.append(term)
            named |= term.mentioned
    evidence = Evidence.of(terms)
    return evidence, ", ".join(rng.permutation(typed_terms(model, evidence)))


def bar(*texts):
    """` | a, b`, or nothing."""
    given = ", ".join(filter(None, texts))
    return f" | {given}" if given else ""
