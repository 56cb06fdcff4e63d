// The captions. Messages can arrive out of order, so each bubble is placed by its turn.

import { fill, h } from "../dom.js";
import { withChips } from "../files/placeholders.js";
import { t } from "../labels.js";

const MAX_BUBBLES = 400;

export class Conversation {
  element = h("ol.bubbles", { "aria-label": t("session.conversation") });
  // Each is {turn, role, id, element}. A typed one has a guessed turn until its answer comes.
  #bubbles = [];

  /** Show a resumed session's history, and after it what still waits for an answer. */
  restore(history, unanswered) {
    this.#keep(() => false);
    for (const { turn, role, text, client_id: id } of history) {
      if (text) this.#write(this.#add({ turn, role, id: role === "user" ? id : null }), text);
    }
    unanswered.forEach(({ id, text }) => this.#typed(id) || this.addTyped(id, text));
  }

  addTyped(id, text) {
    const bubble = this.#add({
      turn: (this.#bubbles.at(-1)?.turn ?? 0) + 1,
      role: "user",
      id,
      isGuess: true,
    });
    bubble.element.classList.add("is-waiting");
    this.#write(bubble, text);
  }

  removeTyped(id) {
    this.#keep((bubble) => bubble.id !== id);
  }

  setTranscript({ turn, text }) {
    this.#write(this.#of(turn, "user"), text);
  }

  addToReply({ turn, text }) {
    const bubble = this.#of(turn, "coach");
    if (!bubble.isFinal) this.#write(bubble, (bubble.text ?? "") + text);
  }

  /** False if the reply was already shown, as part of a safety card or before a resend. */
  finishReply({ turn, id, text, interrupted }) {
    const typed = id && this.#typed(id);
    if (typed) {
      Object.assign(typed, { turn, isGuess: false });
      typed.element.classList.remove("is-waiting");
      this.#sort();
    }
    const bubble = this.#of(turn, "coach");
    if (bubble.isFinal) return false;
    bubble.isFinal = true;
    bubble.element.classList.toggle("is-cut", interrupted);
    if (text) this.#write(bubble, text);
    else this.#keep((other) => other !== bubble);
    return Boolean(text);
  }

  /** Put a card in place of this turn's reply. */
  setCard(turn, card) {
    const bubble = this.#of(turn, "coach");
    bubble.isFinal = true;
    bubble.element.className = "bubble-card";
    fill(bubble.element, card);
  }

  #typed(id) {
    return this.#bubbles.find((bubble) => bubble.id === id);
  }

  #of(turn, role) {
    const known = this.#bubbles.find(
      (bubble) => bubble.turn === turn && bubble.role === role && !bubble.isGuess,
    );
    return known ?? this.#add({ turn, role });
  }

  #add(bubble) {
    bubble.element = h(`li.bubble.${bubble.role === "user" ? "mine" : "coach"}`);
    this.#bubbles.push(bubble);
    this.#sort();
    this.#keep((_, index) => index >= this.#bubbles.length - MAX_BUBBLES);
    return bubble;
  }

  #write(bubble, text) {
    bubble.text = text;
    const speaker = h("span.unseen", {}, t(`session.speaker.${bubble.role}`));
    fill(
      bubble.element,
      speaker,
      h("span.words", {}, bubble.role === "user" ? withChips(text) : text),
    );
  }

  // Moves only what is out of place: moving a node drops a selection or a focus inside it.
  #sort() {
    this.#bubbles.sort((a, b) => a.turn - b.turn || (a.role === "coach") - (b.role === "coach"));
    this.#bubbles.forEach(({ element }, index) => {
      const there = this.element.children[index] ?? null;
      if (there !== element) this.element.insertBefore(element, there);
    });
  }

  #keep(isKept) {
    const kept = this.#bubbles.filter(isKept);
    if (kept.length === this.#bubbles.length) return;
    this.#bubbles
      .filter((bubble) => !kept.includes(bubble))
      .forEach(({ element }) => element.remove());
    this.#bubbles = kept;
  }
}
