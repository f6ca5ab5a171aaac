"""`explain approximate …` and `approximate … using …`: each sample and its weight, with no error bound."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import chain, islice, repeat
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.config import check_count, check_memory
from bayesmagic.common.numbers import number
from bayesmagic.common.progress import progress
from bayesmagic.common.wording import counted
from bayesmagic.errors import QuestionError
from bayesmagic.language.syntax import Approximate, Number
from bayesmagic.model.evidence import holds
from bayesmagic.questions.approximate.by_hand import Case, HandSample, HandSampler
from bayesmagic.questions.approximate.estimation import METHOD_NAMES
from bayesmagic.questions.approximate.sample_steps import SampleWriter
from bayesmagic.questions.approximate.samplers import refuse_soft
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.keys import AnswerKey, NumberKey
from bayesmagic.questions.shared.query import Query, resolve
from bayesmagic.questions.shared.result import Result
from bayesmagic.questions.shared.steps import MOST_STEPS, Step, Walkthrough
from bayesmagic.render.document import MOST_ROWS, Bar, Block, Cell, Equation, Grid, Line, Note, strong
from bayesmagic.render.figures import division, figure
from bayesmagic.render.labels import combination_index, state_names
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd

_DEFAULT_SAMPLES = 10
_MOST_DRAWS = 200_000


@dataclass(frozen=True, eq=False)
class WorkedSamples(Result):
    query: Query
    sampler: HandSampler
    starts: list[HandSample]  # of a Gibbs chain: all but the last were impossible
    first: list[HandSample]  # those that are listed
    count: int
    weights: dict[Case, Fraction]  # summed over the samples
    source: str  # of the random numbers, for a note
    explained: bool

    @cached_property
    def total(self) -> Fraction:
        return sum(self.weights.values(), Fraction(0))

    @cached_property
    def in_event(self) -> Fraction | None:
        """The weight of the samples in which the event holds."""
        if self.query.event is None:
            return None
        states = dict(zip(self.query.model.discrete, np.array(list(self.weights)).T, strict=True))
        hits = holds(self.query.event, states.__getitem__)
        return sum((w for w, hit in zip(self.weights.values(), hits, strict=True) if hit), Fraction(0))

    @cached_property
    def by_entry(self) -> list[Fraction]:
        """The weight of each combination of the targets' states, the last changing fastest."""
        model, targets = self.query.model, self.query.targets
        places, shape = [model.discrete.index(v) for v in targets], [model.sizes[v] for v in targets]
        sums = [Fraction(0)] * math.prod(shape)
        for case, weight in self.weights.items():
            sums[int(np.ravel_multi_index([case[place] for place in places], shape))] += weight
        return sums

    @property
    def number(self) -> float | None:
        return None if self.in_event is None else float(self.in_event / self.total)

    def key(self) -> AnswerKey | None:
        return None if self.number is None else NumberKey(self.number, is_probability=True)

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        if not self.query.targets:
            return pd.DataFrame({"probability": [self.number]}, pd.Index([self.query.text], name="question"))
        shares = [float(weight / self.total) for weight in self.by_entry]
        return pd.DataFrame({"probability": shares}, combination_index(self.query.model, self.query.targets))

    @cached_property
    def walkthrough(self) -> Walkthrough | None:
        if not self.explained:
            return None
        write = SampleWriter(self.sampler)
        steps = [write.start(sample) for sample in self.starts[-MOST_STEPS // 4 :]]
        steps += [write.sample(place, sample) for place, sample in enumerate(self.first, 1)]
        steps.append(Step("Estimate", list(self._estimate()), self.query.variables))
        left_out = len(self.starts) + self.count + 1 - len(steps)
        return Walkthrough(
            self.sampler.network, steps, [self._headline()], [self._note()], self.query.evidence, left_out
        )

    def page(self) -> Page:
        if self.walkthrough:
            return Page(self.walkthrough.blocks())
        return Page([self._headline(), *self._estimate(), self._note()])

    def _headline(self) -> Block:
        if self.in_event is None:
            return Line([strong(self.query.question), ", estimated"])
        return Line([self.query.question, " ≈ ", strong(number(self.in_event / self.total))])

    def _estimate(self) -> Iterator[Block]:
        query, model, exact = self.query, self.query.model, self.sampler.derivation.exact
        yield SampleWriter(self.sampler).table(self.first, self.count, self.total, query)
        if self.in_event is not None:
            yield Equation(query.question, [division(self.in_event, self.total, exact=exact)], "≈")
            return
        rows: list[list[Cell]] = []
        entries = np.ndindex(*(model.sizes[v] for v in query.targets))
        for entry, weight in zip(islice(entries, MOST_ROWS), self.by_entry, strict=False):
            share = weight / self.total
            rows.append(
                [*state_names(model, query.targets, entry), figure(weight), number(share), Bar(float(share))]
            )
        amount = "weight" if self.sampler.method == "weighting" else "samples"
        header = [*(model.names[v] for v in query.targets), amount, "estimate", ""]
        yield Grid(header, rows, total=len(self.by_entry))

    def _note(self) -> Note:
        method = METHOD_NAMES[self.sampler.method]
        return Note(f"{counted(self.count, 'sample')} {method} · {self.source} · no error bound is claimed")


class _Numbers(Iterator[Fraction | float]):
    """Those that were typed or, with none, as many as are wanted from the seed."""

    def __init__(self, typed: tuple[Number, ...], seed: int) -> None:
        self._typed, self._seed, self.used = typed, seed, 0
        rng = np.random.default_rng(seed)
        endless = chain.from_iterable(rng.random(size).tolist() for size in repeat(256))
        self._numbers: Iterator[Fraction | float] = (one.value for one in typed) if typed else endless

    def __next__(self) -> Fraction | float:
        self.require(1, "the chain has no possible case to start from yet")
        self.used += 1
        return next(self._numbers)

    @property
    def left(self) -> int:
        return len(self._typed) - self.used

    def require(self, count: int, why: str) -> None:
        if self._typed and count > self.left:
            needed = counted(self.used + count, "random number")
            raise QuestionError(
                f"this takes {needed}, and has {len(self._typed):,}: {why}",
                self._typed[0].span.through(self._typed[-1].span),
                "add numbers, or ask for fewer samples",
            )

    def source(self) -> str:
        if not self._typed:
            return f"seed {self._seed}"
        return (
            f"{self.used:,} of the {len(self._typed):,} numbers used"
            if self.left
            else "from the given numbers"
        )


def work_samples(statement: Approximate, context: Context) -> WorkedSamples:
    query, method = resolve(statement.question, context), statement.method or "weighting"
    what = "`explain approximate`" if statement.explained else "`approximate … using`"
    network = query.network_by_hand(what)
    if method == "rejection":
        refuse_soft(query.evidence)
    check_memory(math.prod(network.sizes[v] for v in query.targets), query.text, "ask about fewer variables")
    sampler, numbers = HandSampler(network, query.evidence, method), _Numbers(statement.numbers, context.seed)

    starts: list[HandSample] = []
    stream: Iterator[HandSample] = map(sampler.forward, repeat(numbers))
    each = len(sampler.drawn)
    why = f"each sample takes {each:,}"
    if method == "gibbs":
        starts, each = sampler.starts(numbers), len(sampler.blocks)
        stream = sampler.sweeps(starts[-1].states, numbers)
        why = f"the start took {numbers.used:,}, and each sample takes {each:,}"
    count = statement.samples or _DEFAULT_SAMPLES
    if statement.numbers and statement.samples is None:
        count = max(math.ceil(numbers.left / max(each, 1)), 1)
    numbers.require(count * each, why)
    check_count(
        count * max(each, 1), _MOST_DRAWS, "draws by hand", "ask for fewer samples, or drop `explain`"
    )

    first, weights = _summed(sampler, stream, count)
    return WorkedSamples(query, sampler, starts, first, count, weights, numbers.source(), statement.explained)


def _summed(
    sampler: HandSampler, stream: Iterator[HandSample], count: int
) -> tuple[list[HandSample], dict[Case, Fraction]]:
    """The first few of `count` samples, and the total weight of each case among them all."""
    first: list[HandSample] = []
    times: Counter[Case] = Counter()
    weights: dict[Case, Fraction] = {}
    with progress("sampling", count) as advance:
        for sample in islice(stream, count):
            if len(first) < MOST_STEPS:
                first.append(sample)
            case = sampler.case(sample.states)
            times[case] += 1
            weights[case] = sample.weight
            advance(1)
    if not any(weights.values()):
        verdict = "agrees with the evidence" if sampler.method == "rejection" else "carries any weight"
        raise QuestionError(
            f"no sample of the {count:,} {verdict}, so the estimate would be 0/0",
            hint="ask for more samples, or give other numbers",
        )
    return first, {case: weight * times[case] for case, weight in weights.items()}
