// What every view has: its frame, its messages, its keys, its text to copy, and what becomes of it with no kernel.
//
// A view puts its controls in `view.body`, gives each figure the class bm-w-figures, and returns
// `view.start(paint)`. Figures show only while they belong to the inputs on screen.

const NO_KERNEL = "This view has lost its kernel, so it cannot change. Run the cell again.";
const SLOW_KERNEL = "Waiting for the kernel, which may be busy with another cell.";

function makeView(model, el, label) {
  const connection = connect(model, el, update);
  const banner = h("div.notice.banner", { role: "alert" });
  const body = h("fieldset.body");
  const copyable = makeCopyable(settled);
  const foot = h("div.foot", {}, copyable.element);
  const about = h("div.about");
  const problem = h("div.problem", { role: "alert" });
  const root = h(
    "div",
    { class: "bm-live tex2jax_ignore mathjax_ignore", role: "group", "aria-label": label, tabindex: -1 },
    [banner, body, foot, about, problem],
  );
  let staticForm;
  let paint = () => {};
  let onSettled = [];

  const view = {
    root,
    body,
    foot,
    refused: new Set(), // the entries whose text the kernel could not use
    lastTyped: null, // the entry last typed in
    awaits: connection.awaits,
    showProblem,
    update,
    escape: () => false, // a view with something to close replaces this
    get answered() {
      return view.refused.size === 0;
    },

    // `onReply` gets what went wrong, as HTML, or else "". A later request with the same `key` replaces this one.
    ask(message, key = uniqueId(), onReply = showProblem) {
      connection.ask(message, key, (text) => {
        onReply(text);
        // What was impossible beside the old inputs may not be so now.
        if (!text) for (const entry of view.refused) entry.retry();
      });
    },
    dropEntries() {
      for (const entry of [...view.refused, view.lastTyped]) entry?.drop();
    },
    start(painter) {
      paint = painter;
      const unguard = guardKeys(root, escape);
      // Exports and saved widget state draw views too. With no kernel to answer, the static form stays.
      connection.ask({ action: "ping" }, "ping", () => {
        el.append(root);
        staticForm = staticFormBefore(el);
        staticForm?.toggleAttribute("hidden", true);
        setHtml(about, model.get("about") ?? "");
      });
      return () => {
        connection.close();
        unguard();
        root.remove();
        staticForm?.toggleAttribute("hidden", false);
      };
    },
  };

  function escape() {
    const entry = [...view.refused].find(({ box }) => box === document.activeElement);
    if (!entry) return connection.state !== "dead" && view.escape();
    entry.drop();
    update();
    return true;
  }

  // Just under the control in use: it is seen there however tall the view is, and moves nothing.
  function showProblem(html) {
    setHtml(problem, html);
    if (!html) return;
    const used = root.contains(document.activeElement) && document.activeElement.getBoundingClientRect();
    const frame = root.getBoundingClientRect();
    const top = used ? used.bottom - frame.top + 4 : 40;
    const fits = !used || top + problem.offsetHeight < frame.height;
    problem.style.top = `${fits ? top : Math.max(used.top - frame.top - problem.offsetHeight - 4, 0)}px`;
  }
  root.addEventListener("pointerdown", () => connection.state !== "waiting" && showProblem(""));

  // Resolves to whether there is an answer.
  function settled() {
    const promise = new Promise((resolve) => onSettled.push(resolve));
    update();
    return promise;
  }

  // A control that is disabled or taken away would drop the focus on the page, where Escape and Ctrl+Z are not ours.
  function keepFocus(control) {
    const isGone = control.matches(":disabled") || !control.getClientRects().length;
    if (isGone && [control, document.body].includes(document.activeElement)) root.focus({ preventScroll: true });
  }

  function update(unasked = false) {
    if (!root.parentNode) return;
    const { state } = connection;
    const focused = root.contains(document.activeElement) && document.activeElement;
    const dead = state === "dead";
    const busy = !dead && state !== "idle";
    if (dead || unasked) view.dropEntries();
    if (state === "waiting") showProblem(SLOW_KERNEL);
    else if (dead || problem.textContent === SLOW_KERNEL) showProblem("");
    body.disabled = dead;
    setAttr(body, "aria-disabled", dead); // for the buttons that are drawn
    setText(banner, dead ? NO_KERNEL : "");

    paint(model.get("frame"));
    copyable.draw(model.get("frame"));
    for (const entry of view.refused) if (!root.contains(entry.box)) entry.drop();
    setAttr(root, "aria-busy", busy);
    setAttr(root, "data-kernel", state);
    setAttr(root, "data-answered", view.answered && state !== "waiting");
    if (focused) keepFocus(focused);
    if (busy) return;
    for (const resolve of onSettled) resolve(view.answered);
    onSettled = [];
  }
  return view;
}

// The output just above, if it is a static form. It has no id, which would make a saved notebook differ from run to run.
function staticFormBefore(el) {
  const isAbove = (form) => form.compareDocumentPosition(el) === Node.DOCUMENT_POSITION_FOLLOWING;
  const form = [...document.querySelectorAll(".bm-static")].findLast(isAbove);
  if (!form) return null;
  const gap = new Range();
  gap.setStartAfter(form);
  gap.setEndBefore(el);
  const between = gap.cloneContents();
  for (const unseen of between.querySelectorAll("style, script")) unseen.remove();
  return between.textContent.trim() ? null : form;
}

function makeResetButton(view, text = "Reset", message = { action: "reset" }) {
  function onReply(problem) {
    view.dropEntries();
    view.showProblem(problem);
  }
  return button(text, () => view.ask(message, text, onReply), { class: "bm-w-reset" });
}

// The terms of the evidence, each with a button that releases it.
function makeChips(view) {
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
