// Reads a list of cells as JSON, and writes each line's role and tokens.

import { readFileSync } from "node:fs";
import { withRoles } from "../../editor/src/blocks.js";
import { Highlighter } from "../../editor/src/highlighter.js";

const { words, cells } = JSON.parse(readFileSync(0, "utf8"));
const highlighter = new Highlighter(words);
const read = ({ text, role }) => ({ text, role, tokens: highlighter.tokens(text, role) });
process.stdout.write(JSON.stringify(cells.map((cell) => Array.from(withRoles(cell.split("\n")), read))));
