const FILTER_FROM = 12; // features

function render({ model, el }) {
  const view = makeView(model, el, "What-if classifier");
  const fields = model.get("controls").map((spec) => makeField(view, spec));

  const filter = h("input", { type: "search", placeholder: `Find one of ${fields.length} features`, "aria-label": "Find a feature" });
  filter.hidden = fields.length <= FILTER_FROM;
  filter.addEventListener("input", () => {
    const word = filter.value.trim().toLowerCase();
    for (const { spec, control, element } of fields) {
      element.hidden = !spec.name.toLowerCase().includes(word) && !control.complaint?.textContent;
    }
  });

  const form = h("div.form", {}, filter, h("div.fields", {}, fields.map((field) => field.element)));
  const paintForm = layOutForm(view, "Describe a case. Any feature can stay unknown.", form, fields);
  const working = h("div.working.figures");
  view.body.append(working);

  return view.start((frame) => {
    paintForm(frame);
    setHtml(working, frame.working);
  });
}

export default { render };
