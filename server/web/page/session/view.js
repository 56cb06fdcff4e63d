// A session: `#/session/<id>` resumes one, and a handover from `launch` starts one.

import { Session } from "../../firststep.js";
import { token } from "../account.js";
import { backLink } from "../controls.js";
import { h, withVariable } from "../dom.js";
import { withNames } from "../files/placeholders.js";
import { t } from "../labels.js";
import { go, rename } from "../router.js";
import { device, tab } from "../storage.js";
import { actions } from "./actions.js";
import { chat } from "./chat.js";
import { ending } from "./ending.js";
import { watchConnection, watchWarnings } from "./health.js";
import { Notices } from "./notices.js";
import { stage } from "./stage.js";
import { toneLog } from "./tone-log.js";
import { VoiceControls } from "./voice.js";

const MICROPHONE_PATIENCE_MS = 8000;

export function sessionView({ id, handover, signal }) {
  if (!id && !handover) return go("/", { replace: true });
  const session = new Session({ token, toneLog: true });
  const heading = h("h1", {}, handover ? withNames(handover.title) : t("session.opening"));
  const notices = new Notices(() => heading.focus());
  const buttons = actions(session, notices);
  const face = stage(session, { signal, onTimeUp: buttons.offerMoreTime });
  const voice = new VoiceControls(session, notices, {
    onChange: (state) => tab.set("session.voice", state),
    onLevel: (level) => withVariable(face, "voice", level),
  });
  const { captions, composer } = chat(session, notices, { id, signal, microphone: voice.switchOn });
  const log = toneLog(session, signal);
  const element = h(
    "div.session.full",
    {},
    h("div.top-bar", {}, backLink("#/", t("session.leave")), heading, log.toggle),
    face,
    captions,
    notices.element,
    buttons.element,
    h("div.dock", {}, voice.element, composer.element),
    log.element,
  );

  const connect = () =>
    session.id || id ? session.resume(session.id ?? id) : session.start(handover.start);
  const forget = () =>
    device.get("unfinished")?.id === (session.id ?? id) && device.set("unfinished", null);
  watchWarnings(session, notices);
  watchConnection(session, notices, { reconnect: connect, onGone: forget });
  followLife(session, element, heading, forget);
  session.on("ready", () => handover?.draft && tab.set(handover.draft, null));
  signal.addEventListener("abort", () => session.close());
  open(
    voice,
    handover ? handover.voice && "on" : tab.get("session.voice"),
    () => signal.aborted || connect(),
  );
  return element;
}

// The microphone comes first, so that the greeting is spoken. But the browser's question may never
// be answered, and typing must not wait for that.
async function open(voice, wanted, connect) {
  const patience = () => new Promise((resolve) => setTimeout(resolve, MICROPHONE_PATIENCE_MS));
  if (wanted) await Promise.race([voice.open({ muted: wanted === "muted" }), patience()]);
  connect();
}

function followLife(session, element, heading, forget) {
  const facts = {};
  const heed = (safety) => {
    if (safety.resources.length > 0) facts.safety = safety;
    if (safety.kind === "crisis") element.classList.add("is-crisis");
  };
  session.on("ready", ({ session_id: id, task_id, title, safety }) => {
    facts.title = title;
    if (safety) heed(safety);
    heading.textContent = title;
    document.title = `${title} · Firststep`;
    rename(`/session/${id}`);
    device.set("unfinished", { id, task_id, title, at: Date.now() });
  });
  session.on("safety", heed);
  session.on("ended", (ended) => {
    forget();
    document.querySelector("dialog")?.close();
    const last = ending(session, ended, facts);
    element.replaceWith(last);
    last.querySelector("h1").focus();
  });
}
