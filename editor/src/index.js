// The JupyterLab plugin. It joins every code cell's editor, and acts only while the cell starts with one of the magics.

import { EditorExtensionRegistry, IEditorExtensionRegistry } from "@jupyterlab/codemirror";
import { colours } from "./colours.js";
import { Highlighter } from "./highlighter.js";
import { language } from "./language.js";
import { completionOnEmptyRow, indentation } from "./typing.js";

async function loadHighlighter() {
  // JupyterLab lets browsers keep an extension's files for good, and this one changes under the same name.
  const response = await fetch(`${__webpack_public_path__}../words.json`, { cache: "no-cache" });
  return new Highlighter(await response.json());
}

export default {
  id: "bayesmagic:editor",
  description: "Highlights and indents %%bayesnet and %%naivebayes cells.",
  autoStart: true,
  requires: [IEditorExtensionRegistry],
  activate(app, registry) {
    const complete = () => app.commands.execute("completer:invoke-notebook");
    const shared = [colours(loadHighlighter()), indentation, completionOnEmptyRow(complete)];
    registry.addExtension({
      name: "bayesmagic",
      factory({ model }) {
        if (model.type !== "code") return null;
        return EditorExtensionRegistry.createImmutableExtension([language(model.sharedModel.getSource()), shared]);
      },
    });
  },
};
