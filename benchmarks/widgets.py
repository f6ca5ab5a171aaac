"""Click to repaint in real JupyterLab, with the kernel's round trip and inference included."""

import json
import random
import statistics

from benchmarks.race import Race, duration
from tests.lab import Lab

TARGETS = {"alarm": 0.1, "hepar2": 0.1, "pigs": 0.3}  # seconds

# From the click until the frame that shows the new evidence has been painted.
_CLICK = """state => new Promise(done => {
    const before = state.getAttribute("aria-pressed");
    const watcher = new MutationObserver(() => {
        if (state.getAttribute("aria-pressed") === before) return;
        watcher.disconnect();
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
    });
    watcher.observe(state, {attributes: true});
    const start = performance.now();
    state.dispatchEvent(new MouseEvent("click", {bubbles: true}));
})"""


def run(race: Race) -> None:
    race.heading("Live graph: click to repaint")
    with Lab() as lab:
        book = lab.open()
        for name, target in TARGETS.items():
            if race.only and name not in race.only:
                continue
            path = json.dumps(str(race.corpus / "bnlearn" / f"{name}.bif.gz"), ensure_ascii=False)
            output = book.run(f"%%bayesnet --quiet\nuse {path}\nwhatif")
            _measure(race, book, name, target)
            whole = output.get_by_role("button", name="Show all")
            if whole.count():
                whole.click()
                book.settle()
                _measure(race, book, name, target)
            book.command("notebook:clear-all-cell-outputs")


def _measure(race: Race, book, name: str, target: float) -> None:
    """Observe five states, one after another, and start again."""
    rng, seconds = random.Random(0), []
    states = book.output.locator('.bm-w-node[data-kind=""] .bm-w-state:not([aria-disabled])')
    states.first.wait_for()  # a view shows only once its kernel has answered
    for _ in range(1 if race.quick else 8):
        for _ in range(2 if race.quick else 5):
            state = states.nth(rng.randrange(states.count()))
            state.scroll_into_view_if_needed()
            book.settle()
            seconds.append(state.evaluate(_CLICK) / 1000)
        book.button("Reset").click()
        book.settle()
    drawn, median = book.output.locator(".bm-w-node").count(), statistics.median(seconds)
    verdict = "within" if median < target else "OVER"
    race.note(
        f"{name}, {drawn} variables drawn",
        f"median {duration(median):>9}  worst {duration(max(seconds)):>9}  {verdict} {duration(target)}",
    )
