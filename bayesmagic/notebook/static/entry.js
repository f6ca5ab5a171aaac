// A box whose text the kernel reads, with a slider if it holds a number. Nothing is parsed here: the whole text
// goes to Python at each key. If Python cannot use it, the text stays, marked, and the view gives no answer.

const PAUSE = 700; // milliseconds; half a number is not yet a mistake

// `request(text, { attempt, dragged })` makes the message. All the keys or moves of one attempt share its id.
// `range` is the slider's attributes. The caller places `slider`, `box` and `complaint`.
function makeEntry(view, { label, placeholder, lines, range, request }) {
  const properties = { "aria-label": label, placeholder, spellcheck: "false", autocomplete: "off" };
  const box = lines ? h("textarea", { ...properties, rows: lines }) : h("input", { ...properties, type: "text" });
  const slider = range && h("input", { type: "range", ...range });
  const complaint = h("div.complaint", { role: "alert" });
  const entry = { box, slider, complaint, enter, show, retry, drop };
  let attempt = uniqueId();
  let dragged = false;
  let typing = false; // what is typed is not tidied until the box is left
  let problem = "";
  let pause;

  function send() {
    view.ask(request(box.value, { attempt, dragged }), entry, mark);
  }

  function mark(html) {
    problem = html;
    clearTimeout(pause);
    setAttr(box, "aria-invalid", Boolean(problem));
    if (problem) view.refused.add(entry);
    else view.refused.delete(entry);
    if (problem && typing && !complaint.textContent) pause = setTimeout(() => setHtml(complaint, problem), PAUSE);
    else setHtml(complaint, problem);
  }

  function finish() {
    [attempt, typing] = [uniqueId(), false];
    queueMicrotask(view.update); // a box also loses the focus as a repaint removes it
  }

  function enter(text, byDragging = false) {
    [box.value, dragged, typing] = [text, byDragging, false];
    send();
  }

  function retry() {
    attempt = uniqueId();
    if (!view.awaits(entry)) send();
  }

  function drop() {
    [attempt, typing] = [uniqueId(), false];
    mark("");
  }

  // What the kernel holds. It waits while the user is ahead of that.
  function show(text, position) {
    if (problem || view.awaits(entry)) return;
    if (!typing && box.value !== text) {
      // Tab selects a box's text, so that typing replaces it. A late reply must not undo that.
      const selected = box === document.activeElement && box.selectionEnd - box.selectionStart === box.value.length;
      box.value = text;
      if (selected) box.select();
    }
    if (slider) slider.value = position;
  }

  box.addEventListener("input", () => {
    [dragged, typing] = [false, true];
    view.lastTyped = entry;
    send();
  });
  box.addEventListener("blur", finish);
  onSubmit(box, () => {
    finish();
    mark(problem); // with no pause
  });
  slider?.addEventListener("input", () => enter(slider.value, true));
  slider?.addEventListener("change", finish);
  return entry;
}
