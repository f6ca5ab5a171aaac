// A strip of steps: a row for each variable, and in each cell a finding or a gap.

const MOST_LISTED = 200; // states; with more, a cell is typed in

function render({ model, el }) {
  const view = makeView(model, el, "What if, over time");
  const { rows, about } = model.get("frame");
  const frameNow = () => model.get("frame");

  // Each returns its element, and how to show a finding in it.
  function clickedCell(row, process, step, label) {
    let wanted = null; // what the last click asked for, until the kernel replies
    function next() {
      const now = wanted ?? frameNow().rows[process].cells[step - 1];
      const text = (wanted = row.states[row.states.indexOf(now) + 1] ?? "");
      view.ask({ action: "set", process, step, text }, element, (problem) => {
        // After an impossible state, the next click goes on to the one beyond it.
        if (!problem && wanted === text) wanted = null;
        view.showProblem(problem);
      });
    }
    const element = button("", next);
    function show(text) {
      setText(element, text || "?");
      setAttr(element, "aria-label", `${label}: ${text || "unknown"}`);
      setAttr(element, "data-found", Boolean(text));
    }
    return { element, show };
  }

  function chosenCell(row, process, step, label) {
    const options = ["", ...row.states].map((state) => h("option", { value: state }, state || "?"));
    const onchange = () => view.ask({ action: "set", process, step, text: element.value }, element);
    const element = h("select", { "aria-label": label, onchange }, options);
    function show(text) {
      if (!view.awaits(element)) element.value = text;
      setAttr(element, "data-found", Boolean(text));
    }
    return { element, show };
  }

  function typedCell(row, process, step, label) {
    const entry = makeEntry(view, { label, placeholder: "?", request: (text) => ({ action: "set", process, step, text }) });
    complaints.append(entry.complaint);
    function show(text) {
      entry.show(text);
      setAttr(entry.box, "data-found", Boolean(text));
    }
    return { element: entry.box, show };
  }

  const table = h("table.strip");
  const complaints = h("div");
  let cells = [];

  function build(frame) {
    complaints.replaceChildren();
    cells = frame.rows.map((row, process) => {
      let make = typedCell;
      if (row.clicked) make = clickedCell;
      else if (row.states.length && row.states.length <= MOST_LISTED) make = chosenCell;
      return row.cells.map((_, i) => make(row, process, i + 1, row.static ? row.name : `${row.name}[${i + 1}]`));
    });
    const steps = Array.from({ length: frame.steps }, (_, i) => h("th", { scope: "col" }, String(i + 1)));
    table.replaceChildren(
      h("tr", {}, h("th", {}, "step"), steps),
      ...frame.rows.map((row, process) =>
        h(
          "tr",
          {},
          h("th", { scope: "row" }, row.name),
          cells[process].map(({ element }) => h("td", { colspan: row.static && frame.steps }, element)),
        ),
      ),
    );
    setAttr(table, "data-steps", frame.steps);
  }

  const choices = rows.flatMap((row, process) =>
    row.states.slice(0, MOST_LISTED).map((state, k) => h("option", { value: `${process},${k}` }, `${row.name} = ${state}`)),
  );
  function watch() {
    const [process, state] = watched.value.split(",").map(Number);
    view.ask({ action: "watch", process, state }, watched);
  }
  const watched = h("select", { "aria-label": "What to plot", onchange: watch }, choices);
  const fewer = button("− step", () => view.ask({ action: "steps", more: -1 }));
  const more = button("+ step", () => view.ask({ action: "steps", more: 1 }));
  const hint = h("span.hint");
  const plot = h("div.figures");
  const introduction = h("div");
  setHtml(introduction, about);

  view.body.append(
    introduction,
    h("div.toolbar", {}, watched, fewer, more, makeResetButton(view), hint),
    h("div.strip-frame", {}, table),
    complaints,
    plot,
  );

  return view.start((frame) => {
    if (table.dataset.steps !== String(frame.steps)) build(frame);
    frame.rows.forEach((row, process) => row.cells.forEach((text, i) => cells[process][i].show(text)));
    if (!view.awaits(watched)) watched.value = frame.watched.join(",");
    [fewer.disabled, more.disabled] = [frame.steps <= 1, frame.steps >= frame.most];
    setText(hint, frame.others ? `Also given ${frame.others}` : "Click a cell to enter a finding.");
    setHtml(plot, frame.plot);
  });
}

export default { render };
