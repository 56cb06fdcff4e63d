// "I've started", "Done", "Later" and "Stop".

import { button, field } from "../controls.js";
import { h } from "../dom.js";
import { t } from "../labels.js";
import { openForm, openSheet } from "../sheet.js";

const MOODS = { proud: "😄", relieved: "😮‍💨", satisfied: "😌", neutral: "😐" };
const MAX_PLAN_CHARS = 500;

export function actions(session) {
  const started = button(t("session.started"), () => session.markStarted(), { kind: "primary", picture: "step" });
  const done = button(t("session.done"), () => askForMood(session), { picture: "check" });
  const later = button(t("session.later"), () => askForPlan(session), { picture: "clock" });
  const stop = button(t("session.stop"), () => session.stop(), { picture: "stop" });
  const element = h("div.actions", { role: "group", "aria-label": t("session.actions") }, started, done, later, stop);

  // The filled button is always the next thing to do.
  function followTimer({ deadline }) {
    const [next, other] = deadline ? [done, started] : [started, done];
    next.classList.replace("plain", "primary");
    other.classList.replace("primary", "plain");
  }

  session.on("ready", ({ timer }) => followTimer(timer));
  session.on("timer", followTimer);
  return element;
}

export function askForMood(session) {
  openSheet(t("session.mood"), (close) => {
    const completeWith = (mood) => () => {
      close();
      session.complete(mood);
    };
    const choice = ([mood, face]) => button([h("span.mood", { "aria-hidden": "true" }, face), t(`moods.${mood}`)], completeWith(mood));
    return [h("div.moods", {}, Object.entries(MOODS).map(choice)), button(t("session.no_mood"), completeWith(), { kind: "quiet" })];
  });
}

function askForPlan(session) {
  const plan = field(t("session.plan"), {
    name: "plan",
    maxlength: MAX_PLAN_CHARS,
    autocomplete: "off",
    placeholder: t("session.plan_example"),
    hint: t("session.plan_hint"),
  });
  openForm(t("session.plan_heading"), plan, t("session.plan_save"), ({ plan }) => session.later(plan.trim() || undefined));
}
