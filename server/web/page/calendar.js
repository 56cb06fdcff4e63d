// A month of completions. The server's days are plain dates, so all of this is worked out in UTC.

import { iconButton } from "./controls.js";
import { fill, h } from "./dom.js";
import { date } from "./format.js";
import { t } from "./labels.js";

// The server reports 53 weeks, which holds this many whole months before the present one.
const MONTHS_BACK = 11;
const A_MONDAY = Date.UTC(2024, 0, 1);
const DAY_MS = 86_400_000;

export function calendar({ today, days }) {
  const counts = new Map(days.map(({ date, completions }) => [date, completions]));
  const [year, month] = today.split("-").map(Number);
  const title = h("h3", { id: "month", "aria-live": "polite" });
  const body = h("tbody");
  const earlier = iconButton("back", t("progress.earlier"), () => show(back + 1));
  const later = iconButton("forward", t("progress.later"), () => show(back - 1));
  let back = 0;

  function show(months) {
    back = Math.min(Math.max(months, 0), MONTHS_BACK);
    const first = new Date(Date.UTC(year, month - 1 - back));
    title.textContent = date(first, { year: "numeric", month: "long", timeZone: "UTC" });
    earlier.ariaDisabled = String(back === MONTHS_BACK);
    later.ariaDisabled = String(back === 0);
    fill(
      body,
      weeks(first).map((week) =>
        h(
          "tr",
          {},
          week.map((day) => cell(day, counts, today)),
        ),
      ),
    );
  }

  show(0);
  const names = times(7, (index) => {
    const name = (weekday) => date(A_MONDAY + index * DAY_MS, { weekday, timeZone: "UTC" });
    return h("th", { scope: "col", abbr: name("long") }, name("narrow"));
  });
  const table = h(
    "table",
    { "aria-labelledby": title.id },
    h("thead", {}, h("tr", {}, names)),
    body,
  );
  return h("div.card.calendar", {}, h("div.calendar-head", {}, title, earlier, later), table);
}

/** Rows of seven ISO dates from Monday, with null outside the month. */
function weeks(first) {
  const blanks = (first.getUTCDay() + 6) % 7;
  const dayAt = (index) => {
    const day = new Date(first.getTime() + (index - blanks) * DAY_MS);
    return day.getUTCMonth() === first.getUTCMonth() ? day.toISOString().slice(0, 10) : null;
  };
  return times(6, (week) => times(7, (weekday) => dayAt(week * 7 + weekday))).filter((week) =>
    week.some(Boolean),
  );
}

function cell(day, counts, today) {
  if (!day) return h("td");
  const count = counts.get(day) ?? 0;
  const summary = count > 0 && t("progress.on_day", { count });
  const attributes = {
    "data-level": Math.min(count, 3),
    "aria-current": day === today && "date",
    title: summary,
  };
  return h(
    "td",
    {},
    h("span.day", attributes, Number(day.slice(8))),
    summary && h("span.unseen", {}, summary),
  );
}

function times(length, make) {
  return Array.from({ length }, (_, index) => make(index));
}
