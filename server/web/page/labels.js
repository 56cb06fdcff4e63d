// The page's words, from prompts/<language>/page.toml.

import { fetchJson } from "./http.js";

export const LOCALES = { en: "en", zh: "zh-CN" };

let labels = {};
export let language = "en";

export async function loadLabels(wanted) {
  labels = await fetchJson(`/v1/labels/${wanted}`);
  language = wanted;
  document.documentElement.lang = LOCALES[language];
}

/** `t("start.heading")`, with each `{name}` filled in. A `count` picks among plural forms. */
export function t(key, values = {}) {
  const found = lookUp(key);
  const label = found[new Intl.PluralRules(language).select(values.count)] ?? found;
  return label.replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

/** Say what went wrong: in the page's words where it has some, otherwise in the server's. */
export function explain({ code, message }) {
  return lookUp(`errors.${code}`) ?? message;
}

function lookUp(key) {
  return key.split(".").reduce((table, name) => table?.[name], labels);
}
