// Where a message is typed, and Analyze, Check or Polish is asked about it.

import { api } from "../api.js";
import { Composer } from "../composer.js";
import { config } from "../config.js";
import { button } from "../controls.js";
import { fill, h } from "../dom.js";
import { toast } from "../feedback.js";
import { withNames } from "../files/placeholders.js";
import { language, t } from "../labels.js";
import { preference, timezone } from "../preferences.js";
import { adviceCard } from "./advice.js";

export function workbench(contact, history) {
  const path = `/contacts/${contact.id}`;
  const advice = h("div.desk-advice");
  const tools = ["analyze", "check", "polish"].map((action) =>
    button([h("strong", {}, t(`desk.actions.${action}`)), h("small", {}, t(`desk.actions_on.${action}`))], () => ask(action)),
  );
  const composer = new Composer({ key: `desk.${contact.id}`, label: t("desk.message") });
  // The server saves a text once under one key, so pressing again after a failure adds no twin.
  let key = newKey();

  async function ask(action) {
    const text = composer.read();
    if (!text) return toast(t("desk.needs_words"));
    const body = { text, id: key, language: contact.language ?? language, timezone, context: preference("context") };
    const answer = await api.post(`${path}/${action}`, body).catch((error) => {
      if (!error.body?.warnings) throw error;
      return { ...error.body, problem: error.message };
    });
    show(action, answer, text);
    if (!answer.saved) return;
    // After a passing failure the words stay, to be tried again.
    if (!answer.problem || config.text === "builtin") finishWith(text);
    await history.refresh();
  }

  function show(action, answer, asked) {
    const id = newKey();
    const use = (text) => {
      composer.clear(asked);
      composer.value = [composer.value, text].filter(Boolean).join("\n");
      composer.focus();
    };
    const copy = async (draft) => {
      if (!(await copyText(withNames(draft)))) return toast(t("advice.copy_failed"));
      await api.post(`${path}/history`, { text: draft, id });
      toast(t("advice.copied"));
      finishWith(asked);
      close();
      await history.refresh();
    };
    fill(advice, adviceCard(action, answer, { use, copy, close }));
    advice.firstChild.focus({ preventScroll: true });
  }

  function close() {
    fill(advice);
    composer.focus();
  }

  function finishWith(text) {
    composer.clear(text);
    key = newKey();
  }

  return { advice, element: h("div.dock", {}, composer.element, h("div.desk-actions", {}, tools)) };
}

function newKey() {
  return crypto.getRandomValues(new Uint32Array(2)).join("-");
}

async function copyText(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Plain HTTP has no clipboard API, and a browser may refuse it. The old command still works.
    const fillClipboard = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fillClipboard);
    const isCopied = document.execCommand("copy");
    document.removeEventListener("copy", fillClipboard);
    return isCopied;
  }
}
