// One variable's panel: its CPD as panel.py describes it, and a control if the box cannot show all its states.

// A slider and a box for one number. `slide` gets the text of the new value.
function makeEntry({ name, label }, slide) {
  const slider = h("input", { type: "range", min: 0, max: 1, step: 0.01, "aria-label": label });
  const box = h("input", { type: "text", spellcheck: "false", "aria-label": `${label} as a number` });
  let typing = false;
  slider.addEventListener("input", () => {
    box.value = slider.value;
    slide(slider.value);
  });
  box.addEventListener("input", () => (typing = true));
  box.addEventListener("change", () => slide(box.value));
  for (const done of ["change", "blur"]) box.addEventListener(done, () => (typing = false));
  return {
    element: h("div.entry", {}, h("span", { title: name }, name), slider, box),
    show({ value, text }, settled) {
      if (typing || (!settled && document.activeElement === slider)) return;
      slider.value = value;
      box.value = text;
    },
  };
}

// One row of a table: a heading, and its sliders or its formula.
function makeRow(view, panel, { table, row, given, inline, formula, sliders = [] }) {
  const entries = sliders.map((slider) => {
    const address = { v: panel.v, table, row, state: slider.state };
    return makeEntry(slider, (value) => view.ask({ action: "slide", ...address, value }, JSON.stringify(address)));
  });
  const mark = h("span.mark", {}, "changed");
  const heading = !inline && h("div.given", {}, !panel.pickers?.length && given, mark);
  const content = formula ? h("div.formula", {}, formula) : entries.map((entry) => entry.element);
  const element = h(inline ? "div.row.inline" : "div.row", {}, heading, content);
  return {
    element,
    show(latest, settled) {
      mark.hidden = !latest.edited;
      element.classList.toggle("bm-w-edited", Boolean(latest.edited));
      entries.forEach((entry, i) => entry.show(latest.sliders[i], settled));
    },
  };
}

// A list for each parent, which together pick the row on show.
function makePickers(view, { v, pickers = [] }) {
  const lists = pickers.map(({ states, value }) => {
    const list = h("select", {}, states.map((state, i) => h("option", { value: i }, state)));
    list.value = value;
    list.addEventListener("change", () => view.ask({ action: "pick", v, row: lists.map((each) => Number(each.value)) }));
    return list;
  });
  const fields = lists.map((list, i) => h("label.field", {}, h("span", {}, pickers[i].name), list));
  return {
    element: lists.length > 0 && h("div", {}, h("div.given", {}, "The table's row for"), fields),
    show: (latest) => lists.forEach((list, i) => (list.value = latest[i].value)),
  };
}

function makeCauseSearch(view, { v, search }) {
  const input = h("input", { type: "search", value: search.text, placeholder: search.hint, "aria-label": "Find a cause" });
  input.addEventListener("input", () => view.ask({ action: "search", v, text: input.value }, "search"));
  return input;
}

function makePanel(view, { intervening, onClose, canFocus }) {
  const element = h("div.panel", { role: "group", hidden: true });
  element.addEventListener("keydown", (event) => event.key === "Escape" && onClose());
  let parts = null;

  // All but the rows, which change as the user picks or searches. What has the focus then stays in place.
  function build(panel) {
    const { v } = panel;
    const set = (value) => view.ask({ action: "set", v, value, do: intervening() }, v);
    const control = panel.control && makeControl(panel.control, set);
    const restore = button("Reset table", () => view.ask({ action: "restore", v }));
    const neighbours = button("Show neighbours", () => view.ask({ action: "focus", v }));
    const close = button("×", onClose, { class: "bm-w-link", "aria-label": "Close the table" });
    const pickers = makePickers(view, panel);
    const list = h("div");
    const more = h("div.hint");
    put(element, "aria-label", `The table of ${panel.name}`);
    element.replaceChildren(
      h("div.panel-head", {}, h("b", {}, panel.title ?? panel.name), close),
      panel.search ? makeCauseSearch(view, panel) : "",
      h(
        "div.panel-body",
        {},
        control && h("div.field", {}, h("span", {}, "Evidence"), control.element),
        panel.definition && h("code.definition", {}, panel.definition),
        panel.note && h("div.given", {}, panel.note),
        pickers.element,
        list,
        more,
      ),
      h("div.tools", {}, panel.rows && restore, canFocus() && neighbours),
    );
    return { v, control, pickers, restore, close, list, more, rows: [], rowsKey: null };
  }

  function drawControl(panel, settled) {
    if (settled) parts.control.show(panel.value);
    parts.control.options?.forEach((option, i) => {
      const state = panel.control.states[i];
      const posterior = panel.value == null && panel.posteriors?.[i];
      say(option, posterior ? `${state} · ${posterior}` : state);
      option.disabled = posterior === "0" && !intervening();
    });
  }

  function drawRows(panel, settled) {
    const key = JSON.stringify(panel.rows.map(({ table, row, given }) => [table, row, given]));
    if (key !== parts.rowsKey) {
      parts.rowsKey = key;
      parts.rows = panel.rows.map((row) => makeRow(view, panel, row));
      parts.list.replaceChildren(...parts.rows.map((row) => row.element));
    }
    parts.rows.forEach((row, i) => row.show(panel.rows[i], settled));
  }

  // `settled` is false while the user is ahead of the kernel: the control in hand is then left alone.
  function draw(panel, edited, settled) {
    element.hidden = !panel;
    if (panel?.v !== parts?.v) parts = panel && build(panel);
    if (!panel) return;
    parts.restore.disabled = !edited.includes(panel.v);
    say(parts.more, panel.more ?? "");
    if (settled) parts.pickers.show(panel.pickers);
    if (panel.control) drawControl(panel, settled);
    if (panel.rows) drawRows(panel, settled);
  }

  return { element, draw, focus: () => parts?.close.focus({ preventScroll: true }) };
}
