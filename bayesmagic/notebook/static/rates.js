// Each press is a request of its own, so none is lost however fast they come.
function makeCounter(view, name, counter) {
  const entry = makeEntry(view, {
    label: `Times ${name}`,
    placeholder: "0",
    request: (value) => ({ action: "count", counter, value }),
  });
  function stepper(text, by, label) {
    function press() {
      entry.drop();
      view.ask({ action: "step", counter, by });
    }
    return button(text, press, { "aria-label": `${label} ${name}` });
  }
  const control = h("span.control.counter", {}, stepper("−", -1, "One fewer"), entry.box, stepper("+", 1, "One more"));
  return { entry, element: h("div.field", {}, h("span", {}, `times ${name}`), control, entry.complaint) };
}

function render({ model, el }) {
  const view = makeView(model, el, "What-if rates");
  const counters = model.get("counters").map(({ name }, counter) => makeCounter(view, name, counter));
  const fields = model.get("controls").map((spec) => {
    const control = makeControl(view, spec, (value) => ({ action: "set", v: spec.v, value }));
    return { spec, control, element: h("div.field", {}, h("span", {}, spec.name), control.element, control.complaint) };
  });

  const chips = makeChips(view);
  const posterior = h("div.posterior.figures", { role: "status" });
  const inputs = [...counters, ...fields].map((field) => field.element);
  const hint = inputs.length ? "Say what was seen, and watch the density move." : "";
  const form = inputs.length > 0 && h("div.form.counters", {}, h("div.fields", {}, inputs));
  view.body.append(
    h("div.bar-of-tools", {}, h("span.hint", {}, hint), chips.element, h("span.tools", {}, makeResetButton(view))),
    h("div.columns", {}, form, posterior),
  );

  return view.start((frame) => {
    chips.draw(frame.chips);
    fill(posterior, frame.posterior);
    counters.forEach(({ entry }, counter) => entry.show(frame.counts[counter]));
    for (const { spec, control } of fields) control.show(frame.values[spec.v]);
  });
}

export default { render };
