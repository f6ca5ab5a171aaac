// The cell text that gives what is on screen, with a button that copies it.

const LINES_IN_SIGHT = 6;

// `settled()` resolves once the kernel has answered all that was typed.
function makeCopyable(settled) {
  const code = h("code");
  const copy = button("copy", copyCode, { class: "bm-w-link" });
  const length = h("span.hint");
  const element = h("span.copyable.figures", {}, code, copy, length);

  async function copyCode() {
    if (!(await settled())) return;
    getSelection().selectAllChildren(code);
    // The clipboard object exists only on https and localhost.
    const done = await (navigator.clipboard?.writeText(code.textContent).then(() => true, () => false) ??
      document.execCommand("copy"));
    setText(copy, done ? "copied" : "press Ctrl+C");
    if (done) getSelection().removeAllRanges();
    setTimeout(() => setText(copy, "copy"), 1500);
  }

  // In one piece, since the question alone would have another answer.
  function draw({ edits, question }) {
    setText(code, [edits, question].filter(Boolean).join("\n"));
    setAttr(copy, "aria-label", edits ? "Copy the changed tables and the question" : "Copy the question");
    const lines = code.textContent.split("\n").length;
    setText(length, lines > LINES_IN_SIGHT ? `all ${lines} lines` : "");
    element.hidden = !code.textContent;
  }
  return { element, draw };
}
