// "I've started", "Done", "Later" and "Stop".

import { button, field } from "../controls.js";
import { h } from "../dom.js";
import { t } from "../labels.js";
import { openForm, openSheet } from "../sheet.js";
import { moreTimeButton, onTimer } from "./stage.js";

const MOODS = { proud: "😄", relieved: "😮‍💨", satisfied: "😌", neutral: "😐" };
const MAX_PLAN_CHARS = 500;

export function actions(session, notices) {
  // The server's answer waits for the store, and for the network.
  const ending = (end) => (detail) => {
    end(detail);
    notices.show("ending", t("session.ending"), { kind: "quiet" });
  };
  const finish = () => askForMood(ending((mood) => session.complete(mood)));
  const postpone = () => askForPlan(ending((plan) => session.later(plan)));
  const started = button(t("session.started"), () => session.markStarted(), {
    kind: "primary",
    picture: "step",
  });
  const done = button(t("session.done"), finish, { picture: "check" });
  const later = button(t("session.later"), postpone, { picture: "clock" });
  const stop = button(
    t("session.stop"),
    ending(() => session.stop()),
    { picture: "stop" },
  );
  const element = h(
    "div.actions",
    { role: "group", "aria-label": t("session.actions") },
    started,
    done,
    later,
    stop,
  );

  // The filled button is always the next thing to do.
  function followTimer({ deadline, seconds_left }) {
    if (seconds_left !== 0) notices.clear("time");
    const [next, other] = deadline ? [done, started] : [started, done];
    next.classList.replace("plain", "primary");
    other.classList.replace("primary", "plain");
  }

  function offerMoreTime() {
    const choices = [
      button(t("session.finished"), finish, { kind: "primary" }),
      moreTimeButton(session),
    ];
    notices.show("time", t("session.time_up_question"), { kind: "lasting", actions: choices });
  }

  session.on("reply.done", ({ cue }) => cue === "time_up" && offerMoreTime());
  onTimer(session, followTimer);
  return { element, offerMoreTime };
}

function askForMood(complete) {
  openSheet(t("session.mood"), (close) => {
    const completeWith = (mood) => () => {
      close();
      complete(mood);
    };
    const choice = ([mood, face]) =>
      button(
        [h("span.mood", { "aria-hidden": "true" }, face), t(`moods.${mood}`)],
        completeWith(mood),
      );
    return [
      h("div.moods", {}, Object.entries(MOODS).map(choice)),
      button(t("session.no_mood"), completeWith(), { kind: "quiet" }),
    ];
  });
}

function askForPlan(later) {
  const plan = field(t("session.plan"), {
    name: "plan",
    maxlength: MAX_PLAN_CHARS,
    autocomplete: "off",
    placeholder: t("session.plan_example"),
    hint: t("session.plan_hint"),
  });
  openForm(t("session.plan_heading"), plan, t("session.plan_save"), ({ plan }) =>
    later(plan.trim() || undefined),
  );
}
