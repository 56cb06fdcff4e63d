// The microphone's controls: switching it on, the level meter, mute, and the way back to typing.

import { MicrophoneError } from "../../firststep.js";
import { config } from "../config.js";
import { button, iconButton } from "../controls.js";
import { fill, h, withVariable } from "../dom.js";
import { icon } from "../icons.js";
import { t } from "../labels.js";
import { keepScreenOn } from "./wake-lock.js";

const BAR_HEIGHTS = [0.35, 0.6, 0.85, 1, 0.85, 0.6, 0.35];

export class VoiceControls {
  /** Stands in the composer while the user types. */
  switchOn = iconButton("microphone", t("voice.on"), () => this.open());
  #meter = h(
    "span.meter",
    { "aria-hidden": "true" },
    BAR_HEIGHTS.map((height) => withVariable(h("i"), "height", height)),
  );
  #status = h("span.voice-status");
  #mute = iconButton("microphone", t("voice.mute"), () => this.#setMuted(!this.#session.muted), {
    kind: "plain",
  });
  #hush = button(t("voice.interrupt"), () => this.#session.interrupt(), { kind: "quiet" });
  #switchOff = iconButton("keyboard", t("voice.off"), () => this.#session.closeMicrophone());
  element = h(
    "div.voice",
    { hidden: true },
    this.#mute,
    this.#meter,
    this.#status,
    this.#hush,
    this.#switchOff,
  );
  #session;
  #notices;
  #onChange;
  #onLevel;
  #frame;

  /** `onChange` gets "on", "muted" or null. `onLevel` gets the coach's loudness on every frame. */
  constructor(session, notices, { onChange, onLevel }) {
    this.#session = session;
    this.#notices = notices;
    this.#onChange = onChange;
    this.#onLevel = onLevel;
    session.on("microphone.lost", ({ error }) =>
      notices.show("voice", t(`voice.problems.${error.code}`)),
    );
    session.on("state", () => this.#draw());
  }

  async open({ muted = false } = {}) {
    if (!config.voice) return this.#notices.show("voice", t("voice.unavailable"));
    this.#notices.show("voice", t("voice.asking"), { kind: "quiet" });
    try {
      this.#session.muted = muted;
      await this.#session.openMicrophone();
      this.#notices.clear("voice");
    } catch (error) {
      if (!(error instanceof MicrophoneError)) throw error;
      this.#notices.show("voice", t(`voice.problems.${error.code}`));
    }
    this.#draw();
  }

  #setMuted(muted) {
    this.#session.muted = muted;
    this.#draw();
  }

  #draw() {
    const { mode, muted } = this.#session;
    const isOn = mode === "voice";
    const hadFocus = (isOn ? this.switchOn : this.element).contains(document.activeElement);
    this.element.hidden = !isOn;
    this.switchOn.hidden = isOn;
    if (hadFocus) (isOn ? this.#mute : this.switchOn).focus();
    this.#mute.ariaPressed = String(muted);
    fill(this.#mute, icon(muted ? "muted" : "microphone"));
    keepScreenOn(isOn);
    this.#onChange(isOn ? (muted ? "muted" : "on") : null);
    cancelAnimationFrame(this.#frame);
    this.#animate();
  }

  #animate() {
    const { mode, state, muted, speaking, inputLevel, outputLevel } = this.#session;
    const status = t(
      `voice.status.${state !== "open" ? "waiting" : speaking ? "speaking" : muted ? "muted" : "listening"}`,
    );
    if (this.#status.textContent !== status) this.#status.textContent = status;
    this.#hush.ariaDisabled = String(!speaking);
    withVariable(this.#meter, "level", inputLevel.toFixed(2));
    this.#onLevel(outputLevel.toFixed(2));
    if (mode === "voice") this.#frame = requestAnimationFrame(() => this.#animate());
  }
}
