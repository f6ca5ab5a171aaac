const FILTER_FROM = 12; // features

function render({ model, el }) {
  const view = makeView(model, el, "What-if classifier");
  const fields = model.get("controls").map((spec) => {
    const control = makeControl(view, spec, (value) => ({ action: "set", v: spec.v, value }));
    return { spec, control, element: h("div.field", {}, h("span", {}, spec.name), control.element, control.complaint) };
  });

  const filter = h("input", { type: "search", placeholder: `Find one of ${fields.length} features`, "aria-label": "Find a feature" });
  filter.hidden = fields.length <= FILTER_FROM;
  filter.addEventListener("input", () => {
    const word = filter.value.trim().toLowerCase();
    for (const { spec, control, element } of fields) {
      element.hidden = !spec.name.toLowerCase().includes(word) && !control.complaint?.textContent;
    }
  });

  const chips = makeChips(view);
  const posterior = h("div.posterior.figures", { role: "status" });
  const working = h("div.working.figures");
  view.body.append(
    h(
      "div.bar-of-tools",
      {},
      h("span.hint", {}, "Describe a case. Any feature can stay unknown."),
      chips.element,
      h("span.tools", {}, makeResetButton(view)),
    ),
    h(
      "div.columns",
      {},
      h("div.form", {}, filter, h("div.fields", {}, fields.map((field) => field.element))),
      posterior,
    ),
    working,
  );

  return view.start((frame) => {
    chips.draw(frame.chips);
    fill(posterior, frame.posterior);
    fill(working, frame.working);
    for (const { spec, control } of fields) control.show(frame.values[spec.v]);
  });
}

export default { render };
