// Files inside a text area. A real text area keeps input methods, undo and screen readers working,
// so each file stands in it as its name between two narrow spaces, and is drawn as a chip.

import { mapFiles, placeholder } from "./placeholders.js";

const EDGE = "\u2005";
// Tells two files of one name apart, without showing.
const TWIN = "\u2060";

export class Citations {
  #files = new Map();

  /** What stands for this file in the text area. */
  token(file) {
    let label = file.name.replaceAll(EDGE, " ");
    while ((this.#files.get(EDGE + label + EDGE) ?? file).id !== file.id) label += TWIN;
    this.#files.set(EDGE + label + EDGE, file);
    return EDGE + label + EDGE;
  }

  /** Split the text area's value into `{text, start, end}` parts. Some have a `file` too. */
  split(value) {
    const parts = [];
    const add = (end, file) => {
      const start = parts.at(-1)?.end ?? 0;
      parts.push({ text: value.slice(start, end), start, end, file });
      return end;
    };
    for (let at = value.indexOf(EDGE); at >= 0; at = value.indexOf(EDGE, at)) {
      const token = [...this.#files.keys()].find((known) => value.startsWith(known, at));
      at = token ? add(add(at) + token.length, this.#files.get(token)) : at + 1;
    }
    add(value.length);
    return parts;
  }

  toMessage(value) {
    return this.split(value)
      .map(({ text, file }) => (file ? placeholder(file) : text))
      .join("");
  }

  fromMessage(message) {
    return mapFiles(message, (file) => this.token(file)).join("");
  }
}
