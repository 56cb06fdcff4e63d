// The coach's face, its tone, and the countdown.

import { button } from "../controls.js";
import { h, withVariable } from "../dom.js";
import { countdown } from "../format.js";
import { t } from "../labels.js";
import { pebble } from "../pebble.js";

const MORE_MINUTES = 5;
const TICK_MS = 250;

export function stage(session, options) {
  const figure = pebble();
  const label = h("span.tone", {}, t("tones.friendly"));
  const caption = h("p", {}, h("span.unseen", {}, t("session.tone")), label);
  const face = h("div.stage-face", {}, figure.element, caption);
  const element = h("div.stage", {}, face, clock(session, options));

  function setTone({ tone }) {
    figure.wear(tone);
    element.dataset.tone = tone;
    label.textContent = t(`tones.${tone}`);
  }

  ["ready", "reply.done", "tone"].forEach((type) => session.on(type, setTone));
  onTimer(session, ({ deadline }) => figure.climb(deadline !== null));
  return element;
}

/** The countdown's state comes inside `ready` as well as by itself. */
export function onTimer(session, listener) {
  session.on("ready", ({ timer }) => listener(timer));
  session.on("timer", listener);
}

export function moreTimeButton(session, kind) {
  const extend = () => session.extend(MORE_MINUTES);
  return button(t("session.more", { minutes: MORE_MINUTES }), extend, { kind });
}

function clock(session, { signal, onTimeUp }) {
  const digits = h("span.digits", { role: "timer", "aria-label": t("session.countdown") }, "–:––");
  const caption = h("span.hint", {}, t("session.before_start"));
  const bar = h("span.bar");
  let total = 0;
  let endsAt = null;
  let shown = null;

  function tick() {
    const left = endsAt === null ? total : Math.max(0, Math.ceil((endsAt - Date.now()) / 1000));
    if (total === 0 || left === shown) return;
    shown = left;
    const phase = left ? "session.running" : "session.time_up";
    digits.textContent = countdown(left);
    caption.textContent = t(endsAt === null ? "session.before_start" : phase);
    withVariable(bar, "share", 1 - left / total);
    if (left === 0) onTimeUp();
  }

  // Counted from `seconds_left`, because this device's clock may be wrong about the deadline.
  onTimer(session, ({ minutes, seconds_left }) => {
    total = minutes * 60;
    endsAt = seconds_left === null ? null : Date.now() + seconds_left * 1000;
    shown = null;
    tick();
  });
  const ticker = setInterval(tick, TICK_MS);
  signal.addEventListener("abort", () => clearInterval(ticker));
  const time = h("div.stage-time", {}, digits, moreTimeButton(session, "quiet"));
  return h("div.stage-clock", {}, time, bar, caption);
}
