// Makes the rows of Python's boxes into buttons, and repaints them from each frame.

const partOf = (parent, name) => parent.querySelector(`.bm-w-${name}`);

function makePressable(element, label, tabbed, onPress) {
  element.setAttribute("role", "button");
  element.setAttribute("tabindex", tabbed ? 0 : -1);
  element.setAttribute("aria-label", label);
  element.addEventListener("click", onPress);
}

// Returns the function that repaints one state's row. In a compact box, a row changes its state.
function activateState(element, box, tabbed, onPress) {
  const [label, track, bar, tick, number] = ["label", "track", "bar", "tick", "number"].map((name) => partOf(element, name));
  const left = Number(track.getAttribute("x"));
  const width = Number(track.getAttribute("width"));
  const tooltip = document.createElementNS(element.namespaceURI, "title");
  element.append(tooltip);
  let current = 0;
  makePressable(element, "", tabbed, () => {
    if (element.getAttribute("aria-disabled") !== "true") onPress(current);
  });

  return ([state, posterior, prior, text, impossible, name = box.states[state], shortName], fixed, intervening) => {
    const blocked = impossible && !intervening; // an intervention can force any state
    const event = `${box.name} = ${name}`;
    current = state;
    if (shortName !== undefined) setText(label, shortName);
    setAttr(bar, "width", (width * posterior).toFixed(1));
    setAttr(tick, "x", (left + width * prior - 0.75).toFixed(1));
    setAttr(tick, "visibility", prior === null ? "hidden" : "visible");
    setText(number, text);
    setText(tooltip, blocked ? `${event} is impossible, given the evidence` : event);
    setAttr(element, "aria-label", event);
    setAttr(element, "aria-description", text && `${box.measure} ${text}`);
    setAttr(element, "aria-pressed", state === fixed);
    setAttr(element, "aria-disabled", blocked || null);
  };
}

// The word in a box's corner. `beyond` counts its arcs that leave the picture.
function cornerText(evidenceTag, edited, beyond) {
  if (evidenceTag) return evidenceTag;
  if (edited) return "changed";
  if (!beyond) return "";
  return beyond === 1 ? "+1 arc" : `+${beyond} arcs`;
}

// Returns the function that repaints one box from its entry in a frame, which `_node` in graph.py describes.
function activateNode(group, box, { tabbed, open, click }) {
  const v = Number(group.dataset.v);
  const [title, corner, more] = ["title", "tag", "more"].map((name) => partOf(group, name));
  makePressable(title, `Open ${box.name}`, tabbed, (event) => open(v, event));
  if (more) makePressable(more, `Set ${box.name}`, tabbed, (event) => open(v, event));
  if (box.beyond) setText(group.querySelector("title"), `${box.name}: ${box.beyond} more neighbours are not shown`);
  const repaintStates = [...group.querySelectorAll(".bm-w-state")].map((element) =>
    activateState(element, box, tabbed, (state) => click(v, state)),
  );

  let painted;
  return ([tag, fixed, note, rows, words], edited, opened, intervening) => {
    const wanted = JSON.stringify([tag, fixed, note, rows, words, edited, opened, intervening]);
    if (wanted === painted) return;
    painted = wanted;
    setAttr(group, "data-kind", tag);
    setAttr(title, "aria-expanded", opened);
    setText(corner, words || cornerText(tag, edited, box.beyond));
    if (more) setText(more.lastElementChild, note);
    rows.forEach((row, i) => repaintStates[i](row, fixed, intervening));
  };
}

const KEY_STEPS = { ArrowUp: -1, ArrowDown: 1, ArrowLeft: -1, ArrowRight: 1 };

// Enter and Space press; Up and Down step through the buttons, Left and Right through the boxes.
function onNodeKey(event, svg) {
  const here = event.target.closest("[role=button]");
  if (!here || event.shiftKey || event.ctrlKey) return;
  if (event.key === "Enter" || event.key === " ") {
    event.preventDefault();
    here.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  } else if (event.key in KEY_STEPS) {
    event.preventDefault();
    const sideways = event.key === "ArrowLeft" || event.key === "ArrowRight";
    const stops = [...svg.querySelectorAll(sideways ? ".bm-w-title" : "[role=button]")];
    const from = sideways ? partOf(here.closest(".bm-w-node"), "title") : here;
    stops[stops.indexOf(from) + KEY_STEPS[event.key]]?.focus();
  }
}
