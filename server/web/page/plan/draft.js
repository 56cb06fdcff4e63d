// "Is this right?": the draft's questions, and then the task to confirm.

import { api } from "../api.js";
import { Composer } from "../composer.js";
import { backLink, button, iconButton } from "../controls.js";
import { fill, h } from "../dom.js";
import { announce } from "../feedback.js";
import { withChips, withNames } from "../files/placeholders.js";
import { dayAndTime, quantity } from "../format.js";
import { icon } from "../icons.js";
import { t } from "../labels.js";
import { pebble } from "../pebble.js";
import { go } from "../router.js";
import { launch } from "../session/launch.js";
import { safetyCard } from "../session/safety.js";
import { calendarFile } from "../task-lists.js";
import { currentPlan, finishPlan, tellDraft, updatePlan } from "./state.js";

export function draftView(signal) {
  const talk = h("ol.bubbles");
  const next = h("div.stack");
  const send = iconButton("send", t("common.send"), () => composer.read() && tell(composer.value), { kind: "primary" });
  const composer = new Composer({ key: "plan.answer", label: t("plan.answer"), onEnter: () => send.click(), tools: send });
  const top = h("div.top-bar", {}, backLink("#/", t("common.back")), h("h1", {}, t("plan.draft")));
  const element = h("div.page.plan", {}, top, h("div.stack", {}, talk, next, composer.element, button(t("plan.cancel"), cancel, { kind: "quiet" })));

  async function tell(text) {
    await tellDraft(text);
    composer.clear(text);
    if (signal.aborted) return;
    const { draft } = currentPlan();
    if (draft.status === "cancelled") return leave();
    const hadFocus = next.contains(document.activeElement);
    draw();
    announce(draft.question ?? `${t("plan.right")} ${withNames(draft.description ?? "")}`);
    if (hadFocus) next.querySelector(".primary, .choices button")?.focus();
    composer.element.scrollIntoView({ block: "nearest" });
  }

  async function confirm(description) {
    const { draft } = currentPlan();
    try {
      const { task_id, starts_now } = await api.post(`/drafts/${draft.id}/confirm`, { description });
      finishPlan();
      if (signal.aborted) return;
      if (starts_now) return await launch({ title: draft.slots.title, task_id }, { replace: true });
      fill(element, scheduled(task_id, draft.slots)).querySelector("h1").focus();
    } catch (error) {
      if (!error.body?.safety) throw error;
      updatePlan({ draft: { ...draft, status: "filling", safety: error.body.safety } });
      draw();
    }
  }

  function draw() {
    const { draft, lines } = currentPlan();
    const said = [...lines, ...(draft.question ? [{ role: "coach", text: draft.question }] : [])];
    fill(talk, said.map(({ role, text }) => h(`li.bubble.${role}`, {}, withChips(text))));
    fill(
      next,
      draft.safety && safetyCard(draft.safety),
      draft.warnings.map((warning) => h("p.note", {}, warning)),
      draft.choices.length > 0 && h("div.choices", {}, draft.choices.map((choice) => button(choice, () => tell(choice)))),
      draft.status === "pending_confirm" && summary(draft, confirm),
    );
  }

  draw();
  return element;
}

async function cancel() {
  await api.post(`/drafts/${currentPlan().draft.id}/cancel`);
  await leave();
}

function leave() {
  updatePlan(null);
  return go("/", { replace: true });
}

function summary({ slots, starts_now, description }, confirm) {
  let editor = null;
  const edit = () => {
    editor = new Composer({ label: t("plan.description") });
    editor.value = description;
    shown.replaceWith(editor.element);
    editor.focus();
  };
  const shown = h("div.description", {}, h("p", {}, withChips(description)), iconButton("edit", t("plan.edit"), edit));
  const ownWords = () => (editor && editor.value !== description ? editor.value : undefined);
  return h(
    "section.card.stack",
    {},
    h("h2", {}, t("plan.right")),
    h("p.task-title", {}, withChips(slots.title)),
    facts(slots, starts_now),
    shown,
    button(t(starts_now ? "plan.start" : "plan.save"), () => confirm(ownWords()), { kind: "primary", picture: starts_now ? "step" : "calendar" }),
  );
}

function facts({ start_at, minutes }, startsNow) {
  const when = h("span", {}, icon("calendar"), startsNow ? t("plan.now") : dayAndTime(start_at));
  return h("p.facts", {}, when, h("span", {}, icon("clock"), quantity(minutes, "minute")));
}

function scheduled(taskId, slots) {
  const title = h("p.eyebrow", {}, withNames(slots.title));
  const hero = h("div.hero", {}, pebble().element, title, h("h1", { tabindex: -1 }, t("plan.saved")), facts(slots, false));
  const toCalendar = button(t("plan.to_calendar"), () => calendarFile(taskId), { kind: "primary", picture: "calendar" });
  return [hero, h("div.pair", {}, toCalendar, h("a.button.plain", { href: "#/" }, t("session.leave")))];
}
