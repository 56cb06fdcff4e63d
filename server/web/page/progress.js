// What the user's starts add up to.

import { api } from "./api.js";
import { calendar } from "./calendar.js";
import { emptyState, pageHeading, section } from "./controls.js";
import { h, withVariable } from "./dom.js";
import { day, duration, quantity } from "./format.js";
import { icon } from "./icons.js";
import { t } from "./labels.js";
import { timezone } from "./preferences.js";

// Tasks are listed in the order they were made, which is only roughly the order they were done.
const FINISHED_FETCHED = 100;
const FINISHED_SHOWN = 6;

export async function progressView() {
  const [progress, completed] = await Promise.all([
    api.get("/progress", { timezone }),
    api.get("/tasks", { status: "completed", limit: FINISHED_FETCHED }),
  ]);
  const finishedAt = (task) => Date.parse(task.completed_at) || 0;
  const tasks = completed.tasks
    .sort((a, b) => finishedAt(b) - finishedAt(a))
    .slice(0, FINISHED_SHOWN);
  if (progress.total_completions === 0 && progress.tones.length === 0) {
    const start = h("a.button.primary", { href: "#/" }, t("progress.first"));
    return h(
      "div.page",
      {},
      pageHeading(t("nav.progress")),
      emptyState(t("progress.empty"), start),
    );
  }
  const lists = [
    progress.tones.length > 0 && section(t("progress.tones"), tones(progress.tones)),
    tasks.length > 0 && section(t("progress.finished"), h("ul.rows", {}, tasks.map(finished))),
  ];
  const columns = h(
    "div.columns",
    {},
    section(t("progress.calendar"), calendar(progress)),
    h("div.sections", {}, lists),
  );
  return h(
    "div.page.wide",
    {},
    pageHeading(t("nav.progress"), t("progress.lead")),
    figures(progress),
    columns,
  );
}

function figures({
  total_completions,
  current_streak,
  longest_streak,
  median_seconds_to_start: seconds,
}) {
  const values = {
    total: String(total_completions),
    streak: quantity(current_streak, "day", "long"),
    longest: quantity(longest_streak, "day", "long"),
    time_to_start: seconds === null ? "–" : duration(seconds),
  };
  const figure = ([name, value]) =>
    h("div.card", {}, h("dt", {}, t(`progress.figures.${name}`)), h("dd", {}, value));
  return h("dl.figures", {}, Object.entries(values).map(figure));
}

function tones(effects) {
  const line = ({ tone, starts, median_seconds_to_start: seconds }) =>
    h(
      "li",
      { "data-tone": tone },
      h("strong", {}, t(`tones.${tone}`)),
      h("small", {}, t("progress.starts", { count: starts, time: duration(seconds) })),
      withVariable(h("span.bar"), "share", starts / effects[0].starts),
    );
  return h("ul.card.tone-bars", {}, effects.map(line));
}

// Another program may have written the row, so any of its columns can be empty.
function finished({
  title,
  completed_at,
  actual_duration_minutes: minutes,
  completion_mood: mood,
}) {
  const facts = [
    completed_at && day(completed_at),
    minutes && quantity(minutes, "minute"),
    mood && t(`moods.${mood}`),
  ];
  const words = h(
    "span.row-words",
    {},
    h("strong", {}, title),
    h("small", {}, facts.filter(Boolean).join(" · ")),
  );
  return h("li.row", {}, h("div.row-main", {}, h("span.badge", {}, icon("check")), words));
}
