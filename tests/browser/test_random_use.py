"""Each view is used at random. After every action, the screen must be what its copied text gives."""

import random
import re

import pytest
import scenes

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
SCENES = {
    "network": ("bayesnet", "", NETWORK),
    "learned": ("bayesnet", "model", LEARNED),
    "joint": ("bayesnet", "", scenes.ABC),
    "classifier": ("naivebayes", "", MESSAGES),
}
STEPS = 25
TYPED = ["0", "1", "0.2", "1/3", "35%", "0,25", "18.5", "1,200", "1/", "-2", ""]
TEXTS = ["win", "win lunch", "see you", "now", "zebra", ""]
KEYS = ["Enter", "Shift+Enter", "Tab", "Control+z", "Escape", "Backspace"]

# All that can be seen of a view.
READ = """live => {
    const seen = selector => [...live.querySelectorAll(selector)].filter(
        element => element.checkVisibility({visibilityProperty: true}));
    const cells = row => [...row.cells].map(cell => cell.textContent);
    const label = element => element.getAttribute("aria-label");
    return {
        copied: seen(".bm-w-copyable code").map(code => code.textContent).join(""),
        marked: seen("[aria-invalid=true]").length,
        states: seen(".bm-w-state .bm-w-number").map(text => [label(text.parentNode), text.textContent]),
        weight: seen(".bm-w-weight").map(text => text.textContent.split(" = ")[1]),
        classes: seen(".bm-w-posterior tr").map(cells),
        table: seen(".bm-w-table tr").map(cells),
        entries: seen(".bm-w-entry [type=range]").map(slider => [label(slider), slider.nextSibling.value]),
        controls: seen(".bm-w-control :is(select, textarea, [type=text])").map(
            box => [label(box), box.options ? box.value && box.selectedOptions[0].text : box.value]),
    };
}"""


def value(text):
    """A figure as it is printed or typed."""
    if text.startswith("1 − "):
        return 1 - float(text[4:])
    above, _, below = text.replace(",", ".").replace("%", "/100").partition("/")
    return float(above) / float(below or 1)


def near(number):
    return pytest.approx(number, rel=6e-4, abs=1e-300)


def act(rng, live):
    """Use one of the controls on show, and say how. Boxes are favoured, since most can go wrong there."""
    kinds = {
        "state": (".bm-w-state:not([aria-disabled])", 3),
        "name": (".bm-w-title", 2),
        "button": ("fieldset button:enabled:visible", 2),
        "list": ("select:enabled", 2),
        "slider": ("[type=range]:enabled", 2),
        "box": ("[type=text]:enabled", 5),
        "text": ("textarea:enabled", 4),
    }
    counts = live.evaluate(
        "(live, all) => all.map(one => live.querySelectorAll(one.replace(':visible', '')).length)",
        [selector for selector, _ in kinds.values()],
    )
    weights = [weight if count else 0 for (_, weight), count in zip(kinds.values(), counts, strict=True)]
    [kind] = rng.choices(list(kinds), weights)
    controls = live.locator(kinds[kind][0])
    control = controls.nth(rng.randrange(controls.count()))
    if kind == "list":
        keys = [rng.choice(["ArrowUp", "ArrowDown", "Home", "End"])]
    elif kind == "slider":
        keys = rng.choices(["PageUp", "PageDown", "Home", "End"], k=2)
    elif kind in ("box", "text"):
        text = rng.choice(TYPED if kind == "box" else TEXTS)
        keys = ["Control+a", *(text or ["Delete"]), *rng.sample(KEYS, rng.randrange(2))]
    else:
        keys = ["Enter"]
    control.focus()
    for key in keys:
        live.page.keyboard.press(key)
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


def check(screen, original):
    if screen["marked"]:
        assert not any(screen[part] for part in ("copied", "states", "weight", "classes", "table"))
        return
    model, evidence = rebuilt(screen["copied"], original)
    assert screen["states"] or screen["classes"]
    for event, text in screen["states"]:
        name, state = event.split(" = ")
        assert value(text) == near(model.posterior(name, evidence)[state]), event
    for state, _, text in screen["classes"]:
        assert value(text) == near(model.posterior("label", evidence)[state]), state
    for text in screen["weight"]:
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


@pytest.mark.parametrize("scene", SCENES)
def test_the_screen_is_what_the_copied_text_gives(book, scene):
    magic, name, text = SCENES[scene]
    live = book.run(f"%%{magic} {name}\n{text}").locator(".bm-live")
    model, rng, done, answers = getattr(bm, magic)(text), random.Random(scene), [], set()
    for _ in range(STEPS):
        done.append(act(rng, live))
        book.settle()
        screen = live.evaluate(READ)
        answers.add(screen["copied"])
        try:
            check(screen, model)
        except AssertionError as error:
            raise AssertionError(f"after {done}\nthe screen has {screen}") from error
    assert len(answers) > 5
