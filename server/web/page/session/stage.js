// The coach's face, its tone, and the countdown.

import { button } from "../controls.js";
import { h, withVariable } from "../dom.js";
import { countdown } from "../format.js";
import { t } from "../labels.js";
import { pebble } from "../pebble.js";

export const MORE_MINUTES = 5;
const TICK_MS = 250;

export function stage(session, { signal, onTimeUp }) {
  const figure = pebble();
  const tone = h("span.tone", {}, t("tones.friendly"));
  const digits = h("span.digits", { role: "timer", "aria-label": t("session.countdown") }, "–:––");
  const caption = h("span.hint", {}, t("session.before_start"));
  const bar = h("span.bar");
  const more = button(t("session.more", { minutes: MORE_MINUTES }), () => session.extend(MORE_MINUTES), { kind: "quiet" });
  const element = h(
    "div.stage",
    {},
    h("div.stage-face", {}, figure.element, h("p", {}, h("span.unseen", {}, t("session.tone")), tone)),
    h("div.stage-clock", {}, h("div.stage-time", {}, digits, more), bar, caption),
  );
  let total = 0;
  let endsAt = null;
  let shown = null;

  function tick() {
    if (total === 0) return;
    const left = endsAt === null ? total : Math.max(0, Math.ceil((endsAt - Date.now()) / 1000));
    if (left === shown) return;
    shown = left;
    digits.textContent = countdown(left);
    caption.textContent = t(endsAt === null ? "session.before_start" : left ? "session.running" : "session.time_up");
    withVariable(bar, "share", 1 - left / total);
    if (left === 0) onTimeUp();
  }

  // Counted from `seconds_left`, because this device's clock may be wrong about the deadline.
  function setTimer({ minutes, seconds_left }) {
    total = minutes * 60;
    endsAt = seconds_left === null ? null : Date.now() + seconds_left * 1000;
    shown = null;
    figure.climb(endsAt !== null);
    tick();
  }

  function setTone(message) {
    figure.wear(message.tone);
    element.dataset.tone = message.tone;
    tone.textContent = t(`tones.${message.tone}`);
  }

  ["ready", "reply.done", "tone"].forEach((type) => session.on(type, setTone));
  session.on("ready", ({ timer }) => setTimer(timer));
  session.on("timer", setTimer);
  const ticker = setInterval(tick, TICK_MS);
  signal.addEventListener("abort", () => clearInterval(ticker));
  return element;
}
