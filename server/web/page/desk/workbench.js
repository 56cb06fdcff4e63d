// Where a message is typed, and Analyze, Check or Polish is asked about it.

import { api } from "../api.js";
import { Composer } from "../composer.js";
import { config } from "../config.js";
import { button } from "../controls.js";
import { fill, h } from "../dom.js";
import { toast } from "../feedback.js";
import { withNames } from "../files/placeholders.js";
import { explain, language, t } from "../labels.js";
import { preference, timezone } from "../preferences.js";
import { adviceCard } from "./advice.js";
import { copyText } from "./clipboard.js";

const ACTIONS = ["analyze", "check", "polish"];

export class Workbench {
  advice = h("div.desk-advice");
  #contact;
  #history;
  #composer;
  // The server saves a text once under one key, so pressing again after a failure adds no twin.
  #key = newKey();

  constructor(contact, history) {
    this.#contact = contact;
    this.#history = history;
    this.#composer = new Composer({ key: `desk.${contact.id}`, label: t("desk.message") });
    const buttons = ACTIONS.map((action) => button(caption(action), () => this.#ask(action)));
    this.element = h("div.dock", {}, this.#composer.element, h("div.desk-actions", {}, buttons));
  }

  async #ask(action) {
    const text = this.#composer.read();
    if (!text) return toast(t("desk.needs_words"));
    const answer = await adviceOn(this.#contact, action, { text, id: this.#key });
    const id = newKey();
    const card = adviceCard(action, answer, {
      use: (draft) => this.#use(draft, text),
      copy: (draft) => this.#copy({ text: draft, id }, text),
      close: () => this.#close(),
    });
    fill(this.advice, card);
    card.focus({ preventScroll: true });
    if (!answer.saved) return;
    // After a failure that may pass, the words stay to be tried again.
    if (!answer.problem || config.text === "builtin") this.#finishWith(text);
    await this.#history.refresh();
  }

  #use(draft, asked) {
    this.#composer.clear(asked);
    this.#composer.value = [this.#composer.value, draft].filter(Boolean).join("\n");
    this.#composer.focus();
  }

  async #copy(entry, asked) {
    if (!(await copyText(withNames(entry.text)))) return toast(t("advice.copy_failed"));
    await api.post(`/contacts/${this.#contact.id}/history`, entry);
    toast(t("advice.copied"));
    this.#finishWith(asked);
    this.#close();
    await this.#history.refresh();
  }

  #close() {
    fill(this.advice);
    this.#composer.focus();
  }

  #finishWith(text) {
    this.#composer.clear(text);
    this.#key = newKey();
  }
}

// With no model, or a failed one, the error still says what was saved and whether to worry.
async function adviceOn(contact, action, message) {
  const setting = {
    language: contact.language ?? language,
    timezone,
    context: preference("context"),
  };
  try {
    return await api.post(`/contacts/${contact.id}/${action}`, { ...message, ...setting });
  } catch (error) {
    if (!error.body?.warnings) throw error;
    return { ...error.body, problem: explain(error) };
  }
}

function caption(action) {
  const name = h("strong", {}, t(`desk.actions.${action}`));
  return [name, h("small", {}, t(`desk.actions_on.${action}`))];
}

function newKey() {
  return crypto.getRandomValues(new Uint32Array(2)).join("-");
}
