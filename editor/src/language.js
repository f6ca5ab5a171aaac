// Takes Python's place while a cell starts with a magic, and so ends Python's colours and indents.

import { StreamLanguage } from "@codemirror/language";
import { Compartment, EditorState, Prec } from "@codemirror/state";
import { isMagicCell } from "./blocks.js";

// It has no tokens, because JupyterLab would add each of them to the kernel's completions, whether it fits there or not.
const PLAIN = StreamLanguage.define({
  name: "bayesmagic",
  token(stream) {
    stream.skipToEnd();
    return null;
  },
  languageData: { commentTokens: { line: "#" }, closeBrackets: { brackets: ["(", "[", "{", '"'] } },
});
const OURS = Prec.highest(PLAIN);
const JUPYTERS = [];

export function language(source) {
  const slot = new Compartment();
  const fitting = (lines) => (isMagicCell(lines) ? OURS : JUPYTERS);
  const follow = EditorState.transactionExtender.of(({ newDoc, startState }) => {
    const wanted = fitting(newDoc.iterLines());
    return wanted === slot.get(startState) ? null : { effects: slot.reconfigure(wanted) };
  });
  return [slot.of(fitting(source.split("\n"))), follow];
}
