// A Python editor. Tab indents; Escape and then Tab leaves it.

import { indentWithTab } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { HighlightStyle, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { EditorView, keymap } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { basicSetup } from "codemirror";

const COLOURS = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--accent)" },
  { tag: [tags.number, tags.bool], color: "var(--value)" },
  { tag: tags.string, color: "var(--grey)" },
  { tag: tags.comment, color: "var(--grey)" },
  { tag: tags.definition(tags.variableName), fontWeight: "bold" },
]);

/**
 * An editor that starts with `code`. It calls `edited` after each edit, and `check` on Ctrl+Enter.
 */
export function makeEditor(code: string, edited: (code: string) => unknown, check: () => unknown) {
  const run = () => {
    check();
    return true; // the key has been handled
  };
  return new EditorView({
    doc: code,
    extensions: [
      keymap.of([{ key: "Mod-Enter", run }, indentWithTab]),
      basicSetup,
      python(),
      indentUnit.of("    "),
      syntaxHighlighting(COLOURS),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "Your answers, in Python", tabindex: "0" }),
      EditorView.updateListener.of(
        (update) => update.docChanged && edited(update.state.doc.toString()),
      ),
    ],
  });
}

/** Replace all the code, as an edit that can be undone. */
export function replaceAll(editor: EditorView, code: string) {
  editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: code } });
}

/** Put the cursor on the function or class with this name, if the code has one. */
export function goToTask(editor: EditorView, name: string) {
  const anchor = editor.state.doc.toString().search(new RegExp(`^(def|class) ${name}\\b`, "m"));
  if (anchor < 0) return;
  editor.dispatch({
    selection: { anchor },
    effects: EditorView.scrollIntoView(anchor, { y: "start" }),
  });
  editor.focus();
}
