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
  const fields = model.get("controls").map((spec) => makeField(view, spec));

  const form = h("div.form.counters", {}, h("div.fields", {}, [...counters, ...fields].map((field) => field.element)));
  const paintForm = layOutForm(view, "Say what was seen, and watch the density move.", form, fields);

  return view.start((frame) => {
    paintForm(frame);
    counters.forEach(({ entry }, counter) => entry.show(frame.counts[counter]));
  });
}

export default { render };
