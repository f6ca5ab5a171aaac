// What each line of a cell is for, and how far the next is indented. Blocks are found as language/parser.py finds them.

import { withoutComment } from "./lexemes.js";

const MAGIC = /^\s*%%(?:bayesnet|naivebayes)(?!\S)/;
const OPENS_DATA = /^\s*(?:data|update)\s*:/i;
const NAMES_COLUMNS = /^\s*columns\s+[^\s,:=-]/i;
const LONGEST_LINE = 5000; // what lies beyond is left plain

// IPython skips blank lines above a magic.
export function isMagicCell(lines) {
  for (const line of lines) if (line.trim()) return MAGIC.test(line);
  return false;
}

export function indentOf(line) {
  let columns = 0;
  for (const space of line.match(/^\s*/)[0]) columns += space === "\t" ? 4 - (columns % 4) : 1;
  return columns;
}

export function opensBlock(line) {
  return withoutComment(line).trimEnd().endsWith(":");
}

// Each line's text and role: "magic", "statement", a table's "row", or the "header" or a "record" of inline data.
// A blank line or a comment has the role that it would have with something typed at its indent.
export function* withRoles(lines) {
  let block = null;
  let hasColumns = false;
  for (const line of lines) {
    const text = line.slice(0, LONGEST_LINE);
    const isCode = /^\s*[^\s#]/.test(text);
    if (block && indentOf(text) > block.indent) {
      yield { text, role: block.role };
      if (isCode && block.role === "header") block.role = "record";
      continue;
    }
    yield { text, role: MAGIC.test(text) ? "magic" : "statement" };
    if (!isCode) continue;
    hasColumns ||= NAMES_COLUMNS.test(text);
    block = opensBlock(text) ? { indent: indentOf(text), role: firstRole(text, hasColumns) } : null;
  }
}

function firstRole(opener, hasColumns) {
  if (!OPENS_DATA.test(opener)) return "row";
  return hasColumns ? "record" : "header";
}
