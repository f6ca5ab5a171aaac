// A form control for one variable, as controls.py describes it. `request(value)` makes the message that sets it.

function makeControl(view, spec, request) {
  return spec.kind === "choice" ? makeListControl(view, spec, request) : makeTypedControl(view, spec, request);
}

// A control under its variable's name, which sets that variable.
function makeField(view, spec) {
  const control = makeControl(view, spec, (value) => ({ action: "set", v: spec.v, value }));
  return { spec, control, element: h("div.field", {}, h("span", {}, spec.name), control.element, control.complaint) };
}

// Lays out a view whose `form` stands beside a posterior. Returns the function that paints those and the `fields`.
function layOutForm(view, hint, form, fields) {
  const chips = makeChips(view);
  const posterior = h("div.posterior.figures", { role: "status" });
  view.body.append(
    h("div.toolbar", {}, h("span.hint", {}, hint), chips.element, h("span.tools", {}, makeResetButton(view))),
    h("div.columns", {}, form, posterior),
  );
  return (frame) => {
    chips.draw(frame.chips);
    setHtml(posterior, frame.posterior);
    for (const { spec, control } of fields) control.show(frame.values[spec.v]);
  };
}

function makeListControl(view, spec, request) {
  const options = spec.states.map((state, i) => h("option", { value: i }, state));
  const select = h("select", { "aria-label": spec.name }, h("option", { value: "" }, "(unknown)"), options);
  select.addEventListener("change", () => view.ask(request(select.value === "" ? null : Number(select.value)), select));
  return {
    element: h("span.control", {}, select),
    options,
    show(value) {
      if (view.awaits(select)) return;
      if (select.value !== String(value ?? "")) select.value = value ?? "";
      setAttr(select, "title", spec.states[value] ?? "");
      select.classList.toggle("bm-w-known", value != null);
    },
  };
}

// A box for a text, a state's name or a number. An empty one is unknown.
function makeTypedControl(view, spec, request) {
  const range = { min: spec.low, max: spec.high, step: spec.step, "aria-label": `${spec.name} slider` };
  const { box, slider, complaint, enter, show } = makeEntry(view, {
    label: spec.name,
    placeholder: "unknown",
    lines: spec.kind === "text" ? 4 : null,
    range: spec.kind === "number" ? range : null,
    request,
  });
  function empty() {
    enter("");
    box.focus(); // the button hides itself
  }
  const clear = button("×", empty, { class: "bm-w-link", "aria-label": `Make ${spec.name} unknown` });
  return {
    element: h(`span.control.${spec.kind}-control`, {}, slider, box, clear),
    complaint,
    show(value) {
      show(value ?? "", value ?? (spec.low + spec.high) / 2);
      box.classList.toggle("bm-w-known", value != null);
      clear.style.visibility = box.value ? "" : "hidden";
      if (!slider) return;
      slider.classList.toggle("bm-w-unset", value == null);
      setAttr(slider, "aria-valuetext", value ?? "unknown");
    },
  };
}
