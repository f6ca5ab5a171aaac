function render({ model, el }) {
  const view = makeView(model, el, "Quiz");
  const { prompt, placeholder } = model.get("frame");
  const size = Math.max(32, placeholder.length); // so that the form of the answer can be read whole
  const box = h("input", { type: "text", placeholder, size, spellcheck: "false", autocomplete: "off", "aria-label": "Your answer" });
  const check = () => view.ask({ action: "check", typed: box.value });
  box.addEventListener("input", () => view.update());
  onSubmit(view.body, check);
  const reveal = button("Show the working", () => view.ask({ action: "working" }));
  const verdict = h("div.verdict", { role: "status" });
  const working = h("div");
  view.root.classList.add("bm-w-quiz");
  view.body.append(
    h("div.prompt", {}, prompt),
    h("div.toolbar", {}, box, button("Check", check, { class: "bm-w-main" }), reveal),
    verdict,
    working,
  );
  return view.start((frame) => {
    setAttr(verdict, "data-correct", frame.correct);
    setHtml(verdict, frame.checked === box.value ? frame.verdict : "");
    setText(reveal, frame.working ? "Hide the working" : "Show the working");
    setHtml(working, frame.working);
  });
}

export default { render };
