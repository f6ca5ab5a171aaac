// Marks the tokens of the lines in view. colours.css says how each kind looks.

import { RangeSetBuilder } from "@codemirror/state";
import { Decoration, ViewPlugin } from "@codemirror/view";
import { isMagicCell, withRoles } from "./blocks.js";

// `loading` is the promise of a Highlighter. Cells that are open before it comes are coloured when it does.
export function colours(loading) {
  return ViewPlugin.define(
    (view) => {
      let highlighter = null;
      const plugin = {
        marks: Decoration.none,
        update({ docChanged, viewportChanged }) {
          if (highlighter && (docChanged || viewportChanged)) plugin.marks = marksOf(view, highlighter);
        },
      };
      loading.then((loaded) => {
        highlighter = loaded;
        plugin.marks = marksOf(view, highlighter);
        if (plugin.marks.size > 0) view.dispatch({});
      });
      return plugin;
    },
    { decorations: (plugin) => plugin.marks },
  );
}

function marksOf({ state: { doc }, viewport }, highlighter) {
  if (!isMagicCell(doc.iterLines())) return Decoration.none;
  const marks = new RangeSetBuilder();
  const [first, last] = [viewport.from, viewport.to].map((offset) => doc.lineAt(offset).number);
  let number = 0;
  for (const { text, role } of withRoles(doc.iterLines(1, last + 1))) {
    number += 1;
    if (number < first) continue;
    const start = doc.line(number).from;
    for (const { from, to, kind } of highlighter.tokens(text, role)) {
      marks.add(start + from, start + to, Decoration.mark({ class: `cm-bayes-${kind}` }));
    }
  }
  return marks.finish();
}
