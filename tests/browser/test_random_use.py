"""Each view is used at random. After every action, the screen must be what its copied text gives."""

import base64
import random
import re

import pytest
import scenes
from diagrams import OUTING

import bayesmagic as bm

NETWORK = (
    scenes.LAWN
    + """\
P(Season) = dry 0.5, "mild one" 1/3, wet 1/6
P(Slip | Wet, Cloudy) = noisyor Wet 0.6, Cloudy 0.1, leak 0.01
Trouble = Slip or Rain
P(Temp | Cloudy):
    yes: normal(12, 4)
    no:  normal(21, 5)
"""
)
LEARNED = "data example weather\nplay -> outlook\nplay -> windy\nwindy -> humidity\n"
MESSAGES = """\
data:
    note,         day, size, label
    win cash,     mon, 1.5,  spam
    win a prize,  wed, 2.5,  spam
    lunch now,    mon, 7.25, ham
    see you now,  tue, 3.5,  ham
text note
gaussian size
smooth none
"""
COIN = "P(Bias) = beta(2, 3)\nP(Heads | Bias) = Bias\nP(Win | Bias) = Bias\n"
MACHINE = """\
P(Worn[1]) = 0.2
P(Worn[t] | Worn[t-1]) = 0.8
P(Worn[t] | not Worn[t-1]) = 0.1
P(Noise[t] | Worn[t]) = normal(3, 1)
P(Noise[t] | not Worn[t]) = normal(0, 1)
"""
ELIMINATION = "explain P(Burglary | JohnCalls, MaryCalls) eliminating Alarm, Earthquake"
TYPED = ["0", "1", "0.2", "1/3", "35%", "0,25", "18.5", "1,200", "1/", "-2", ""]
COUNTS = ["1", "7", "12", "0", "1/3", ""]
TEXTS = ["win", "win lunch", "see you", "now", "zebra", ""]
KEYS = ["Enter", "Shift+Enter", "Tab", "Control+z", "Escape", "Backspace"]
FIGURES = ["copied", "states", "summary", "classes", "table", "density", "plot"]

SEEN = """selector => [...live.querySelectorAll(selector)].filter(
    element => element.checkVisibility({visibilityProperty: true}))"""
# All that can be seen of a view.
READ = """live => {
    const seen = SEEN;
    const cells = row => [...row.cells].map(cell => cell.textContent);
    const label = element => element.getAttribute("aria-label");
    return {
        copied: seen(".bm-w-copyable code").map(code => code.textContent).join(""),
        marked: seen("[aria-invalid=true]").length,
        states: seen(".bm-w-state .bm-w-number").map(text => [label(text.parentNode), text.textContent]),
        summary: seen(".bm-w-summary").map(text => text.textContent.split(" = ")[1]),
        classes: seen(".bm-w-posterior tr").map(cells),
        table: seen(".bm-w-table tr").map(cells),
        entries: seen(".bm-w-entry [type=range]").map(slider => [label(slider), slider.nextSibling.value]),
        density: seen(".bm-w-posterior .bm-line b").map(name => name.textContent)[0],
        cells: seen(".bm-w-strip :is(button, input)").map(cell => [label(cell), cell.value]),
        plot: seen("div.bm-w-figures:not(.bm-w-posterior) img").map(image => image.src)[0],
        place: seen(".bm-w-steps [role=status]").map(counter => counter.textContent)[0],
        headings: seen(".bm-w-step .bm-heading").map(heading => heading.textContent),
        controls: seen(".bm-w-control :is(select, textarea, [type=text])").map(
            box => [label(box), box.options ? box.value && box.selectedOptions[0].text : box.value]),
    };
}""".replace("SEEN", SEEN)


def value(text):
    """A figure as it is printed or typed."""
    if text.startswith("1 − "):
        return 1 - float(text[4:])
    above, _, below = text.replace(",", ".").replace("%", "/100").partition("/")
    return float(above) / float(below or 1)


def near(number):
    return pytest.approx(number, rel=6e-4, abs=1e-300)


def act(rng, live, keyboard, typed):
    """Use one of the controls on show, and say how. Boxes are favoured, since most can go wrong there."""
    kinds = {
        "state": (".bm-w-state:not([aria-disabled])", 3),
        "name": (".bm-w-title", 2),
        "button": ("fieldset button:enabled", 2),
        "list": ("select:enabled", 2),
        "slider": ("[type=range]:enabled", 2),
        "box": ("[type=text]:enabled", 5),
        "text": ("textarea:enabled", 4),
    }
    selectors = [selector for selector, _ in kinds.values()]
    counts = live.evaluate(f"(live, all) => all.map(one => ({SEEN})(one).length)", selectors)
    weights = [weight if count else 0 for (_, weight), count in zip(kinds.values(), counts, strict=True)]
    [kind] = rng.choices(list(kinds), weights)
    chosen = [kinds[kind][0], rng.randrange(counts[list(kinds).index(kind)])]
    if kind == "list":
        keys = [rng.choice(["ArrowUp", "ArrowDown", "Home", "End"])]
    elif kind == "slider":
        keys = rng.choices(["PageUp", "PageDown", "Home", "End"], k=2)
    elif kind in ("box", "text"):
        text = rng.choice(typed if kind == "box" else TEXTS)
        keys = ["Control+a", *(text or ["Delete"]), *rng.sample(KEYS, rng.randrange(2))]
    else:
        keys = ["Enter"]
    live.evaluate(f"(live, [selector, i]) => ({SEEN})(selector)[i].focus()", chosen)
    for key in keys:
        keyboard.press(key)
    return kind, keys


def rebuilt(copied, model):
    """The model and the evidence that the text gives, and the answer to its question."""
    changes, _, question = copied.rpartition("\n")
    if changes:
        model = bm.bayesnet(changes, model=model)
    if not question:
        return model, None
    model.ask(question)
    if question.startswith("classify "):
        return model, question.removeprefix("classify ")
    asked, _, given = question[2:-1].partition(" | ")
    return model, ", ".join(filter(None, ["" if asked in model.variables else asked, given])) or None


def check_posteriors(screen, original):
    model, evidence = rebuilt(screen["copied"], original)
    assert screen["states"] or screen["classes"]
    for event, text in screen["states"]:
        name, state = event.split(" = ")
        assert value(text) == near(model.posterior(name, evidence)[state]), event
    for state, _, text in screen["classes"]:
        assert value(text) == near(model.posterior("label", evidence)[state]), state
    for text in screen["summary"]:
        assert value(text) == near(model.probability(evidence))
    for a, b, c, *chances in (row[: 5 if evidence else 4] for row in screen["table"][1:-1]):
        assert value(chances[0]) == near(model.probability({"A": a, "B": b, "C": c}))
        if evidence and chances[1]:
            assert value(chances[1]) == near(float(model.ask(f"P(A = {a}, B = {b}, C = {c} | {evidence})")))

    for label, text in screen["entries"]:
        if text and (entry := re.fullmatch(r"P\((\w+) = (.+?)(?: \| (.+))?\)", label)):
            parents = dict(pair.split(" = ") for pair in entry[3].split(", ")) if entry[3] else {}
            forced = {f"do({name})": state for name, state in parents.items()}
            assert value(text) == near(model.posterior(entry[1], forced)[entry[2]]), label
    for name, text in screen["controls"]:
        term = re.search(rf'\b{name} = "?([^",)]*)', evidence or "")
        if name in ("Temp", "size") and text.strip():
            assert value(text) == near(float(term[1])), name
        elif name in ("Temp", "size", "note", "day"):
            assert text.strip() == (term[1].replace(r"\n", "\n").strip() if term else ""), name


def check_decision(screen, original):
    changes, _, question = screen["copied"].rpartition("\n")
    model = bm.bayesnet(changes, model=original) if changes else original
    (expected_utility,) = screen["summary"]
    assert value(expected_utility) == near(float(model.ask(question)))
    if question.startswith("decide"):
        utilities = model.ask(question).to_pandas().iloc[0]
        options = [text for event, text in screen["states"] if event.startswith("Umbrella")]
        assert [value(text.removeprefix("✓ ")) for text in options] == near(utilities.tolist())
        assert options[utilities.argmax()].startswith("✓")
    for label, text in screen["entries"]:
        if text and label.startswith("U("):
            forced = ", ".join(f"do({pair})" for pair in label[2:-1].split(", "))
            assert value(text) == near(float(model.ask(f"E[utility | {forced}]"))), label


def check_rate(screen, model):
    """Successes are added to the Beta's a, and failures to its b."""
    counts = {label.removeprefix("Times "): int(text or 0) for label, text in screen["controls"]}
    a, b = 2 + counts["Heads"] + counts["Win"], 3 + counts["not Heads"] + counts["not Win"]
    assert screen["density"] == f"Beta({a}, {b})"
    assert screen["density"] in repr(model.ask(screen["copied"] or "whatif"))


def check_steps(screen, model):
    titles = re.findall(r"^\d\. .*", repr(model.ask(ELIMINATION)), re.MULTILINE)
    if screen["place"]:
        place, count = map(int, re.findall(r"\d+", screen["place"]))
        assert count == len(titles)
        titles = [titles[place - 1]]
    assert screen["headings"] == titles


def check_time(screen, model):
    """The last line of dots is smoothing, on an axis that runs from 0 at y = 192 to 1 at y = 32."""
    svg = base64.b64decode(screen["plot"].partition(",")[2]).decode()
    dots = re.findall(r'<path d="([^"]*h0)"', svg)[-1]
    plotted = [(192 - float(y)) / 160 for y in re.findall(r" ([\d.]+)h0", dots)]
    answer = model.ask(screen["copied"]).to_pandas()["probability"].tolist()
    steps = min(len(plotted), len(answer))  # with no findings, the question has ten
    assert plotted[:steps] == pytest.approx(answer[:steps], abs=1e-3)
    findings = {}
    for label, text in screen["cells"]:
        name, _, state = label.partition(": ")
        if state not in ("", "unknown") or text.strip():
            findings[name] = state or value(text)
    watched = re.match(r"P\(Worn\[t\] = (\w+)", screen["copied"])[1]
    assert plotted[0] == pytest.approx(model.posterior("Worn[1]", findings)[watched], abs=1e-3)


# The magic's line, the cell, the check, and how many actions.
SCENES = {
    "network": ("bayesnet", NETWORK, check_posteriors, 20),
    "learned": ("bayesnet model", LEARNED, check_posteriors, 12),
    "joint": ("bayesnet", scenes.ABC, check_posteriors, 8),
    "classifier": ("naivebayes", MESSAGES, check_posteriors, 18),
    "decision": ("bayesnet", OUTING, check_decision, 10),
    "rate": ("bayesnet", COIN, check_rate, 6),
    "steps": ("bayesnet --quiet", f"use example burglary\n{ELIMINATION}", check_steps, 5),
    "time": ("bayesnet", MACHINE, check_time, 6),
}


@pytest.mark.parametrize("scene", SCENES)
def test_the_screen_is_what_the_copied_text_gives(book, scene):
    line, text, check, actions = SCENES[scene]
    live = book.run(f"%%{line}\n{text}").locator(".bm-live").element_handle()
    model, rng, done, answers = getattr(bm, line.split()[0])(text), random.Random(scene), [], set()
    for _ in range(actions):
        done.append(act(rng, live, book.page.keyboard, COUNTS if scene == "rate" else TYPED))
        book.settle()
        screen = live.evaluate(READ)
        answers.add((screen["copied"], *screen["headings"]))
        try:
            if screen["marked"]:
                assert not any(screen[part] for part in FIGURES)
            else:
                check(screen, model)
        except AssertionError as error:
            raise AssertionError(f"after {done}\nthe screen has {screen}") from error
    assert len(answers) > actions / 4
