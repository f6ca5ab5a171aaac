// Shared by every view. Text from a model goes in as text nodes; only Python's escaped HTML and SVG as markup.

// An element. `h("div.row")` has the class bm-w-row; children that are false or null are left out.
function h(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes.map((word) => `bm-w-${word}`));
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

function button(text, onclick, properties = {}) {
  return h("button", { type: "button", onclick, ...properties }, text);
}

// Writing a value that is already there would still cost the browser a new layout.
function put(element, name, value) {
  if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
}

function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

const written = new WeakMap();
function fill(element, html) {
  if (written.get(element) !== html) element.innerHTML = html;
  written.set(element, html);
}

// The root of a view, and its line to the kernel. One request is out at a time, and a waiting request is
// replaced by a later one with the same key, so a dragged slider never builds a queue.
function connect(model, el, label) {
  const root = h("div", { class: "bm-live tex2jax_ignore mathjax_ignore", role: "group", "aria-label": label });
  // Plain keys stay here, or "dd" on a button would delete the cell. Ctrl+S and Shift+Enter still work.
  root.addEventListener("keydown", (event) => {
    const chord = event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && event.key === "Enter");
    if (!chord) event.stopPropagation();
  });
  el.append(root);
  const problem = h("div.problem", { role: "alert" });
  const listeners = [];
  let queue = [];
  let busy = false;
  let slow;

  // Just under the control in use: it is seen there however tall the view is, and moves nothing.
  function complain(text) {
    say(problem, text);
    if (!text) return;
    const used = root.contains(document.activeElement) && document.activeElement.getBoundingClientRect();
    const frame = root.getBoundingClientRect();
    const top = used ? used.bottom - frame.top + 4 : 40;
    const fits = !used || top + problem.offsetHeight < frame.height;
    problem.style.top = `${fits ? top : Math.max(used.top - frame.top - problem.offsetHeight - 4, 0)}px`;
  }
  root.addEventListener("pointerdown", () => complain(""));
  root.append(problem);

  function next() {
    clearTimeout(slow);
    busy = queue.length > 0;
    put(root, "aria-busy", busy);
    if (!busy) return;
    slow = setTimeout(() => complain("Waiting for the kernel. If it was restarted, run this cell again."), 3000);
    model.send(queue.shift().message);
  }

  const view = {
    root,
    complain,
    settled: () => {}, // called when every request has been answered, so controls can show what holds
    get busy() {
      return busy;
    },
    ask(message, key) {
      queue = queue.filter((waiting) => key === undefined || waiting.key !== key);
      queue.push({ message, key });
      if (!busy) next();
    },
    listen(event, listener) {
      model.on(event, listener);
      listeners.push([event, listener]);
    },
    watch(trait, draw) {
      view.listen(`change:${trait}`, () => draw(model.get(trait)));
      draw(model.get(trait));
    },
    close() {
      clearTimeout(slow);
      for (const [event, listener] of listeners) model.off(event, listener);
      root.remove(); // which brings the static form back
    },
  };
  view.listen("msg:custom", (reply) => {
    if (!busy) return;
    complain(reply.problem);
    next();
    if (busy) return;
    // The reply can overtake the state that was sent before it.
    setTimeout(() => {
      if (!busy) view.settled();
    });
  });
  return view;
}

// The terms of the evidence, each with a button that releases it.
function chipsOf(view) {
  const element = h("span.chips");
  let last;
  function draw(chips) {
    if (last === JSON.stringify(chips)) return;
    last = JSON.stringify(chips);
    const hadFocus = element.contains(document.activeElement);
    element.replaceChildren(
      ...chips.map((chip) =>
        h(
          chip.do ? "span.chip.do" : "span.chip",
          { title: chip.text, onclick: () => view.ask({ action: "release", key: chip.key }) },
          h("span", {}, chip.text),
          h("button", { type: "button", "aria-label": `Release ${chip.key}` }, "×"),
        ),
      ),
    );
    if (hadFocus) (element.querySelector("button") ?? view.root.querySelector(".bm-w-reset"))?.focus();
  }
  return { element, draw };
}

// Cell text with a button that copies it.
function copyable(label) {
  const code = h("code");
  const copy = button("copy", copyCode, { class: "bm-w-link", "aria-label": label });
  const element = h("span.copyable", {}, code, copy);
  async function copyCode() {
    getSelection().selectAllChildren(code);
    // The clipboard object exists only on https and localhost.
    const done = await (navigator.clipboard?.writeText(code.textContent).then(() => true, () => false) ??
      document.execCommand("copy"));
    say(copy, done ? "copied" : "press Ctrl+C");
    if (done) getSelection().removeAllRanges();
    setTimeout(() => say(copy, "copy"), 1500);
  }
  function draw(text) {
    say(code, text);
    element.hidden = !text;
  }
  return { element, draw };
}
