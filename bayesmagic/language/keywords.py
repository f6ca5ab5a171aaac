"""The words that start a statement, and all that is said of each outside the grammar.

Hints, Tab completion, the syntax cards and the editor's colours are made from this table. A test holds it to
grammar.lark. After a change here, run `python tools/grammar.py`.
"""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

StatementKind: TypeAlias = Literal["definition", "question"]
CardLine: TypeAlias = tuple[str, str]  # an example, and a few words on it


class Follow(NamedTuple):
    """What can come next, once a keyword is followed by a space and by text that matches `after`."""

    after: str  # a regular expression, which the editor's JavaScript must read too
    words: str = ""  # with spaces between them
    also: Literal["variables", "states", "questions", "models", "tables", "files"] | None = None


class Keyword(NamedTuple):
    word: str
    kind: StatementKind
    usage: str  # as a hint shows it, with each form in backticks
    aliases: str = ""  # what other tools and books call it; they are not in the language, and get a hint
    follows: tuple[Follow, ...] = ()  # the first that matches counts
    takes_probability: bool = False  # whether a `P(…)` is part of the statement
    checkable: bool = True  # for a question: whether it can follow `expect` and `quiz`
    bayesnet: tuple[CardLine, ...] = ()  # its lines on each magic's card
    naivebayes: tuple[CardLine, ...] = ()


_BEFORE_PROBABILITY = Follow("", "P(")
_SAMPLER_FOLLOWS = (
    Follow(r"(?:\d+\s+)?", "P("),
    Follow(r".*\)\s+", "by using"),
    Follow(r".*\sby\s+", "rejection weighting gibbs"),
    Follow(r".*\sby\s+\w+\s+", "using"),
)
_SMOOTH_CARD = ("smooth none", "or laplace, 0.5, m = 4")

# In the order of the cards.
_DEFINITIONS = (
    Keyword(
        "use",
        "definition",
        '`use lung`, `use "alarm.bif"` or `use example asia`',
        aliases="load import",
        follows=(Follow(r"(?:example\s+)?", "example", "models"),),
        bayesnet=(("use lung", 'or "a.bif", example asia'),),
        naivebayes=(("use shop", "start from a model"),),
    ),
    Keyword(
        "data",
        "definition",
        '`data "adult.csv"`, `data df`, `data example weather`, or `data:` above indented rows',
        aliases="read train fit",
        follows=(Follow(r"(?:example\s+)?", "example", "tables"),),
        bayesnet=(('data "rows.csv"', "or df, or data: and rows"),),
        naivebayes=(('data "rows.csv"', "or df, example weather"), ("data:", "then a header and rows")),
    ),
    Keyword(
        "update",
        "definition",
        '`update new_df`, `update "more.csv"`, or `update:` above indented rows',
        follows=(Follow(r"(?:example\s+)?", "example", "tables"),),
        naivebayes=(("update new_rows", "add to a model's counts"),),
    ),
    Keyword(
        "columns",
        "definition",
        "`columns label, message`, or `columns *` for x1, x2, …",
        naivebayes=(("columns label, message", "if there is no header"),),
    ),
    Keyword(
        "class",
        "definition",
        "`class Play`",
        aliases="target label",
        naivebayes=(("class play", "else the last column"),),
    ),
    Keyword("keep", "definition", "`keep Age, Fare`", aliases="features"),
    Keyword(
        "ignore",
        "definition",
        "`ignore Id, Name`",
        aliases="drop",
        naivebayes=(("ignore id", "or keep a, b"),),
    ),
    Keyword("weight", "definition", "`weight n`", naivebayes=(("weight n", "a column of counts"),)),
    Keyword("missing", "definition", '`missing "-"`, or `missing chol: 0` for one column'),
    Keyword(
        "categorical",
        "definition",
        "`categorical Zip` or `categorical *`",
        naivebayes=(("categorical zip", "or gaussian age"),),
    ),
    Keyword("gaussian", "definition", "`gaussian Age, Fare` or `gaussian *`"),
    Keyword(
        "text",
        "definition",
        "`text Body`, `text Body as presence` or `text Body as pairs`",
        follows=(Follow(r".*\sas\s+", "presence pairs"), Follow(r".*[^,\s]\s+", "as")),
        naivebayes=(("text message", "a bag of words"),),
    ),
    Keyword(
        "date",
        "definition",
        "`date Signup as month, weekday`",
        follows=(
            Follow(r".*\sas\s+(?:\w+,\s*)*", "year month day weekday hour"),
            Follow(r".*[^,\s]\s+", "as"),
        ),
        naivebayes=(("date signup as month", "or weekday, hour"),),
    ),
    Keyword(
        "bins",
        "definition",
        "`bins Age at 18, 65`, `bins Fare into 4` or `bins * by class`",
        aliases="discretize discretise",
        follows=(Follow(r".*\sby\s+", "class"), Follow(r".*[^,\s]\s+", "at into by")),
        naivebayes=(("bins age at 18, 65", "or into 4, by class"),),
    ),
    Keyword(
        "smooth",
        "definition",
        "`smooth none`, `smooth laplace`, `smooth 0.5` or `smooth m = 4`",
        aliases="laplace alpha",
        follows=(Follow("", "none laplace m", "variables"), Follow(r"\S+\s+", "none laplace m")),
        bayesnet=(_SMOOTH_CARD,),
        naivebayes=(_SMOOTH_CARD,),
    ),
    Keyword(
        "prior",
        "definition",
        "`prior uniform` or `prior yes 0.1, no 0.9`",
        follows=(Follow("", "uniform", "states"), Follow(r".*,\s*", also="states")),
        naivebayes=(("prior uniform", "or yes 0.1, no 0.9"),),
    ),
    Keyword(
        "variance",
        "definition",
        "`variance sample` or `variance population`",
        follows=(Follow("", "sample population"),),
    ),
    Keyword(
        "hidden",
        "definition",
        "`hidden Type`",
        aliases="latent",
        bayesnet=(("hidden Type", "learned by EM"),),
    ),
    Keyword(
        "learn",
        "definition",
        "`learn structure`, `learn tree` or `learn tables by em from written`",
        follows=(
            Follow("", "structure tables tree"),
            Follow(r"structure\s+", "by with"),
            Follow(r"tables\s+", "by from"),
            Follow(r"tables\s+by\s+\w+\s+", "from"),
            Follow(r".*\sfrom\s+", "written"),
            Follow(r"(?:tree|structure\s+by\s+\w+)\s+", "with"),
            Follow(r".*\swith\s+\S+\s+", "resamples"),
            Follow(r"structure\s+by\s+", "bic bdeu"),
            Follow(r"tables\s+by\s+", "em gradient"),
        ),
        bayesnet=(("learn structure", "or learn tree"),),
        naivebayes=(("learn tree", "tree-augmented"),),
    ),
    Keyword(
        "tune",
        "definition",
        "`tune`, on a line of its own",
        aliases="calibrate",
        naivebayes=(("tune", "weigh the evidence"),),
    ),
    Keyword(
        "decision",
        "definition",
        "`decision Treat` or `decision Umbrella: take, leave`",
        bayesnet=(("decision Coat", "a choice"),),
    ),
    Keyword(
        "utility",
        "definition",
        "`utility Fee(Test) = yes -10, no 0`; a colon in place of = opens indented rows",
        bayesnet=(("utility(Wet) = yes -5, no 0", "or U(…), loss(…)"),),
    ),
    Keyword(
        "loss",
        "definition",
        "`loss(guess = good, risk = bad) = 5`; a colon in place of = opens indented rows",
        naivebayes=(("loss(guess = no, play) = 5", "price a mistake"),),
    ),
    Keyword(
        "sequence",
        "definition",
        "`sequence`, or `sequence Patient` where a column tells the sequences apart",
        bayesnet=(("sequence Patient", "rows are steps: X[t]"),),
    ),
    Keyword("forbid", "definition", "`forbid A -> B`"),
    Keyword("parents", "definition", "`parents 3`"),
    Keyword("steps", "definition", "`steps 1`", aliases="iterations"),
    Keyword("seed", "definition", "`seed 7`"),
)

_QUESTIONS = (
    Keyword(
        "classify",
        "question",
        '`classify outlook = sunny, Body = "win a prize"`',
        naivebayes=(("classify sunny, age = 30", "the working"), ('classify message = "win now"', "a text")),
    ),
    Keyword(
        "explain",
        "question",
        "`explain P(Cancer | Positive)`",
        follows=(
            Follow("", "P( approximate decide value"),
            *(one._replace(after=rf"approximate\s+{one.after}") for one in _SAMPLER_FOLLOWS),
            Follow(r".*\seliminating\s+(?:[^,]+,\s*)*", also="variables"),
            Follow(r".*\)\s+", "eliminating"),
        ),
        takes_probability=True,
        bayesnet=(("explain P(Hose | Wet)", "the working"),),
        naivebayes=(("explain P(play | windy)", "Bayes' rule"),),
    ),
    Keyword(
        "map",
        "question",
        "`map Cancer | Positive` or `map | Positive`",
        aliases="mpe argmax",
        bayesnet=(("map | Wet", "likeliest states"),),
    ),
    Keyword(
        "independent",
        "question",
        "`independent A, B`, `independent A, B | C` or `independent {A, B}, {C, D} | E`",
        bayesnet=(("independent Sky, Hose | Wet", "yes or no, and why"),),
    ),
    Keyword("blanket", "question", "`blanket Alarm`", bayesnet=(("blanket Hose", "its Markov blanket"),)),
    Keyword("parameters", "question", "`parameters`, on a line of its own", aliases="params"),
    Keyword("equivalent", "question", "`equivalent A <- B -> C` or `equivalent A -> B; C -> D`"),
    Keyword(
        "score",
        "question",
        "`score` or `score by bdeu`",
        aliases="bic bdeu",
        follows=(Follow("", "by"), Follow(r"by\s+", "bic bdeu")),
    ),
    Keyword(
        "adjust",
        "question",
        "`adjust Drug -> Recovery` or `adjust Drug -> Recovery for Age`",
        follows=(Follow(r".*(?:->|→)\s*\S+\s+", "for"),),
        bayesnet=(("adjust Hose -> Wet", "the back doors"),),
    ),
    Keyword(
        "informative",
        "question",
        "`informative Cancer | Smoker`",
        bayesnet=(("informative Wet", "what to check"),),
        naivebayes=(("informative play", "what to check"),),
    ),
    Keyword(
        "decide",
        "question",
        "`decide` or `decide Umbrella | Forecast = bad`",
        bayesnet=(("decide Coat | Hose", "the best option"),),
    ),
    Keyword(
        "value",
        "question",
        "`value`, `value Forecast` or `value Oil for Drill | Test`",
        aliases="vpi evpi voi",
        follows=(Follow(r".*\sfor\s+", also="variables"), Follow(r"[^|]*[^,\s]\s+", "for")),
        bayesnet=(("value Sky", "worth knowing?"),),
    ),
    Keyword(
        "sensitivity",
        "question",
        "`sensitivity P(Cancer | Positive)`",
        follows=(_BEFORE_PROBABILITY,),
        takes_probability=True,
        bayesnet=(("sensitivity P(Wet)", "what matters"),),
    ),
    Keyword(
        "interval",
        "question",
        "`interval Bias | 7 times Heads` or `interval 90% P(Cancer | Smoker)`",
        aliases="credible",
        follows=(Follow(r"(?:\S+%\s+)?", "P(", "variables"),),
        takes_probability=True,
        bayesnet=(("interval 90% P(Wet)", "how far data settles it"),),
    ),
    Keyword(
        "solve",
        "question",
        "`solve P(Fair) for P(Crit) = 0.137`",
        follows=(Follow("", "P( U("), Follow(r".*\sfor\s+", "P( decide"), Follow(r".*\)\s+", "for")),
        takes_probability=True,
        bayesnet=(("solve P(Hose) for P(Wet) = 0.5", "work back"),),
    ),
    Keyword(
        "approximate",
        "question",
        "`approximate 50000 P(A | B)`, `approximate P(A) by gibbs` or `approximate P(A) using 0.31, 0.58`",
        follows=_SAMPLER_FOLLOWS,
        takes_probability=True,
        bayesnet=(("approximate P(Wet)", "or by gibbs"),),
    ),
    Keyword(
        "evaluate",
        "question",
        "`evaluate`, `evaluate 5 folds for Cancer` or `evaluate on test_df against logistic, tree`",
        aliases="test accuracy",
        follows=(
            Follow(r"(?:.*\s)?on\s+(?:example\s+)?", "example", "tables"),
            Follow(r".*against\s+(?:\w+,\s*)*", "logistic tree boosting"),
            Follow(r"(?:.*\s)?for\s+", also="variables"),
            Follow(r"\d+\s+", "folds"),
            Follow(r"(?:.*\s)?", "on against for"),
        ),
        naivebayes=(
            ("evaluate", "10 folds"),
            ("evaluate on test_df", "held-out rows"),
            ("evaluate against logistic, tree", "baselines"),
        ),
    ),
    Keyword(
        "predict",
        "question",
        '`predict new_df` or `predict "new.csv" into "scored.csv"`; one case takes classify',
        follows=(
            Follow(r"(?:example\s+)?", "example", "tables"),
            Follow(r".*\sinto\s+", also="files"),
            Follow(r".*\sfor\s+", also="variables"),
            Follow(r".*\S\s+", "into for"),
        ),
        checkable=False,
        naivebayes=(('predict df into "out.csv"', "score a table"),),
    ),
    Keyword(
        "sample",
        "question",
        "`sample 10` or `sample 10 | Smoker`",
        aliases="simulate",
        bayesnet=(("sample 10 | Wet", "draw rows"),),
        naivebayes=(("sample 10 | play", "draw rows"),),
    ),
    Keyword(
        "show",
        "question",
        "`show graph`, `show tables`, `show joint`, `show data` or `show Grade`",
        aliases="plot draw print display",
        follows=(
            Follow("", "graph tables joint data arcs steps moral junction equivalence", "variables"),
            Follow(r"moral\s+", "graph"),
            Follow(r"junction\s+", "tree"),
            Follow(r"equivalence\s+", "class"),
            Follow(r"graph\s+", "with"),
            Follow(r"graph\s+with\s+", "names tables beliefs"),
        ),
        checkable=False,
        bayesnet=(("show graph", "or tables, Wet"),),
        naivebayes=(("show tables", "or data, age"),),
    ),
    Keyword(
        "whatif",
        "question",
        "`whatif` or `whatif Smoker, not XRay`",
        checkable=False,
        bayesnet=(("whatif Wet", "the live graph"),),
        naivebayes=(("whatif sunny", "the live form"),),
    ),
    Keyword(
        "expect",
        "question",
        "`expect P(A | B) is 0.21` or `expect P(A) is 0.78 within 0.005`",
        aliases="assert check",
        follows=(
            Follow("", also="questions"),
            Follow(r".*\sis\s+\S+\s+", "within"),
            Follow(r".*\)\s+", "is"),
        ),
        takes_probability=True,
        checkable=False,
        bayesnet=(("expect P(Wet) is 0.37", "a check"),),
        naivebayes=(("expect classify sunny is no", "a check"),),
    ),
    Keyword(
        "quiz",
        "question",
        '`quiz "Is she ill?" P(Cancer | Positive)`',
        follows=(Follow(r'(?:".*"\s+)?', also="questions"),),
        takes_probability=True,
        checkable=False,
        bayesnet=(('quiz "Is it wet?" P(Wet)', "an answer box"),),
        naivebayes=(('quiz "Will we?" P(play | sunny)', "an answer box"),),
    ),
    Keyword(
        "save",
        "question",
        '`save "lung.bif"`',
        aliases="export",
        follows=(
            Follow("", also="files"),
            Follow(r'".*\.(?:svg|pdf|png)"\s+', "with"),
            Follow(r".*\swith\s+", "names tables beliefs"),
        ),
        checkable=False,
        bayesnet=(('save "lung.bif"', "by the ending"),),
        naivebayes=(('save "shop.json"', "by the ending"),),
    ),
)

KEYWORDS = {keyword.word: keyword for keyword in (*_DEFINITIONS, *_QUESTIONS)}
ALIASES = {alias: keyword for keyword in KEYWORDS.values() for alias in keyword.aliases.split()}

# Words that stand inside a statement: in an event or evidence, and after the = of a table's entry.
EVENT_WORDS = ("and", "or", "not", "in", "times", "do(", "likelihood(", "belief(")
ROW_WORDS = ("uniform", "noisyor", "normal(", "binomial(", "poisson(", "beta(")
# Other spellings that the editor colours, and Tab does not offer.
_NUMBER_WORDS = ("E[", "E(", "Var(", "SD(", "mean(", "max(", "min(", "abs(", "at least")
NOTATION_WORDS = (
    *_NUMBER_WORDS,
    "U(",
    "loss(",
    "EU(",
    "MEU(",
    "P(",
    "P[",
    "Pr(",
    "Pr[",
    "N(",
    "gaussian(",
    "find",
    "what is",
    "given",
    "independent of",
)

# The statements that start with no keyword open each half of a card.
_CARD_OPENINGS: dict[tuple[str, StatementKind], tuple[CardLine, ...]] = {
    ("bayesnet", "definition"): (
        ("Sky: sunny, cloudy", "states; else yes, no"),
        ("Sky, Hose -> Wet", "arcs"),
        ("P(Hose) = 0.2", "an entry"),
        ("P(Sky) = sunny 0.7, cloudy 0.3", "a row"),
        ("P(Wet | Sky, Hose):", "a table, with rows"),
        ("    sunny, no: 0.1", "like this; * is any"),
        ("P(C | A) = noisyor A 0.4", "noisy-OR"),
        ("Either = Hose or Wet", "a logical variable"),
        ("Sum = D1 + D2", "a computed one"),
        ("K ~ binomial(10, 0.5)", "or poisson, normal, beta"),
        ("P(X[t] | X[t-1]) = 0.7", "every step; X[0] starts"),
    ),
    ("bayesnet", "question"): (
        ("P(Sky | Wet, not Hose)", "a posterior"),
        ("P(Wet | do(Hose))", "intervene"),
        ("P(Bias | 7 times Heads)", "repeated trials"),
        ("E[Sum | D1 = 3]", "or Var, SD"),
    ),
    ("naivebayes", "definition"): (),
    ("naivebayes", "question"): (("P(play | sunny, not windy)", "a posterior"),),
}


def card_lines(magic: str, kind: StatementKind) -> list[CardLine]:
    """One half of a magic's card."""
    lines = list(_CARD_OPENINGS[magic, kind])
    for keyword in KEYWORDS.values():
        if keyword.kind == kind:
            lines += keyword.bayesnet if magic == "bayesnet" else keyword.naivebayes
    return lines
