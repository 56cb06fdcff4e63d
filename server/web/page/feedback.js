// Telling the user what happened, on screen and through a screen reader.

import { fill, h } from "./dom.js";
import { RequestError } from "./http.js";
import { explain } from "./labels.js";

const TOAST_MS = 4000;
const TOAST_MS_PER_CHARACTER = 60;
const ANNOUNCEMENTS_KEPT = 3;

let toastTimer;

/** Null takes the last one away. */
export function toast(text) {
  const region = document.getElementById("toast");
  fill(region, text && h("p", {}, text));
  clearTimeout(toastTimer);
  if (text)
    toastTimer = setTimeout(() => fill(region), TOAST_MS + text.length * TOAST_MS_PER_CHARACTER);
}

export function announce(text, lang) {
  const region = document.getElementById("announcer");
  region.append(h("p", { lang }, text));
  if (region.children.length > ANNOUNCEMENTS_KEPT) region.firstChild.remove();
}

/**
 * Run `work` with `control` marked busy, ignoring a second press, and report a refused request.
 * The control is never disabled, because that would throw the keyboard's focus away.
 */
export async function attempt(control, work, report = toast) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    report(explain(error));
  } finally {
    control.ariaBusy = null;
  }
}
