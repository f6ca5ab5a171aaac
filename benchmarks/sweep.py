"""Every statement and question, through a cell, a widget and Python, at one size and at ten times that size.

Each job runs once, as it does for a user, and a cell's time includes its HTML and its widgets.
The inputs are simulated here, and no other benchmark uses them.
"""

import contextlib
import gc
import tempfile
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from bayesmagic.errors import BayesError
from benchmarks.race import Race, duration, timed

SLACK = 2  # times the growth that the job needs, for caches, sorting and noise
NOISE = 0.05  # seconds: a shorter time is never flagged
PATIENCE = 2  # seconds: a job slower than this is not tried at ten times the size


class Job(NamedTuple):
    label: str
    work: Callable[[], Any]
    growth: int = 10  # of the work that it needs, at ten times the size


class Notebook:
    """An IPython shell that passes for a notebook's kernel, so that cells make HTML and widgets."""

    def __init__(self) -> None:
        self.shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
        self.shell.kernel = object()
        self.shell.display_pub.publish = lambda *data, **options: None
        self.shell.run_line_magic("load_ext", "bayesmagic")
        self.names = self.shell.user_ns

    def cell(self, label: str, text: str, magic: str = "bayesnet", name: str = "", growth: int = 10) -> Job:
        return Job(label, lambda: self.shell.run_cell_magic(magic, name, text), growth)

    def questions(self, *lines: str) -> Iterator[Job]:
        return (self.cell(line[:40], f"use model\n{line}") for line in lines)


def act(view, action: str, **details) -> Job:
    """What the kernel does when the browser sends this action."""
    return Job(f"widget: {action}", lambda: getattr(view, f"_on_{action}")(**details))


def network_jobs(book: Notebook, source: str, last: str) -> Iterator[Job]:
    """For a network with the variables V0, V1 and `last`, each with the states s0 and s1."""
    seen = f"{last} = s1"
    one = f"P(V0 = s0 | {seen})"
    yield book.cell("written tables", source, name="model")
    yield from book.questions(
        "P(V0) = uniform",
        f"P(V0 | {seen})",
        f"P(V0, V1 | {seen})",
        f"P(V0 = s0 or V1 = s1 | {seen})",
        f"P({seen} | do(V1 = s0)) - P({seen})",
        f"P(V0 | likelihood(V1: s0 0.8, s1 0.2), {seen})",
        f"P({last} | belief(V1: s0 0.7, s1 0.3))",
        f"explain {one}",
        f"map | {seen}",
        f"map V0 | {seen}",
        f"independent V0, {last} | V1",
        "informative V0",
        f"sensitivity {one}",
        f"solve P(V0 = s0) for {one} = 0.5",
        f"approximate 5000 P(V0 | {last} != s1)",
        f"sample 100 | {seen}",
        f'quiz "How likely?" {one}',
        f"expect {one} is 0.5 within 0.5",
        f"whatif {seen}",
        f"P(V0 | 5 times ({seen}))",
        f"explain {one} eliminating V1",
        *(f"approximate 2000 P(V0 | {last} != s1) by {how}" for how in ("rejection", "weighting", "gibbs")),
        f"explain approximate 3 {one}",
        f"explain P({seen} | do(V1 = s0))",
        f"adjust V1 -> {last}",
        "blanket V1",
        "parameters",
        *(f"show {what}" for what in ("arcs", "moral graph", "junction tree", "equivalence class")),
        *(f"show {what}" for what in ("graph", "tables", "V1")),
        *(f'save "net.{ending}"' for ending in ("svg", "dot")),
    )
    diagram = "use model\ndecision Act\nV1 -> Act\nU(Act, V0):\n  yes, s0: 3\n  no, s1: 2\n  *, *: 0"
    for question in ("decide", f"value {last}", "value", "explain decide Act | V1 = s0"):
        yield book.cell(question[:40], f"{diagram}\n{question}")
    for ending in ("bif", "xml", "net", "xdsl", "json", "bayes"):
        yield from book.questions(f'save "net.{ending}"')
        yield book.cell(f'use "net.{ending}"', f'use "net.{ending}"', name="--quiet")
    model, evidence = book.names["model"], {last: "s1"}
    yield Job("Python: posterior", lambda: model.posterior("V0", evidence))
    yield Job("Python: marginals", lambda: model.marginals(evidence))
    yield Job("Python: probability", lambda: model.probability(evidence))
    yield Job("Python: table", lambda: model.table("V1"))
    yield Job("Python: source", lambda: model.source)
    yield Job("Python: sample", lambda: model.sample(500))
    rows = model.sample(500)
    yield Job("Python: predict", lambda: model.predict(rows, "V0"))
    yield Job("Python: log_likelihood", lambda: model.log_likelihood(rows))
    yield Job("Python: fit", lambda: model.fit(rows))
    view = model.whatif()
    yield act(view, "click", v=model.variables.index(last), state=1, do=False)
    yield act(view, "open", v=model.variables.index("V0"))
    yield act(view, "slide", v=model.variables.index("V0"), row=[], state=0, value="0.3")
    yield act(view, "reset")
    view.close()


def variables(book: Notebook, n: int) -> Iterator[Job]:
    """A ladder, which is no harder for being longer."""
    rng = np.random.default_rng(0)
    lines = [f"V{v}: s0, s1" for v in range(n)] + ["P(V0) = 0.4, 0.6", "P(V1 | V0):", "  s0: 0.2, 0.8"]
    lines.append("  s1: 0.7, 0.3")
    for v in range(2, n):
        lines.append(f"P(V{v} | V{v - 2}, V{v - 1}):")
        for (a, b), p in np.ndenumerate(rng.integers(5, 95, (2, 2))):
            lines.append(f"  s{a}, s{b}: {p}%, {100 - p}%")
    return network_jobs(book, "\n".join(lines), f"V{n - 1}")


def states(book: Notebook, n: int) -> Iterator[Job]:
    """Two variables of many states with a small one between, so that tables grow as the states do."""
    rng = np.random.default_rng(0)
    lines = [f"V0, V2: {', '.join(f's{s}' for s in range(n))}", "V1: s0, s1", "P(V0) = uniform"]
    lines += ["P(V1 | V0):", *(f"  s{s}: {p}%, {100 - p}%" for s, p in enumerate(rng.integers(5, 95, n)))]
    for s, counts in enumerate(rng.integers(1, 9, (2, n))):
        total = counts.sum()
        lines.append(f"P(V2 | V1 = s{s}) = {', '.join(f'{count}/{total}' for count in counts)}")
    return network_jobs(book, "\n".join(lines), "V2")


def lines(book: Notebook, n: int) -> Iterator[Job]:
    def cell(label: str, start: str, line: Callable[[int], str], **options) -> Job:
        return book.cell(label, "\n".join([start, *map(line, range(n))]), **options)

    causes = "P(A) = 0.2\nP(B) = 0.7"
    yield cell("entries", "P(A) = uniform", lambda i: f"P(B | A = a{i}) = 0.{i + 1}")
    yield cell("arcs", "", lambda i: f"V{i // 2} -> V{i + 1}")
    yield cell("noisy-ORs", causes, lambda i: f"P(V{i} | A, B) = noisyor A 0.4, B 0.{i + 1}")
    yield cell("logical variables", causes, lambda i: f"V{i} = A or not B")
    yield cell("Gaussian rows", "P(A) = uniform", lambda i: f"P(X | A = a{i}) = normal({i}, 2)")
    yield cell("questions", causes, lambda i: f"P(A or B) * {i}")
    table = "data:\n  Sky Heat Play"
    yield cell("rows of data", table, lambda i: f"  k{i % 3} {i % 37}.5 p{i % 2}", magic="naivebayes")
    yield cell("rows of a joint", "P(A, B):", lambda i: f"  a{i // 2}, b{i % 2}: 1/{n}", name="model")
    yield from book.questions(
        "P(A | B = b1)", "explain P(B = b0)", "map | B = b1", "independent A, B", "show joint", "sample 100"
    )


def terms(book: Notebook, n: int) -> Iterator[Job]:
    """The values of a sum of n dice grow with n too."""
    dice = [f"D{i}" for i in range(n)]
    source = f"{', '.join(dice)}: 1..6\n" + "".join(f"P({die}) = uniform\n" for die in dice)
    yield book.cell("a sum", f"{source}Sum = {' + '.join(dice)}", name="model", growth=1000)
    for question in ("P(Sum)", f"E[D0 | Sum >= {4 * n}]", "explain Var(Sum)"):
        yield book.cell(question, f"use model\n{question}", growth=1000)
    yield book.cell("a rate", f"R ~ beta(2, 2)\nP(Hit | R) = R\nK ~ binomial({10 * n}, R)", name="model")
    yield from book.questions(f"P(R | {1000 * n} times Hit)", f"interval R | K = {n}", "P(K | Hit)")


def steps(book: Notebook, n: int) -> Iterator[Job]:
    source = "P(X[1]) = 0.5\nP(X[t] | X[t-1]) = 0.7\nP(X[t] | not X[t-1]) = 0.2\n"
    yield book.cell("over time", f"{source}P(Y[t] | X[t]) = 0.9\nP(Y[t] | not X[t]) = 0.2", name="model")
    model = book.names["model"]
    rows = model.sample(n)
    book.names.update(seen=rows.Y.tolist(), n=n, rows=rows, shown=rows[["Y"]])
    yield from book.questions(
        "P(X[t] | Y[1..$n] = $seen)",
        "P(X[t] | Y[1..t] = $seen)",
        "explain P(X[$n] | Y[1..$n] = $seen)",
        "map X[1..$n] | Y[1..$n] = $seen",
        "P(X[$n])",
        "sample $n",
    )
    yield book.cell("sequence", "data rows\nsequence\nX[t-1] -> X[t] -> Y[t]")
    yield book.cell("Baum–Welch", "data shown\nsequence\nhidden X\nX[t-1] -> X[t] -> Y[t]")
    yield Job("Python: predict_proba", lambda: model.predict_proba(book.names["shown"], "X"))


def simulated(rows: int = 1000, columns: int = 6, classes: int = 3, words: int = 200) -> pd.DataFrame:
    """States c0…, numbers x0… and a text, which all depend on the label."""
    rng = np.random.default_rng(0)
    label = rng.permutation(rows) % classes
    table = {}
    for i in range(columns // 2):
        table[f"c{i}"] = np.array(list("abcd"))[(label + rng.binomial(3, 0.3, rows)) % 4]
        table[f"x{i}"] = rng.normal(label % 5, 2).round(3)
    drawn = (rng.integers(0, words, (rows, max(10, 3 * words // rows))) + label[:, None]).tolist()
    table["note"] = [" ".join(f"w{word}" for word in text) for text in drawn]
    return pd.DataFrame({**table, "label": [f"k{k}" for k in label]})


def table_jobs(book: Notebook, frame: pd.DataFrame, pairs: int = 10) -> Iterator[Job]:
    """`pairs` is the growth of work that looks at every pair of columns."""
    plain = frame.filter(regex="^c|label")
    gappy = plain.mask(np.random.default_rng(0).random(plain.shape) < 0.1)
    book.names.update(frame=frame, plain=plain, gappy=gappy, weighed=plain.assign(n=2))
    frame.to_csv("rows.csv", index=False)
    frame.to_parquet("rows.parquet")
    for data in ('"rows.csv"', '"rows.parquet"', "frame"):
        yield book.cell(f"data {data}", f"data {data}\ntext note", "naivebayes", "model")
    for line in ("bins x0 into 4", "bins x0 by class", "bins x0 at 0, 2", 'ignore c0\nmissing "a"'):
        yield book.cell(line.replace("\n", "; "), f"data frame\ntext note\n{line}", "naivebayes")
    yield book.cell("text as presence", "data frame\ntext note as presence", "naivebayes")
    yield book.cell("weight", "data weighed\nweight n\nclass label", "naivebayes")
    yield book.cell("learn tree", "data plain\nlearn tree", "naivebayes", growth=pairs)
    yield book.cell("learn structure", "data plain\nlearn structure", growth=pairs)
    yield book.cell("resamples", "data plain\nlearn structure with 3 resamples", name="net", growth=pairs)
    for question in ("score", "interval P(label = k0 | c0 = a)", "evaluate 3 folds for c0"):
        yield book.cell(question[:40], f"use net\n{question}", growth=pairs)
    yield book.cell("tune", "data frame\ntext note\ntune", "naivebayes", growth=pairs)
    yield book.cell("a joint, counted", "data plain\nP(label | c0 = a or c1 = b)")
    features = ", ".join(plain.columns[:-1])
    for method in ("em", "gradient"):
        yield book.cell(f"tables by {method}", f"data gappy\nlabel -> {features}\nlearn tables by {method}")
    yield book.cell("hidden", f"data plain\nhidden Kind\nKind -> label, {features}")
    case = frame.iloc[0].drop("label").to_dict()
    given = ", ".join(
        f'{name} = "{value}"' if name == "note" else f"{name} = {value}" for name, value in case.items()
    )
    yield book.cell("classify", f"use model\nclassify {given}")
    yield book.cell("explain", f"use model\nexplain P(label | {given})")
    yield from book.questions(
        "update frame",
        "smooth m = 4",
        "prior uniform",
        "variance population",
        "informative",
        "evaluate 3 folds",
        "evaluate on frame",
        'predict "rows.csv" into "scored.csv"',
        "loss(guess = k0, label = k1) = 5",
        *(f"show {what}" for what in ("data", "tables", "x0", "note")),
        'save "model.json"',
    )
    yield book.cell('use "model.json"', 'use "model.json"')
    model = book.names["model"]
    yield Job("Python: posterior", lambda: model.posterior("label", case))
    for call in ("predict", "predict_proba", "log_likelihood", "fit", "update"):
        yield Job(f"Python: {call}", lambda call=call: getattr(model, call)(frame))
    view = model.whatif(case)
    yield act(view, "set", v=model.variables.index("c0"), value=1)
    view.close()


# What grows, its size at 1×, its size for warming up, and its jobs.
AXES: list[tuple[str, int, int, Callable[[Notebook, int], Iterator[Job]]]] = [
    ("variables", 150, 4, variables),
    ("states", 300, 4, states),
    ("lines in a cell", 150, 4, lines),
    ("terms of a sum", 10, 2, terms),
    ("steps in time", 5000, 20, steps),
    ("rows", 10_000, 100, lambda book, n: table_jobs(book, simulated(rows=n))),
    ("columns", 20, 4, lambda book, n: table_jobs(book, simulated(columns=n), pairs=100)),
    ("classes", 10, 2, lambda book, n: table_jobs(book, simulated(rows=3000, classes=n))),
    ("words", 5000, 20, lambda book, n: table_jobs(book, simulated(words=n))),
]


def _compare(race: Race, job: Job, small: float) -> str | None:
    """Run the job at ten times the size, and say what is wrong with it, if anything."""
    if small > PATIENCE:
        race.note(job.label, f"{duration(small):>9}  SLOW, so not tried larger")
        return f"{duration(small)} at the smaller size"
    try:
        large = timed(job.work)[0]
    except BayesError as error:
        race.note(job.label, f"{duration(small):>9}  REFUSED at the larger size")
        return error.message
    steep = large > NOISE and large / small > SLACK * job.growth
    flag = f"  GROWS FASTER than the job's {job.growth}×" if steep else ""
    race.note(job.label, f"{duration(small):>9} {duration(large):>9} {large / small:7.1f}×{flag}")
    return f"{large / small:.0f}×, to {duration(large)}" if steep else None


def run(race: Race) -> None:
    book, flagged = Notebook(), []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for axis, usual, tiny, jobs in AXES:
            size = tiny if race.quick else usual
            race.heading(f"Sweep: {size:,} and {10 * size:,} {axis}")
            for job in jobs(book, tiny):  # so that no time below holds an import
                job.work()
            gc.collect()
            gc.freeze()  # or the collection before each job would take longer than most jobs
            times = [timed(job.work)[0] for job in jobs(book, size)]
            for job, small in zip(jobs(book, 10 * size), times, strict=True):
                if fault := _compare(race, job, small):
                    flagged.append((f"{axis}: {job.label}", fault))
    gc.unfreeze()
    race.heading(f"Sweep: {len(flagged)} flagged")
    for label, fault in flagged:
        race.note(label, fault)
