// Starting a session from any view.

import { language } from "../labels.js";
import { preference, timezone } from "../preferences.js";
import { go } from "../router.js";

/**
 * `task` holds a `title`, and any other fields of the `start` message. `draft` is the key of a
 * composer, whose words are kept until the session has opened.
 */
export function launch(task, { voice = false, draft, replace = false } = {}) {
  const options = {
    language,
    timezone,
    intensity: preference("intensity"),
    check_ins: preference("check_ins"),
  };
  // With an id, the title only heads the view until the session opens.
  const start = { ...options, ...task, title: task.task_id ? undefined : task.title };
  return go("/session", { handover: { title: task.title, start, voice, draft }, replace });
}
