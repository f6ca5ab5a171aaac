"""Random models over time, with their networks unrolled by hand, and the same for hmmlearn."""

import itertools

import numpy as np

import bayesmagic as bm


def table(head, parents, sizes, rows):
    if not parents:
        return [f"P({head}) = {rows[0]}"]
    keys = (", ".join(f"s{k}" for k in key) for key in itertools.product(*map(range, sizes)))
    return [
        f"P({head} | {', '.join(parents)}):",
        *(f"  {key}: {row}" for key, row in zip(keys, rows, strict=True)),
    ]


class RandomModel:
    """A and B change, with lags of up to 2; S may not change; Y and the number G are readings."""

    def __init__(self, seed, zeros=False):
        self.rng = rng = np.random.default_rng(seed)
        self.sizes = {"S": 2, "A": int(rng.integers(2, 4)), "B": 2, "Y": 3}
        self.zeros, self.counts = zeros, seed % 2
        offered = {
            "A": [("A", 2), ("B", 1), ("S", 0)],
            "B": [("A", 0), ("B", 1), ("A", 1)],
            "Y": [("B", 0), ("A", 1), ("S", 0)],
            "G": [("B", 0)],
        }
        always = {"A": [("A", 1)], "B": [], "Y": [("A", 0)], "G": [("A", 0)]}
        self.first = int(rng.integers(2))
        self.tables = {("S", None): ([], self.rows("S", []))}
        for name, options in offered.items():
            parents = always[name] + [one for one in options if rng.random() < 0.4]
            self.tables[name, None] = parents, self.rows(name, parents)
            own = range(self.first, self.first + max((lag for _, lag in parents), default=0))
            for step in [*own, *([4] if rng.random() < 0.3 else [])]:
                some = [(parent, lag) for parent, lag in parents if step - lag >= self.first]
                self.tables[name, step] = some, self.rows(name, some)

    def rows(self, name, parents):
        rng, count = self.rng, int(np.prod([self.sizes[parent] for parent, _ in parents]))
        if name == "G":
            return [
                f"poisson({rng.integers(1, 6)})" if self.counts else f"normal({rng.integers(4)}, 1.5)"
                for _ in range(count)
            ]
        weights = rng.integers(1, 9, (count, self.sizes[name]))
        if self.zeros:
            weights[:, 0] *= rng.random(count) < 0.6
        return [", ".join(f"{w}/{row.sum()}" for w in row) for row in weights]

    def text(self, nodes, spelled):
        lines = []
        for name, step in nodes:
            parents, rows = self.tables.get((name, step), self.tables[name, None])
            names = [spelled(parent, step, lag) for parent, lag in parents]
            lines += table(spelled(name, step, 0), names, [self.sizes[parent] for parent, _ in parents], rows)
        return lines

    def states(self, name):
        return ", ".join(f"s{k}" for k in range(self.sizes[name]))

    def dynamic(self):
        def spelled(name, step, lag):
            if name == "S":
                return name
            return f"{name}[t{-lag or ''}]" if step is None else f"{name}[{step - lag}]"

        declared = [f"{name}: {self.states(name)}" for name in self.sizes]
        return bm.bayesnet("\n".join([*declared, *self.text(self.tables, spelled)]))

    def by_hand(self, last):
        """A[3] is called A_3."""

        def spelled(name, step, lag):
            return name if name == "S" else f"{name}_{step - lag}"

        nodes = [("S", None), *((name, step) for step in range(self.first, last + 1) for name in "ABYG")]
        declared = [f"{spelled(name, step, 0)}: {self.states(name)}" for name, step in nodes if name != "G"]
        return bm.bayesnet("\n".join([*declared, *self.text(nodes, spelled)]))


def hmm_text(start, transition, emission):
    """X, and its reading Y: a table, or else a mean for each state."""

    def row(numbers):
        return ", ".join(map(repr, numbers.tolist()))

    size = len(start)
    lines = [f"X: {', '.join(f's{k}' for k in range(size))}", f"P(X[1]) = {row(start)}"]
    lines += table("X[t]", ["X[t-1]"], [size], list(map(row, transition)))
    if emission.ndim == 1:
        return "\n".join(lines + table("Y[t]", ["X[t]"], [size], [f"normal({mean}, 1)" for mean in emission]))
    lines += [f"Y: 0..{emission.shape[1] - 1}", *table("Y[t]", ["X[t]"], [size], list(map(row, emission)))]
    return "\n".join(lines)


def peer_for(hmm, start, transition, emission):
    if emission.ndim == 1:
        peer = hmm.GaussianHMM(len(start))
        peer.n_features, peer.means_, peer.covars_ = 1, emission[:, None], np.ones((len(start), 1))
    else:
        peer = hmm.CategoricalHMM(len(start), n_features=emission.shape[1])
        peer.emissionprob_ = emission
    peer.startprob_, peer.transmat_ = start, transition
    return peer
