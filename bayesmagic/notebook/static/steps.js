// The stepping view. Its buttons stay above the step, so that they do not move under the pointer.

function render({ model, el }) {
  const view = makeView(model, el, "Steps");
  const move = (by) => view.ask({ action: "move", by });
  const back = button("Back", () => move(-1));
  const next = button("Next", () => move(1), { class: "bm-w-main" });
  const counter = h("span.hint", { role: "status" });
  const whole = button("All steps", () => view.ask({ action: "whole" }), { class: "bm-w-link" });
  const [before, after] = [h("div"), h("div")];
  const graph = h("div.step-graph.figures", { role: "img" });
  const working = h("div.step.figures");
  const tools = h("div.toolbar", {}, back, next, counter, whole);
  view.root.classList.add("bm-w-steps");
  view.body.append(before, tools, h("div.columns", {}, graph, working), after);

  tools.addEventListener("keydown", (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!by || event.altKey || event.metaKey) return;
    event.preventDefault();
    move(by);
  });

  return view.start((frame) => {
    // Not `disabled`, which would drop the focus at the last step.
    setAttr(back, "aria-disabled", frame.place === 0);
    setAttr(next, "aria-disabled", frame.place === frame.count - 1);
    for (const part of [back, next, counter, graph]) part.hidden = frame.whole;
    setText(counter, `Step ${frame.place + 1} of ${frame.count}`);
    setText(whole, frame.whole ? "One step at a time" : "All steps");
    setAttr(graph, "aria-label", frame.alt);
    setHtml(before, frame.before);
    setHtml(graph, frame.graph);
    setHtml(working, frame.working);
    setHtml(after, frame.after);
  });
}

export default { render };
