// A form control for one variable, as controls.py describes it. `set(null)` makes the variable unknown.

function makeControl(spec, set) {
  return spec.kind === "choice" ? makeListControl(spec, set) : makeTypedControl(spec, set);
}

function makeListControl(spec, set) {
  const options = spec.states.map((state, i) => h("option", { value: i }, state));
  const select = h("select", { "aria-label": spec.name }, h("option", { value: "" }, "(unknown)"), options);
  select.addEventListener("change", () => set(select.value === "" ? null : Number(select.value)));
  return {
    element: h("span.control", {}, select),
    options,
    show(value) {
      select.value = value ?? "";
      select.classList.toggle("bm-w-known", value != null);
    },
  };
}

// A box for a text, a state's name or a number. A number also has a slider.
function makeTypedControl(spec, set) {
  const hint = { "aria-label": spec.name, placeholder: "unknown", spellcheck: "false" };
  const box = spec.kind === "text" ? h("textarea", { ...hint, rows: 4 }) : h("input", { ...hint, type: "text" });
  function enter(text) {
    box.value = text;
    set(text);
  }
  let slider = null;
  if (spec.kind === "number") {
    const range = { type: "range", min: spec.low, max: spec.high, step: spec.step };
    slider = h("input", { ...range, "aria-label": `${spec.name} slider` });
    slider.addEventListener("input", () => enter(slider.value));
  }
  // Half a number or half a state is not yet a mistake.
  const ready = () => spec.kind === "text" || !box.value || (slider && Number.isFinite(Number(box.value)));
  box.addEventListener("input", () => ready() && set(box.value));
  box.addEventListener("change", () => set(box.value));
  const clear = button("×", () => enter(""), { class: "bm-w-link", "aria-label": `Make ${spec.name} unknown` });
  return {
    element: h(`span.control.${spec.kind}-control`, {}, slider, box, clear),
    show(value) {
      if (document.activeElement !== box) box.value = value ?? "";
      box.classList.toggle("bm-w-known", value != null);
      clear.style.visibility = value == null ? "hidden" : "";
      if (!slider) return;
      slider.value = value ?? (spec.low + spec.high) / 2;
      slider.classList.toggle("bm-w-unset", value == null);
      put(slider, "aria-valuetext", value ?? "unknown");
    },
  };
}
