// Joins the composer and the captions to the session, so that no typed word is lost on the way.

import { Composer } from "../composer.js";
import { iconButton } from "../controls.js";
import { h } from "../dom.js";
import { announce } from "../feedback.js";
import { LOCALES, t } from "../labels.js";
import { scroller } from "../scroller.js";
import { tab } from "../storage.js";
import { Conversation } from "./conversation.js";
import { safetyCard } from "./safety.js";

// As many as a session lets wait.
const MAX_RESTORED = 50;

export function chat(session, notices, { id, signal, microphone }) {
  if (!id) tab.set("session.words", null);
  const conversation = new Conversation();
  const disclosure = h("p.disclosure");
  const captions = scroller(
    t("session.conversation"),
    h("div.captions", {}, disclosure, conversation.element),
    signal,
  );
  const tools = [microphone, iconButton("send", t("common.send"), send, { kind: "primary" })];
  const composer = new Composer({
    key: "session.words",
    label: t("session.say"),
    onEnter: send,
    tools,
  });
  const remember = () =>
    tab.set("session.unanswered", { id: session.id ?? id, texts: session.unanswered });

  function send() {
    const text = composer.read();
    if (!text) return;
    try {
      conversation.addTyped(session.send(text), text);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      return notices.show("error", t("errors.rate_limited"));
    }
    notices.clear("error");
    composer.clear(text);
    captions.toEnd();
    remember();
  }

  const kept = tab.get("session.unanswered");
  if (id && kept?.id === id)
    kept.texts.slice(-MAX_RESTORED).forEach((message) => session.send(message.text, message.id));
  showCaptions(session, conversation, captions);
  session.on("ready", (ready) => (disclosure.textContent = ready.disclosure));
  session.on("error", ({ id: failed, text }) => {
    if (!text) return;
    conversation.removeTyped(failed);
    composer.value = [text, composer.value].filter(Boolean).join("\n");
  });
  session.on("ended", () => (composer.value = ""));
  ["ready", "reply.done", "saved", "error", "ended"].forEach((type) => session.on(type, remember));
  return { captions: captions.element, composer };
}

function showCaptions(session, conversation, captions) {
  let lang;
  const showSafety = (safety) => {
    if (safety.kind === "stop") return;
    conversation.setCard(safety.turn, safetyCard(safety));
    captions.toEnd();
  };
  session.on("ready", ({ history, safety, language }) => {
    lang = LOCALES[language];
    conversation.restore(history, session.unanswered);
    if (safety) showSafety(safety);
  });
  session.on("safety", showSafety);
  session.on("transcript", (message) => conversation.setTranscript(message));
  session.on("reply.delta", (message) => conversation.addToReply(message));
  session.on("reply.done", (reply) => {
    // In a voice session the reply is already heard, and a screen reader would talk over it.
    if (conversation.finishReply(reply) && session.mode === "text") announce(reply.text, lang);
  });
}
