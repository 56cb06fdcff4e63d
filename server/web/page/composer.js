// The text box of every view. It grows with its text, cites files, and keeps its draft over a refresh.

import { iconButton } from "./controls.js";
import { fill, h, isComposing } from "./dom.js";
import { Citations } from "./files/citations.js";
import { FileMenu } from "./files/menu.js";
import { t } from "./labels.js";
import { tab } from "./storage.js";

const MAX_CHARS = 8000;

export class Composer {
  #citations = new Citations();
  #mirror = h("div.composer-mirror", { "aria-hidden": "true" });
  #cited = h("ul.composer-files");
  #input;
  #menu;
  #key;
  #onEnter;

  /** With a `key`, the draft is kept. Without `onEnter`, Enter makes a new line. */
  constructor({ key, label, placeholder = label, first = true, onEnter, tools }) {
    this.#key = key;
    this.#onEnter = onEnter;
    this.#input = h("textarea", {
      rows: 1,
      maxlength: MAX_CHARS,
      placeholder,
      "aria-label": label,
      "data-first": first,
      enterkeyhint: onEnter && "send",
      onkeydown: (event) => this.#onKey(event),
      onkeyup: ({ key }) => /^(ArrowLeft|ArrowRight|Home|End)$/.test(key) && this.#menu.update(),
      onclick: () => this.#menu.update(),
      onbeforeinput: (event) => this.#keepChipsWhole(event),
      oninput: (event) => this.#onInput(event),
      oncompositionend: () => this.#menu.update(),
    });
    this.#menu = new FileMenu(this.#input, (file, start, end) =>
      this.#replace(start, end, this.#citations.token(file)),
    );
    const text = h(
      "div.composer-text",
      {},
      h("div.composer-layers", {}, this.#mirror, this.#input),
    );
    this.element = h(
      "div.composer",
      {},
      this.#menu.element,
      text,
      tools && h("div.composer-tools", {}, tools),
      this.#cited,
    );
    this.value = (key && tab.get(key)) ?? "";
  }

  /** The message as the server reads it, placeholders included. */
  get value() {
    return this.#citations.toMessage(this.#input.value);
  }

  set value(message) {
    this.#input.value = this.#citations.fromMessage(message);
    this.#draw();
  }

  /** The message, or null and the focus if there is none yet. */
  read() {
    if (this.value.trim()) return this.value;
    this.focus();
    return null;
  }

  /** Clear what was sent, and keep anything typed since. */
  clear(sent) {
    if (this.value.startsWith(sent)) this.value = this.value.slice(sent.length).trimStart();
  }

  focus() {
    this.#input.focus();
  }

  #onKey(event) {
    if (isComposing(event)) return;
    if (this.#menu.takeKey(event)) event.preventDefault();
    else if (event.key === "Enter" && !event.shiftKey && this.#onEnter) {
      event.preventDefault();
      this.#onEnter();
    }
  }

  // While an input method is at work, the text holds its spelling, not yet the user's words.
  #onInput(event) {
    this.#draw();
    if (!event.isComposing || /[@＠]$/.test(event.data ?? "")) this.#menu.update();
  }

  // Widens the selection before an edit lands, so that no edit takes half of a chip.
  #keepChipsWhole({ inputType, isComposing }) {
    if (isComposing || inputType.startsWith("history")) return;
    let { selectionStart: from, selectionEnd: to } = this.#input;
    const isDeletion = inputType.startsWith("delete");
    if (from === to && isDeletion)
      [from, to] = inputType.endsWith("Backward") ? [from - 1, to] : [from, to + 1];
    const touched = this.#parts().filter(
      ({ file, start, end }) => file && start < to && from < end,
    );
    if (touched.length === 0) return;
    const [start, end] = [Math.min(from, touched[0].start), Math.max(to, touched.at(-1).end)];
    this.#input.setSelectionRange(from === to ? end : start, end);
  }

  #replace(start, end, text) {
    this.#input.setRangeText(text, start, end, "end");
    this.focus();
    this.#draw();
  }

  #remove(id) {
    const cited = this.#parts().filter(({ file }) => file?.id === id);
    cited.reverse().forEach(({ start, end }) => this.#replace(start, end, ""));
  }

  #parts() {
    return this.#citations.split(this.#input.value);
  }

  #draw() {
    const parts = this.#parts();
    // The last space keeps a final empty line open.
    fill(
      this.#mirror,
      parts.map(({ text, file }) => (file ? h("mark", {}, text) : text)),
      " ",
    );
    const names = new Map(parts.filter(({ file }) => file).map(({ file }) => [file.id, file.name]));
    const chip = ([id, name]) =>
      h(
        "li.chip",
        {},
        h("span", {}, name),
        iconButton("close", t("files.uncite", { name }), () => this.#remove(id)),
      );
    fill(this.#cited, [...names].map(chip));
    if (this.#key) tab.set(this.#key, this.value || null);
  }
}
