// The tester's panel: each step that the server takes to choose a tone.

import { iconButton } from "../controls.js";
import { h } from "../dom.js";
import { date } from "../format.js";
import { t } from "../labels.js";
import { scroller } from "../scroller.js";
import { device } from "../storage.js";

const MAX_LINES = 300;

export function toneLog(session, signal) {
  const lines = h("ol");
  const summary = h("code");
  const heading = h("div.tone-log-head", {}, h("h2", {}, t("session.log")), summary);
  const element = h(
    "aside.tone-log",
    { id: "tone-log" },
    heading,
    scroller(t("session.log"), lines, signal).element,
  );
  const toggle = iconButton("log", t("session.log"), () => show(element.hidden), {
    "aria-controls": element.id,
  });

  function show(isShown) {
    element.hidden = !isShown;
    toggle.ariaExpanded = String(isShown);
    device.set("tone_log", isShown);
  }

  session.on("log", ({ line }) => {
    lines.append(
      h(
        "li",
        {},
        h("time", {}, date(Date.now(), { timeStyle: "medium", hourCycle: "h23" })),
        h("span", {}, line),
      ),
    );
    if (lines.children.length > MAX_LINES) lines.firstChild.remove();
  });
  for (const type of ["ready", "reply.done", "tone"]) {
    session.on(
      type,
      ({ tone, resist_count }) => (summary.textContent = `resist=${resist_count} tone=${tone}`),
    );
  }
  show(device.get("tone_log") === true);
  return { element, toggle };
}
