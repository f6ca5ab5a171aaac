// Which keys stay in a view. The notebook would take "dd" as deleting the cell, Ctrl+Z as undoing its code, and
// Shift+Enter as running it again, which drops all that was typed.

const TEXT_BOX = 'textarea, input:is([type="text"], [type="search"])';

// Each box has its own history. The browser keeps one for the whole page, which leads on into the cell's code.
const histories = new WeakMap();

function remember(box) {
  if (!histories.has(box)) histories.set(box, { texts: [box.value], at: 0, lastKind: null });
  const history = histories.get(box);
  if (history.texts[history.at] !== box.value) history.texts.splice(++history.at, Infinity, box.value);
  return history;
}

// -1 undoes, and 1 redoes.
function stepHistory(box, step) {
  const history = remember(box);
  history.lastKind = null;
  if (history.texts[history.at + step] === undefined) return;
  history.at += step;
  box.value = history.texts[history.at];
  box.dispatchEvent(new InputEvent("input", { bubbles: true, inputType: step < 0 ? "historyUndo" : "historyRedo" }));
}

// A word that is typed in one go is undone in one step.
function beforeEdit(event) {
  const { target: box, inputType, data } = event;
  if (inputType.startsWith("history")) {
    event.preventDefault();
    return stepHistory(box, inputType === "historyUndo" ? -1 : 1);
  }
  const goesOn = histories.get(box)?.lastKind === inputType && box.selectionStart === box.selectionEnd;
  if (!goesOn || /\s/.test(data ?? "")) remember(box).lastKind = inputType;
}

// The letter pressed with Ctrl or Command. On a keyboard of another alphabet, the Latin letter in its place.
function chordLetter({ key = "", code = "", ctrlKey, metaKey, altKey }) {
  if (!(ctrlKey || metaKey) || altKey) return null;
  return (/^[a-z]$/i.test(key) ? key : code.replace("Key", "")).toLowerCase();
}

// Calls `submit` for Enter, alone or with any other key held, on `element` or inside it.
function onSubmit(element, submit) {
  element.setAttribute("data-submits", "");
  element.addEventListener("bm-submit", submit);
}

// Acts on a key that was pressed in a view, and returns whether the notebook must not see it.
// A click on the background is how a cell is selected, so there the one-key shortcuts still work.
function takeKey(event, escape, onBackground) {
  const { target, key } = event;
  const letter = chordLetter(event);
  const inBox = target.matches(TEXT_BOX);
  const chord = event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && key === "Enter");
  if (letter === "s") return false;
  if (key === "Escape") return escape();
  if (letter === "z" || letter === "y") {
    event.preventDefault();
    if (inBox) stepHistory(target, letter === "y" || event.shiftKey ? 1 : -1);
    return true;
  }
  const submits = target.matches("input") || (chord && target.closest("select, [data-submits]"));
  if (key === "Enter" && submits && !event.isComposing) {
    event.preventDefault();
    target.dispatchEvent(new Event("bm-submit", { bubbles: true }));
    return true;
  }
  return inBox || !(chord || onBackground);
}

// `escape()` closes something and returns true, or leaves the key to the notebook. Returns a clean-up function.
function guardKeys(root, escape) {
  root.addEventListener("beforeinput", (event) => event.target.matches(TEXT_BOX) && beforeEdit(event));
  root.addEventListener("focusout", ({ target }) => {
    if (histories.has(target)) remember(target).lastKind = null;
  });

  // Notebook 7 takes a key on its way down to the view, unless this attribute is set. Others take it on its way up.
  const SUPPRESS = "data-lm-suppress-shortcuts";
  function onKey(event) {
    if (root.contains(event.target)) root.toggleAttribute(SUPPRESS, takeKey(event, escape, event.target === root));
  }
  window.addEventListener("keydown", onKey, true);
  root.addEventListener("keydown", (event) => root.hasAttribute(SUPPRESS) && event.stopPropagation());
  return () => window.removeEventListener("keydown", onKey, true);
}
