// One variable's panel: its CPD as panel.py describes it, and a control if the box cannot show all its states.

// A slider and a box for one number of a table.
function makeTableEntry(view, address, { name, label, range = { min: 0, max: 1, step: 0.01 } }) {
  const { slider, box, complaint, show } = makeEntry(view, {
    label: `${label} as a number`,
    range: { ...range, "aria-label": label },
    request: (value, how) => ({ action: "slide", ...address, value, ...how }),
  });
  return {
    element: h("div.entry", {}, h("span", {}, name), slider, box, complaint),
    show({ value, text, typed }) {
      show(text, value);
      box.classList.toggle("bm-w-typed", typed);
    },
  };
}

// One row of a table: a heading, and its sliders or its formula.
function makeRow(view, panel, { table, row, given, inline, formula, sliders = [] }) {
  const entries = sliders.map((slider) => makeTableEntry(view, { v: panel.v, table, row, state: slider.state }, slider));
  const mark = h("span.mark", {}, "changed");
  const heading = !inline && h("div.given", {}, !panel.pickers?.length && given, mark);
  const content = formula ? h("div.formula", {}, formula) : entries.map((entry) => entry.element);
  const note = h("div.hint");
  const element = h(inline ? "div.row.inline" : "div.row", {}, heading, content, note);
  return {
    element,
    show(latest) {
      mark.hidden = !latest.edited;
      element.classList.toggle("bm-w-edited", Boolean(latest.edited));
      setText(note, latest.note ?? "");
      entries.forEach((entry, i) => entry.show(latest.sliders[i]));
    },
  };
}

// A list for each parent, which together pick the row on show.
function makePickers(view, { v, pickers = [] }) {
  const lists = pickers.map(({ states, value }) => {
    const list = h("select", {}, states.map((state, i) => h("option", { value: i }, state)));
    list.value = value;
    list.addEventListener("change", () => view.ask({ action: "pick", v, row: lists.map((each) => Number(each.value)) }, "pick"));
    return list;
  });
  const fields = lists.map((list, i) => h("label.field", {}, h("span", {}, pickers[i].name), list));
  return {
    element: lists.length > 0 && h("div", {}, h("div.given", {}, "The table's row for"), fields),
    show(latest) {
      if (!view.awaits("pick")) lists.forEach((list, i) => (list.value = latest[i].value));
    },
  };
}

function makeCauseSearch(view, { v, search }) {
  const input = h("input", { type: "search", value: search.text, placeholder: search.hint, "aria-label": "Find a cause" });
  input.addEventListener("input", () => view.ask({ action: "search", v, text: input.value }, "search"));
  return input;
}

function makePanel(view, { intervening, onClose, canFocus }) {
  const element = h("div.panel", { role: "group", hidden: true });
  let parts = null;

  // All but the rows, which change as the user picks or searches. What has the focus then stays in place.
  function build(panel) {
    const { v } = panel;
    const control = panel.control && makeControl(view, panel.control, (value) => ({ action: "set", v, value, do: intervening() }));
    const field = control && h("fieldset.field", {}, h("span", {}, "Evidence"), control.element, control.complaint);
    const unforced = h("div.hint");
    const restore = makeResetButton(view, "Reset table", { action: "restore", v });
    const neighbours = button("Show neighbours", () => view.ask({ action: "focus", v }));
    const close = button("×", onClose, { class: "bm-w-link", "aria-label": "Close the table" });
    const pickers = makePickers(view, panel);
    const list = h("div");
    const more = h("div.hint");
    setAttr(element, "aria-label", `The table of ${panel.name}`);
    element.replaceChildren(
      h("div.panel-head", {}, h("b", {}, panel.title ?? panel.name), close),
      panel.search ? makeCauseSearch(view, panel) : "",
      h(
        "div.panel-body",
        {},
        field,
        unforced,
        panel.definition && h("code.definition", {}, panel.definition),
        panel.note && h("div.given", {}, panel.note),
        pickers.element,
        list,
        more,
      ),
      h("div.tools", {}, panel.rows && restore, canFocus() && neighbours),
    );
    return { v, control, field, unforced, pickers, restore, close, list, more, rows: [], rowsKey: null };
  }

  function drawControl(panel) {
    const barred = intervening() && panel.unforced;
    parts.field.disabled = Boolean(barred);
    setText(parts.unforced, barred ? `${panel.unforced} Choose observe to give it a value.` : "");
    parts.control.show(panel.value);
    parts.control.options?.forEach((option, i) => {
      const state = panel.control.states[i];
      const posterior = view.answered && panel.value == null && panel.posteriors?.[i];
      setText(option, posterior ? `${state} · ${posterior}` : state);
      option.disabled = posterior === "0" && !intervening();
    });
  }

  function drawRows(panel) {
    const key = JSON.stringify(panel.rows.map(({ table, row, given }) => [table, row, given]));
    if (key !== parts.rowsKey) {
      parts.rowsKey = key;
      parts.rows = panel.rows.map((row) => makeRow(view, panel, row));
      parts.list.replaceChildren(...parts.rows.map((row) => row.element));
    }
    parts.rows.forEach((row, i) => row.show(panel.rows[i]));
  }

  function draw(panel, edited) {
    element.hidden = !panel;
    if (panel?.v !== parts?.v) parts = panel && build(panel);
    if (!panel) return element.replaceChildren(); // and so any entry that is marked
    parts.restore.disabled = !edited.includes(panel.v) && view.answered;
    setText(parts.more, panel.more ?? "");
    parts.pickers.show(panel.pickers);
    if (panel.control) drawControl(panel);
    if (panel.rows) drawRows(panel);
  }

  return { element, draw, focus: () => parts?.close.focus({ preventScroll: true }) };
}
