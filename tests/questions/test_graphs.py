"""Questions about the graph, against networkx and against their definitions, tried by brute force."""

import itertools
import math
from dataclasses import replace

import networkx as nx
import numpy as np
import oracle
import pandas as pd
import pytest
from worked import shown

import bayesmagic as bm
from bayesmagic.model.adjustment import BackDoors
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.paths import MOST_PATHS, shortest_paths
from bayesmagic.questions.shared.paths import PathBlocking

SEEDS = range(12)


def drawn(seed, count=7, **options):
    rng = np.random.default_rng(seed)
    network = oracle.random_network(rng, count, **options)
    graph = nx.DiGraph(network.arcs)
    graph.add_nodes_from(range(count))
    return rng, network, graph


def ask(network, question):
    return bm.Model(network).ask(question)


def names(variables):
    return ", ".join(f"V{v}" for v in variables)


def subsets(items):
    return (set(one) for size in range(len(items) + 1) for one in itertools.combinations(items, size))


def separations(graph):
    return {
        (a, b, frozenset(given))
        for a, b in itertools.combinations(sorted(graph), 2)
        for given in subsets(sorted(set(graph) - {a, b}))
        if nx.is_d_separator(graph, a, b, given)
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_a_blanket_is_the_smallest_set_that_separates_from_the_rest(seed):
    _, network, graph = drawn(seed)
    others = set(range(1, 7))
    least = next(one for one in subsets(others) if nx.is_d_separator(graph, 0, others - one, one))
    assert set(ask(network, "blanket V0").result.members) == least
    assert ask(network, f"expect blanket V0 is {{{names(sorted(least, reverse=True))}}}")
    assert not ask(network, "quiz blanket V0").result.check(f"{{{names(least ^ {1})}}}").correct


@pytest.mark.parametrize("seed", SEEDS)
def test_the_moral_graph_is_networkxs(seed):
    _, network, graph = drawn(seed, 10)
    edges = ask(network, "show moral graph").result.edges
    assert sorted(map(sorted, edges)) == sorted(map(sorted, nx.moral_graph(graph).edges))


@pytest.mark.parametrize("seed", range(6))
def test_the_class_is_the_graphs_with_the_same_separations(seed):
    _, network, graph = drawn(seed, 5, most_parents=2)
    own, reversible = separations(graph), set()
    for turned in subsets(network.arcs):
        other = nx.DiGraph([arc[::-1] if arc in turned else arc for arc in network.arcs])
        other.add_nodes_from(graph)
        if other.edges and nx.is_directed_acyclic_graph(other):
            same = separations(other) == own
            reversible |= turned if same else set()
            arcs = "; ".join(f"V{a} -> V{b}" for a, b in other.edges)
            assert bool(ask(network, f"equivalent {arcs}")) == same
    assert set(ask(network, "show equivalence class").result.reversible) == reversible


@pytest.mark.parametrize("seed", SEEDS)
def test_a_junction_tree_has_running_intersections_and_the_right_marginals(seed):
    _, network, graph = drawn(seed, 8, most_states=2)
    evidence = Evidence({0: int(oracle.marginal(oracle.posterior(network), [0]).argmax())})
    answer = ask(network, f"show junction tree | V0 = s{evidence.observed[0]}")
    result, cliques = answer.result, answer.result.tree.cliques
    tree = nx.Graph([(i, above) for i, above in enumerate(result.tree.above) if above is not None])
    tree.add_node(0)
    assert nx.is_tree(tree)
    for v in graph:
        assert nx.is_connected(tree.subgraph(i for i, clique in enumerate(cliques) if v in clique))
    filled = nx.moral_graph(graph)
    assert bool(result.fill_in) != nx.is_chordal(filled)
    filled.add_edges_from(result.fill_in)
    assert set(cliques) == set(nx.chordal_graph_cliques(filled))
    assert result.key().accepts(", ".join(f"{{{names(clique)}}}" for clique in cliques))

    posterior = oracle.posterior(network, evidence)
    rows = result._messages.steps[-1].blocks[-1].rows
    assert len(rows) == 7
    for name, _, text in rows:
        read = [float(part.split()[1]) for part in text.split(", ")]
        assert read == pytest.approx(oracle.marginal(posterior, [int(name[1:])]), abs=6e-5)


def test_any_best_junction_tree_is_marked_right():
    quiz = bm.bayesnet("A -> B, C\nB -> D\nC -> E\nD, E -> F").ask("quiz show junction tree").result
    assert quiz.check("{A, B, C}, {B, C, D}, {C, D, E}, {D, E, F}").correct
    assert quiz.check("{A, B, D}, {A, C, E}, {A, D, E}, {D, E, F}").correct
    assert "triangulate" in quiz.check("{A, B}, {A, C}, {B, D}, {C, E}, {D, E, F}").message
    assert "smaller" in quiz.check("{A, B, C, D, E}, {D, E, F}").message
    assert "parents" in quiz.check("{}").message


@pytest.mark.parametrize("seed", SEEDS)
def test_the_listed_paths_are_the_shortest_and_are_judged_as_networkx_judges(seed):
    rng, network, graph = drawn(seed, most_parents=2 + seed % 2)
    sources, targets, given = {0, 1}, {2, 3}, {v for v in (4, 5, 6) if rng.random() < 0.5}
    every = [
        tuple(path)
        for source in sources
        for path in nx.all_simple_paths(graph.to_undirected(), source, targets)
        if (sources | targets).isdisjoint(path[1:-1])
    ]
    paths, complete = shortest_paths(network.parents, [(sources, targets)])
    assert complete == (len(every) <= MOST_PATHS)
    assert len(set(paths).intersection(every)) == len(paths)
    assert list(map(len, paths)) == sorted(map(len, every))[:MOST_PATHS]
    separated, judge = (
        nx.is_d_separator(graph, sources, targets, given),
        PathBlocking(network.parents, (), given),
    )
    assert all(map(judge.blockers, every)) == separated
    question = "independent {V0, V1}, {V2, V3}" + (f" | {names(given)}" if given else "")
    assert bool(ask(replace(network, cpds=()), question)) == separated

    joint = oracle.marginal(oracle.posterior(network), [*given, 0, 1, 2, 3])
    left, right, total = (joint.sum(axes, keepdims=True) for axes in [(-1, -2), (-3, -4), (-1, -2, -3, -4)])
    assert bool(ask(network, question)) == np.allclose(joint * total, left * right, rtol=1e-10, atol=0)


def test_a_set_can_tell_what_its_members_cannot():
    model = bm.bayesnet("P(A) = 0.5\nP(B) = 0.5\nOdd = (A and not B) or (B and not A)")
    rows = pd.DataFrame({"A": list("ppqq"), "B": list("pqpq"), "Odd": list("pqqp")})
    for one in (model, bm.bayesnet("data rows", rows=rows)):
        assert one.ask("independent A, Odd")
        assert one.ask("independent {B}, {Odd}")
        assert not one.ask("{A, B} ⊥ Odd")


@pytest.mark.parametrize("seed", SEEDS)
def test_the_adjustment_sets_are_the_minimal_ones_that_meet_the_criterion(seed):
    rng, network, graph = drawn(seed, 8)
    for cause, effect in itertools.permutations(network.order[-3:], 2):
        hidden = {int(rng.integers(8))} - {cause, effect}
        behind = graph.copy()
        behind.remove_edges_from(list(graph.out_edges(cause)))
        allowed = set(graph) - nx.descendants(graph, cause) - {cause, effect} - hidden
        valid = [one for one in subsets(allowed) if nx.is_d_separator(behind, cause, effect, one)]
        minimal = [one for one in valid if not any(other < one for other in valid)]
        doors = BackDoors(network.parents, [cause], [effect], hidden)
        assert sorted(map(sorted, doors.minimal_sets())) == sorted(map(sorted, minimal))
        assert [one for one in valid if doors.redundant_member(frozenset(one)) is None] == minimal


@pytest.mark.parametrize("seed", SEEDS)
def test_any_set_is_judged_by_the_criterion(seed):
    _, network, graph = drawn(seed, 6)
    cause, effect = network.order[-2:]
    behind, model = graph.copy(), bm.Model(network)
    behind.remove_edges_from(list(graph.out_edges(cause)))
    barred = {cause, effect, *nx.descendants(graph, cause)}
    for one in subsets(graph):
        is_valid = barred.isdisjoint(one) and nx.is_d_separator(behind, cause, effect, one)
        answer = model.ask(f"adjust V{cause} -> V{effect} for {{{names(one)}}}")
        assert bool(answer) == is_valid == shown(answer).startswith("Yes")


def test_marking_an_adjustment_set():
    model = bm.bayesnet('A -> X, M\nB -> M, Y\nM -> X, Y\nX -> "the way" -> Y')
    quiz = model.ask("quiz adjust X -> Y").result
    assert quiz.check("m and a").correct
    assert quiz.check("{B, M}").correct
    assert "open" in quiz.check("M").message
    assert "a part of it" in quiz.check("A, B, M").message
    assert "descendants" in quiz.check('A, M, "the way"').message
    assert not quiz.check("Nobody").readable
    assert model.ask("expect adjust A -> X is {}")
    assert model.ask("expect adjust X -> Y for A, B, M is yes")
    assert "X ← A → M ← B → Y" in shown(model.ask("adjust X -> Y for M"))
    assert model.ask("expect adjust Y <- X = {A, M}")
    assert model.ask("expect adjust Y -> M is impossible")
    with pytest.raises(bm.ExpectationFailed, match=r"\{A, M\}"):
        model.ask("expect adjust X -> Y is M")


@pytest.mark.parametrize(
    ("cell", "count"),
    [
        ("A: a, b, c\nB: 1..4\nA, B -> C", 2 + 3 + 12),
        ("P(A) = 0.1\nP(B) = 0.2\nC = A or B", 1 + 1 + 4),
        ("P(A) = 0.1\nP(B) = 0.2\nP(C | A, B) = noisyor A 0.4, B 0.3", 1 + 1 + 2),
        ("P(A) = 0.1\nP(B) = 0.2\nP(C | A, B) = noisyor A 0.4, B 0.3, leak 0.1", 1 + 1 + 3),
        ("P(A) = 0.1\nP(X | A) = normal(0, 1)\nP(X | not A) = normal(1, 1)", 1 + 4),
        ("data:\n  A B\n  a x\n  b y\n  c y", 3 * 2 - 1),
    ],
)
def test_parameters(cell, count):
    answer = bm.bayesnet(cell).ask("parameters")
    assert float(answer) == count
    assert shown(answer).startswith(f"{count} free parameters")


@pytest.mark.parametrize("seed", range(3))
def test_scores_are_their_formulas_on_the_rows(seed, tmp_path):
    rng, network, _ = drawn(seed, 4, zeros=0)
    rows = pd.DataFrame(rng.choice(["p", "q", "r"], (60, 4)), columns=network.names)
    bic = bdeu = 0
    for v, name in enumerate(network.names):
        parents = [network.names[parent] for parent in network.parents[v]]
        alpha = 1 / 3 ** len(parents)
        bic -= math.log(60) / 2 * 2 * 3 ** len(parents)
        for _, group in rows.groupby(parents) if parents else [((), rows)]:
            counts = group[name].value_counts()
            bic += sum(n * math.log(n / len(group)) for n in counts)
            bdeu += math.lgamma(alpha) - math.lgamma(alpha + len(group))
            bdeu += sum(math.lgamma(alpha / 3 + n) - math.lgamma(alpha / 3) for n in counts)
    cell = "data rows\nkeep V0, V1, V2, V3\n" + "\n".join(f"V{a} -> V{b}" for a, b in network.arcs)
    model = bm.bayesnet(cell, rows=rows)
    model.save(tmp_path / "model.json")
    written = bm.bayesnet(f"{cell}\nP(V{network.order[0]}) = p 0.2, q 0.3, r 0.5", rows=rows)
    updated = bm.bayesnet(cell, rows=rows[:40]).update(rows[40:])
    for one in (model, bm.load(tmp_path / "model.json"), written, updated):
        assert float(one.ask("score")) == pytest.approx(bic)
        assert float(one.ask("score by bdeu")) == pytest.approx(bdeu)


def test_listings_are_cut_short_on_a_graph_with_countless_paths():
    layers = [f"A{i}, B{i} -> A{i + 1}, B{i + 1}" for i in range(300)]
    model = bm.bayesnet("\n".join([*layers, "A0 -> Y"]))
    for question in ("independent A0, A300", "independent A0, A300 | A9, B9", "adjust A300 -> Y"):
        assert "cut short" in shown(model.ask(question))
    for question in ("show moral graph", "show junction tree", "show equivalence class", "parameters"):
        text = shown(model.ask(question))
        assert "more rows" in text
        assert len(text) < 15_000
    assert "cut short" in shown(model.ask("equivalent A0 -> Y"))


def test_the_message_that_is_sent_is_the_textbooks():
    walkthrough = bm.bayesnet("use example burglary").ask("show junction tree | JohnCalls, MaryCalls")
    assert len(walkthrough.result.walkthrough.steps) == 5
    for figure in ("0.002084", "0.2842", "0.001585"):
        assert figure in shown(walkthrough)


def test_a_blanket_over_time_reaches_the_next_step():
    chain = "P(X[0]) = 0.5\nP(X[t] | X[t-1]) = 0.7\nP(X[t] | not X[t-1]) = 0.3\n"
    model = bm.bayesnet(chain + "P(E[t] | X[t]) = 0.9\nP(E[t] | not X[t]) = 0.2")
    assert model.ask("expect blanket X[3] is X[2], X[4], E[3]")


def test_names_stay_text():
    model = bm.bayesnet('"<i>", "<u>" -> "<s>" -> B\n"<i>" -> B')
    for question in (
        *("show moral graph", "show junction tree", "show equivalence class", "parameters", "blanket B"),
        *('adjust "<s>" -> B', 'equivalent "<i>" -> B', 'independent {"<i>", "<u>"}, B'),
    ):
        html = model.ask(question)._repr_html_()
        assert "&lt;i&gt;" in html
        assert not any(tag in html for tag in ("<i>", "<u>", "<s>"))


ROWS = "data:\n  A B\n  yes yes\n  no no\n  yes no\n"


@pytest.mark.parametrize(
    ("cell", "question", "says"),
    [
        ("A -> B", "score", "needs data"),
        (f"{ROWS}A -> B", "score by aic", "by bdeu"),
        (f"{ROWS}  no ?\nA -> B", "score", "B has missing cells"),
        (f"{ROWS}hidden H\nH -> A, B", "score", "H is hidden"),
        (ROWS, "blanket A", "needs arcs"),
        ("A -> B", "adjust A -> A", "named twice"),
        ("A -> B", "independent {A, B}, {B}", "named twice"),
        ("A -> B", "independent {A, B}", "two sets"),
        ("A -> B", "equivalent A -> B -> A", "cycle"),
        ("A -> B", "equivalent A -> C", "not a variable"),
        ("A -> B", "show junction", "`show junction tree`"),
        ("A -> B", "show moral graph | A", "no evidence"),
        ("A -> B", "expect blanket A is C", "not a variable"),
        ("use example asia", "show junction tree | do(lung)", "plain observations"),
        ("use example asia", "show junction tree | lung, not either", "impossible"),
        ("P(X[0]) = 0.5\nP(X[t] | X[t-1]) = 0.7\nP(X[t] | not X[t-1]) = 0.3", "parameters", "no last step"),
    ],
)
def test_mistakes_name_their_cause(cell, question, says):
    with pytest.raises(bm.BayesError) as caught:
        bm.bayesnet(cell).ask(question)
    assert says in f"{caught.value.message} {caught.value.hint}"
    assert caught.value.line == 1


def test_an_arc_that_the_data_cannot_direct_has_no_adjustment():
    rows = pd.DataFrame({"A": ["yes", "yes", "no", "no"], "B": ["yes", "no"] * 2, "n": [270, 30, 70, 630]})
    with pytest.raises(bm.BayesError, match=r"A -> B|B -> A"):
        bm.bayesnet("data rows\nweight n\nlearn structure", rows=rows).ask("adjust A -> B")


def test_a_decision_depends_on_what_it_remembers():
    """Second copies X, which only First has an arc from, so First alone leaves Second confounded with Y."""
    model = bm.bayesnet(
        "P(X) = 0.5\nP(Y | X) = 0.9; P(Y | not X) = 0.2\ndecision First\ndecision Second\n"
        "X -> First -> Second\nU(First) = 1\nU(not First) = 0\n"
        "U(Second, X):\n  yes, yes: 10\n  yes, no: 0\n  no, yes: 0\n  no, no: 10"
    )
    assert not model.ask("independent Second, Y | First")
    assert model.ask("adjust Second -> Y").to_pandas()["set"].tolist() == [("X",)]
    assert set(model.ask("blanket Second").to_pandas()["variable"]) == {"X", "First"}
    assert "Second" in shown(model.ask("show X"))


@pytest.mark.parametrize("question", ["independent {A}, {B}", "{A} ⊥ {B}", "adjust B -> C for {A}"])
def test_a_check_repeats_its_sets_whole(question):
    assert f"{question} is yes" in shown(bm.bayesnet("A, B -> C").ask(f"expect {question} is yes"))
