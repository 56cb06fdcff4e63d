// The list of files that opens when `@` is typed.

import { fill, h, uniqueId } from "../dom.js";
import { announce, attempt } from "../feedback.js";
import { icon } from "../icons.js";
import { t } from "../labels.js";
import { chooseFiles, listFiles, upload } from "./library.js";

// Chinese needs no space before the sign, and may type it full-width. An email address is left alone.
const MENTION = /(?<![A-Za-z0-9._+-])[@＠]([^@＠\n\u2005]{0,40})$/;

export class FileMenu {
  element = h("ul.file-menu", {
    id: uniqueId(),
    role: "listbox",
    "aria-label": t("nav.files"),
    hidden: true,
  });
  #input;
  #onPick;
  #files = null;
  #choices = [];
  #active = 0;
  #dismissedAt = -1;

  /** `onPick(file, start, end)` replaces that range of the `input`. */
  constructor(input, onPick) {
    this.#input = input;
    this.#onPick = onPick;
    input.setAttribute("aria-controls", this.element.id);
    input.setAttribute("aria-autocomplete", "list");
    input.addEventListener("blur", () => this.#close());
    // The text area keeps the focus, and with it the cursor.
    this.element.addEventListener("mousedown", (event) => event.preventDefault());
  }

  /** Follow what has been typed before the cursor. */
  async update() {
    if (!this.#mention()) this.#dismissedAt = -1;
    else if (!this.#files)
      await attempt(this.element, async () => (this.#files = await listFiles()));
    const mention = this.#mention();
    if (!mention || mention.start === this.#dismissedAt || document.activeElement !== this.#input)
      return this.#close();
    if (!this.#files) return;
    const files = this.#files.filter(({ name }) => fold(name).includes(fold(mention.query)));
    // "@ 7 pm" is a sentence, not a search: Enter must send it.
    if (mention.query && (files.length === 0 || /^\s/.test(mention.query))) return this.#hide();
    if (this.element.hidden) announce(t("files.menu_open", { count: files.length }));
    this.#choices = [...files, null];
    fill(
      this.element,
      this.#choices.map((file, index) => this.#option(file, index)),
    );
    this.element.hidden = false;
    this.element.classList.toggle(
      "is-above",
      this.#input.getBoundingClientRect().top > innerHeight / 2,
    );
    this.#activate(0);
  }

  /** True if the key was the menu's. */
  takeKey({ key, shiftKey }) {
    if (this.element.hidden || shiftKey) return false;
    if (key === "ArrowDown" || key === "ArrowUp")
      this.#activate(this.#active + (key === "ArrowUp" ? -1 : 1));
    else if (key === "Enter" || (key === "Tab" && this.#choices[this.#active]))
      this.#pick(this.#choices[this.#active]);
    else if (key === "Escape") {
      this.#dismissedAt = this.#mention()?.start;
      this.#close();
    } else return false;
    return true;
  }

  #mention() {
    const end = this.#input.selectionEnd;
    const match = MENTION.exec(this.#input.value.slice(0, end));
    return match && { query: match[1], start: match.index, end };
  }

  #option(file, index) {
    const attributes = {
      id: `${this.element.id}-${index}`,
      role: "option",
      onclick: () => this.#pick(file),
    };
    return h(
      "li",
      attributes,
      icon(file ? "file" : "upload"),
      h("span", {}, file?.name ?? t("files.upload")),
    );
  }

  #activate(index) {
    const options = [...this.element.children];
    this.#active = (index + options.length) % options.length;
    options.forEach((option, at) => (option.ariaSelected = String(at === this.#active)));
    options[this.#active].scrollIntoView({ block: "nearest" });
    this.#input.setAttribute("aria-activedescendant", options[this.#active].id);
  }

  async #pick(file) {
    const [mention, before] = [this.#mention(), this.#input.value];
    this.#close();
    if (!mention) return;
    file ??= (await upload(await chooseFiles({ multiple: false })))[0];
    // The user may have typed on while the file went up.
    const cursor = this.#input.selectionEnd;
    const { start, end } = this.#input.value.startsWith(before.slice(0, mention.end))
      ? mention
      : { start: cursor, end: cursor };
    if (file) this.#onPick(file, start, end);
  }

  #close() {
    this.#files = null;
    this.#hide();
  }

  #hide() {
    this.element.hidden = true;
    this.#input.removeAttribute("aria-activedescendant");
  }
}

function fold(text) {
  return text.normalize("NFKC").toLowerCase();
}
