// How a message cites a file: `<file:abc123 name='报告.pdf'>`. It mirrors coach/files/references.py.

import { h } from "../dom.js";

const ESCAPES = { "&": "&amp;", "'": "&#39;", "<": "&lt;", ">": "&gt;", "\n": "&#10;" };
const UNESCAPES = Object.fromEntries(Object.entries(ESCAPES).map((pair) => pair.reverse()));
const ESCAPE = new RegExp(Object.values(ESCAPES).join("|"), "g");
const PLACEHOLDER =
  /<file:([\w-]{1,64})(?: name=(['"])((?:(?!<file:[\w-]{1,64}(?:>| name=))[^\n])*?)\2)?>/g;

export function placeholder({ id, name }) {
  return `<file:${id} name='${name.replace(/[&'<>\n]/g, (character) => ESCAPES[character])}'>`;
}

/** The text's parts in order, with each placeholder passed through `convert` as `{id, name}`. */
export function mapFiles(text, convert) {
  const parts = [];
  let end = 0;
  for (const { 0: whole, 1: id, 3: name, index } of text.matchAll(PLACEHOLDER)) {
    parts.push(
      text.slice(end, index),
      convert({ id, name: name?.replace(ESCAPE, (code) => UNESCAPES[code]) || id }),
    );
    end = index + whole.length;
  }
  return [...parts, text.slice(end)];
}

export function withChips(text) {
  return mapFiles(text, ({ name }) => h("span.chip", {}, name));
}

export function withNames(text) {
  return mapFiles(text, ({ name }) => name).join("");
}
