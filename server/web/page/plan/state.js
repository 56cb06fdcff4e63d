// A plan under way: the user's `words`, then a `round` of suggestions, the chosen `query`, and
// a `draft` with the `lines` said about it. It is kept in the tab, so a refresh loses nothing.

import { api } from "../api.js";
import { language } from "../labels.js";
import { timezone } from "../preferences.js";
import { go } from "../router.js";
import { tab } from "../storage.js";

export function currentPlan() {
  return tab.get("plan");
}

export function updatePlan(change) {
  tab.set("plan", change && { ...currentPlan(), ...change });
}

export async function beginPlan(words, signal) {
  const round = await api.post("/intents", { text: words, language, timezone });
  const kept = round.outcome === "off" ? await api.post(`/intents/${round.id}/keep`) : {};
  tab.set("plan", { words, round, query: kept.query });
  tab.set("plan.answer", null);
  if (!signal.aborted) await go("/plan");
}

/** Send the draft its first message, or a further one. */
export async function tellDraft(text) {
  const { draft: before, lines = [] } = currentPlan();
  const draft = await api.post(before ? `/drafts/${before.id}/messages` : "/drafts", {
    text,
    language,
    timezone,
  });
  const asked = before?.question ? [{ role: "coach", text: before.question }] : [];
  updatePlan({ draft, lines: [...lines, ...asked, { role: "mine", text }] });
}

/** The plan has become a task, so the start screen's box is free again. */
export function finishPlan() {
  updatePlan(null);
  tab.set("start.words", null);
}
