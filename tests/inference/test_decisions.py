"""Best policies and the value of information, against trying every policy and against pyAgrum."""

import os
from dataclasses import replace

import numpy as np
import pytest
from diagrams import by_every_policy, by_the_whole_tree, random_diagram

import bayesmagic as bm
from bayesmagic.common.config import settings
from bayesmagic.inference import DecisionProblem, Engine
from bayesmagic.inference.decisions.information import informed_utilities
from bayesmagic.model.evidence import Evidence
from bayesmagic.questions.value import learnable

TRIALS = int(os.environ.get("BAYESMAGIC_TRIALS", "40"))


def close(value):
    return pytest.approx(value, rel=1e-9, abs=1e-9)


def test_random_diagrams_agree_with_trying_every_policy():
    checked = 0
    for seed in range(TRIALS):
        rng = np.random.default_rng(seed)
        diagram = random_diagram(rng, 5, int(rng.integers(1, 4)), int(rng.integers(2, 4)))
        engine = Engine(diagram)
        made = {d: int(rng.integers(2)) for d in diagram.decisions if rng.random() < 0.25}
        follows = DecisionProblem(engine, Evidence(made)).latest_cause
        seeable = [v for v in diagram.discrete if v not in follows and v not in diagram.decisions]
        observed = {v: int(rng.integers(2)) for v in seeable if rng.random() < 0.25}
        if (best := by_every_policy(diagram, observed, made, most=600)) is None:
            continue
        problem = DecisionProblem(engine, Evidence({**observed, **made}))
        assert problem.strategy.utility == close(best)
        means = [
            (-1 if its.is_loss else 1) * problem.table_mean(i) for i, its in enumerate(diagram.utilities)
        ]
        assert sum(means) == close(best)  # the policy really earns it
        for d in problem.open:
            forced = [by_every_policy(diagram, observed, {**made, d: o}) for o in range(diagram.sizes[d])]
            assert problem.option_utilities(d).tolist() == close(forced)
            for v, value in problem.information_values(learnable(problem, d)).items():
                informed = by_every_policy(diagram, observed, made, (v, d), most=300)
                assert informed is None or value == close(informed - best)
        checked += 1
    assert checked > TRIALS / 3


def test_larger_diagrams_agree_with_pyagrum():
    pytest.importorskip("pyagrum")
    from benchmarks.peers import as_pyagrum_diagram, pyagrum_utility

    alike = 0
    for seed in range(TRIALS):
        rng = np.random.default_rng(seed)
        diagram = random_diagram(rng, 10, int(rng.integers(1, 4)), 3, zeros=0)
        ours = DecisionProblem(Engine(diagram), Evidence()).strategy.utility
        theirs = pyagrum_utility(as_pyagrum_diagram(diagram))
        assert ours == close(by_the_whole_tree(diagram))
        # With several decisions, pyAgrum sometimes settles on a worse policy.
        assert ours == close(theirs) or (len(diagram.decisions) > 1 and ours > theirs)
        alike += ours == close(theirs)
    assert alike > 0.8 * TRIALS


@pytest.mark.parametrize("method", ["auto", "log_elimination"])
def test_information_is_never_harmful_and_is_worth_the_same_however_it_is_worked_out(method):
    for seed in range(TRIALS // 2):
        rng = np.random.default_rng(seed)
        problem = DecisionProblem(
            Engine(random_diagram(rng, 9, int(rng.integers(1, 4)), 3), method), Evidence()
        )
        before = learnable(problem)
        apart = {v: problem.informed([v], d).utility for v, d in before.items()}
        assert min(apart.values(), default=np.inf) >= problem.strategy.utility - 1e-9
        together = informed_utilities(problem.induction, before) if before else None
        assert together is None or together == close(apart)
        assert problem.information_values(before) == close(
            {v: apart[v] - problem.strategy.utility for v in apart}
        )


def test_what_cannot_matter_is_worth_exactly_nothing():
    model = bm.bayesnet(
        "use example asia\ndecision Treat\neither -> Treat\nCoin: heads, tails\nP(Coin) = uniform\n"
        "U(Treat, either):\n  yes, yes: 1e9\n  yes, no: -7.1\n  no, *: 0.3"
    )
    assert not model.ask("value").to_pandas()["value"].any()


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_unit_of_utility_changes_no_policy(scale):
    diagram = random_diagram(np.random.default_rng(3), 8, 2, 3)
    scaled = replace(
        diagram, utilities=tuple(replace(its, values=its.values * scale) for its in diagram.utilities)
    )
    plain, other = (DecisionProblem(Engine(its), Evidence()).strategy for its in (diagram, scaled))
    assert other.utility / scale == close(plain.utility)
    assert all((other.policies[d].best == plain.policies[d].best).all() for d in diagram.decisions)


def test_a_ruinous_option_does_not_tie_the_others():
    model = bm.bayesnet("decision D: a, b, c\nU(D) = a 1, b 1.001, c -1e30")
    assert model.ask("decide")["D"] == "b"


def symptoms(count):
    tables = "".join(f"P(S{i} | Ill) = 0.7\nP(S{i} | not Ill) = 0.4\nS{i} -> Treat\n" for i in range(count))
    return bm.bayesnet(
        f"P(Ill) = 0.1\ndecision Treat\n{tables}U(Treat, Ill):\n  yes, no: -1\n  no, yes: -5\n  *, *: 0"
    )


def test_a_policy_past_the_memory_limit_is_refused_and_one_case_of_it_is_answered():
    model = symptoms(60)
    with pytest.raises(bm.LimitError, match="the policy of Treat, which depends on 60 variables"):
        model.ask("decide")
    odds = 0.1 / 0.9 * (0.7 / 0.4) ** 30 * (0.3 / 0.6) ** 30
    case = ", ".join(f"S{i}" if i % 2 else f"not S{i}" for i in range(60))
    assert float(model.ask(f"E[utility | {case}]")) == close(-5 * odds / (1 + odds))


def test_the_limit_is_the_notebooks_own(monkeypatch):
    monkeypatch.setattr(settings, "memory_limit", 1 << 16)
    with pytest.raises(bm.LimitError, match="the policy of Treat"):
        symptoms(12).ask("E[utility]")


def test_a_long_run_of_decisions_forgets_what_no_longer_matters():
    lines = ["P(X0) = 0.5"]
    for t in range(60):
        lines += [
            f"decision Fix{t}",
            f"X{t} -> Fix{t}",
            f"U(Fix{t}) = yes -1, no 0",
            f"U(X{t + 1}) = yes 3, no 0",
        ]
        lines.append(f"P(X{t + 1} | X{t}, Fix{t}):\n  *, yes: 0.95\n  yes, no: 0.8\n  no, no: 0")
    works = broken = 0.0  # by value iteration
    for _ in range(60):
        fixed = -1 + 0.95 * (3 + works) + 0.05 * broken
        works, broken = max(fixed, 0.8 * (3 + works) + 0.2 * broken), max(fixed, broken)
    assert float(bm.bayesnet("\n".join(lines)).ask("E[utility]")) == close((works + broken) / 2)
