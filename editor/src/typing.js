// What Enter and Tab do in a magic's cell.

import { indentService } from "@codemirror/language";
import { Prec } from "@codemirror/state";
import { keymap } from "@codemirror/view";
import { indentOf, isMagicCell, opensBlock, withRoles } from "./blocks.js";

// The indent of the line that Enter starts: deeper after a colon, the same after a row, and none after an empty row.
export const indentation = indentService.of((context, position) => {
  const { doc } = context.state;
  if (!isMagicCell(doc.iterLines())) return undefined;
  if (context.simulatedBreak === null) return null; // only Enter is ours: the indent of a line says what it belongs to
  const line = doc.lineAt(position);
  if (!line.text.trim()) return 0;
  const opens = roleOf(doc, line) === "statement" && opensBlock(doc.sliceString(line.from, position));
  return indentOf(line.text) + (opens ? context.unit : 0);
});

// JupyterLab indents on a Tab that follows only spaces. An empty row is indented already, and needs its first state.
export function completionOnEmptyRow(complete) {
  const run = ({ state: { doc, selection }, dom }) => {
    const line = doc.lineAt(selection.main.head);
    const isAtEmptyLine = selection.main.from === line.to && !line.text.trim();
    const isOurs = isAtEmptyLine && isMagicCell(doc.iterLines()) && dom.closest(".jp-Notebook");
    if (!isOurs || roleOf(doc, line) !== "row") return false;
    complete();
    return true;
  };
  return Prec.highest(keymap.of([{ key: "Tab", run }]));
}

function roleOf(doc, line) {
  return Array.from(withRoles(doc.iterLines(1, line.number + 1))).at(-1).role;
}
