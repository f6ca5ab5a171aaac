// The view of a network or a joint table: the drawing, its tools and its panel.

const MOST_TABBED = 40; // boxes; a larger drawing is one tab stop, and the arrow keys move within it
const MOST_SUGGESTED = 50;

// Finds the exact name, else the name in another case, else the first that holds the word.
function makeSearch(names, onFound, onMissing) {
  const list = h("datalist", { id: `bm-names-${uniqueId()}` });
  const input = h("input", { type: "search", list: list.id, placeholder: "Find a variable", "aria-label": "Find a variable" });
  const like = (word) => names.filter((name) => name.toLowerCase().includes(word.toLowerCase()));
  function go() {
    const word = input.value.trim();
    if (!word) return;
    const close = like(word);
    const name = close.find((n) => n === word) ?? close.find((n) => n.length === word.length) ?? close[0];
    if (name === undefined) onMissing(word);
    else onFound(names.indexOf(name));
  }
  input.addEventListener("input", (event) => {
    const picked = !event.inputType || event.inputType === "insertReplacementText";
    if (picked && names.includes(input.value)) return go();
    list.replaceChildren(...like(input.value.trim()).slice(0, MOST_SUGGESTED).map((value) => h("option", { value })));
  });
  onSubmit(input, go);
  return [input, list];
}

function render({ model, el }) {
  const { causal, decisions } = model.get("drawing");
  const view = makeView(model, el, causal ? "What-if graph" : "What-if joint table");
  const names = model.get("names");
  const stage = makeStage();
  let intervening = false;
  let drawn = null; // the drawing on the stage, its boxes and its arcs
  let opened = null;
  let byKeyboard = false;

  const nodeOf = (v) => drawn.svg.querySelector(`[data-v="${v}"]`);
  const panel = makePanel(view, {
    intervening: () => intervening,
    canFocus: () => causal && names.length > 0,
    onClose: closePanel,
  });
  view.escape = closePanel;

  function closePanel() {
    if (opened === null) return false;
    nodeOf(opened)?.querySelector(".bm-w-title").focus({ preventScroll: true });
    view.ask({ action: "open", v: null });
    return true;
  }

  const chips = makeChips(view);
  const summary = h("span.summary.figures", { role: "status" }); // P(evidence), or E[utility]
  const hint = h("span.hint");
  const part = h("span.hint");
  const paused = h("span");
  const compute = button("Compute", () => view.ask({ action: "compute" }, "compute"));
  const notice = h("div.notice", {}, paused, compute);
  const table = h("div.table.figures");
  const whole = button(`Show all ${names.length.toLocaleString("en")}`, () => view.ask({ action: "whole" }, "whole"));
  const observeMode = button("observe", () => setMode(false), { title: "A click observes the state" });
  const doMode = button("do", () => setMode(true), { title: "A click forces the state, and cuts the arcs into it" });

  const worth = button("worth", () => view.ask({ action: "worth" }), { title: "Show what each variable is worth knowing" });

  function setMode(intervene) {
    intervening = intervene;
    view.dropEntries();
    view.update();
  }

  function reveal(v) {
    for (const old of drawn.svg.querySelectorAll(".bm-w-found")) old.classList.remove("bm-w-found");
    nodeOf(v)?.classList.add("bm-w-found");
    if (nodeOf(v)) stage.centre(nodeOf(v));
  }

  function find(v) {
    view.showProblem("");
    view.ask({ action: "find", v }, "find");
    if (!drawn.drawing.whole) return;
    stage.readable();
    reveal(v);
    nodeOf(v).scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  view.body.append(
    h(
      "div.toolbar",
      {},
      chips.element,
      summary,
      hint,
      h(
        "span.tools",
        {},
        decisions && worth,
        causal && h("span.switch", { role: "group", "aria-label": "What a click does" }, observeMode, doMode),
        makeResetButton(view),
      ),
    ),
    h(
      "div.toolbar",
      { hidden: !names.length },
      makeSearch(names, find, (word) => view.showProblem(h("span", {}, `No variable is named like ${word}`).innerHTML)),
      part,
      h(
        "span.tools",
        {},
        whole,
        button("−", () => stage.zoom(1 / 1.3), { "aria-label": "Zoom out" }),
        button("+", () => stage.zoom(1.3), { "aria-label": "Zoom in" }),
        button("Fit", stage.fit, { title: "Switch between everything and a readable size" }),
      ),
    ),
    notice,
    h("div.scene", {}, h("div.stage-and-panel", {}, stage.element, panel.element)),
    table,
  );
  view.foot.append(h("span.hint", {}, `${decisions ? "an option shows its expected value, and ✓ is best · " : ""}the tick is the prior${causal ? " · click a name for its table" : ""}`));
  stage.element.addEventListener("keydown", (event) => onNodeKey(event, drawn.svg));

  function draw(drawing) {
    const count = Object.keys(drawing.boxes).length;
    const svg = stage.show(drawing.svg, count > MOST_TABBED);
    const actions = {
      tabbed: count <= MOST_TABBED,
      click: (v, state) => view.ask({ action: "click", v, state, do: intervening }),
      open(v, event) {
        byKeyboard = !event.isTrusted;
        view.ask({ action: "open", v: v === opened ? null : v });
      },
    };
    const boxes = [...svg.querySelectorAll(".bm-w-node")].map((group) => [
      Number(group.dataset.v),
      activateNode(group, drawing.boxes[group.dataset.v], actions),
    ]);
    drawn = { drawing, svg, boxes, arcs: [...svg.querySelectorAll(".bm-w-arc")] };
    nodeOf(drawing.centre)?.querySelector(".bm-w-title").setAttribute("tabindex", 0);
    whole.hidden = drawing.whole || !drawing.drawable;
    setText(part, drawing.whole ? "" : `${count} of ${names.length.toLocaleString("en")} variables, around ${names[drawing.centre]}`);
    if (drawing.whole && count <= MOST_TABBED) return;
    requestAnimationFrame(() => {
      stage.resize();
      reveal(drawing.centre);
    });
  }

  // The panel opens level with its box or, with no room beside the graph, just under the box.
  function placePanel() {
    panel.element.style.marginTop = "0";
    stage.resize();
    const node = nodeOf(opened);
    if (!node) return;
    stage.centre(node);
    const [frame, box, own] = [stage.element, node, panel.element].map((e) => e.getBoundingClientRect());
    const level = Math.min(box.top + box.height / 2 - own.height / 2, frame.bottom - own.height) - frame.top;
    const top = own.left >= frame.right ? level : box.bottom - frame.top + 6;
    panel.element.style.marginTop = `${Math.max(top, 0)}px`;
    panel.element.scrollIntoView({ block: "nearest", inline: "nearest" });
    if (byKeyboard) panel.focus();
  }

  function paint(frame) {
    const edited = frame.edited ?? [];
    const before = opened;
    opened = frame.panel?.v ?? null;
    if (drawn?.drawing !== model.get("drawing")) draw(model.get("drawing"));
    for (const [v, repaint] of drawn.boxes) {
      if (frame.nodes[v]) repaint(frame.nodes[v], edited.includes(v), v === opened, intervening);
    }
    for (const arc of drawn.arcs) arc.classList.toggle("bm-w-cut", frame.nodes[arc.dataset.to]?.[0] === "do");
    setAttr(observeMode, "aria-pressed", !intervening);
    setAttr(doMode, "aria-pressed", intervening);
    setAttr(worth, "aria-pressed", Boolean(frame.worth));
    chips.draw(frame.chips);
    setText(summary, frame.summary);
    const invitation = `${decisions && frame.summary ? "· " : ""}Click a state to ${intervening ? "force" : "observe"} it.`;
    setText(hint, frame.chips.length ? "" : invitation);
    notice.hidden = !frame.paused;
    compute.hidden = !frame.paused?.offer;
    setHtml(paused, frame.paused?.text ?? "");
    setHtml(table, frame.table ?? "");
    panel.draw(frame.panel, edited);
    if (opened !== before) placePanel();
  }

  const stop = view.start(paint);
  return () => {
    stage.close();
    stop();
  };
}

export default { render };
