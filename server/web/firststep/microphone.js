// The microphone, as 20 ms frames of 16-bit samples at 16 kHz.

import { levelOf } from "./level.js";

const WORKLET = new URL("capture-worklet.js", import.meta.url);
const CONSTRAINTS = {
  audio: { channelCount: 1, echoCancellation: true, noiseSuppression: true, autoGainControl: true },
};
const START_DEADLINE_MS = 3000;
// Frames pile up while the page is frozen. Older ones than this are dropped, never sent in a burst.
const MAX_FRAME_AGE_SECONDS = 0.5;
const CODES = {
  NotAllowedError: "denied",
  SecurityError: "denied",
  NotFoundError: "missing",
  OverconstrainedError: "missing",
  NotReadableError: "busy",
};

/** `code` is "denied", "missing", "busy", "insecure", "blocked", "lost" or "unsupported". */
export class MicrophoneError extends Error {
  name = "MicrophoneError";

  constructor(code, cause) {
    super(`The microphone cannot be used: ${code}.`, { cause });
    this.code = code;
  }
}

export class Microphone {
  level = 0;
  #stream;
  #context;

  static async open({ onFrame, onLost }) {
    if (!isSecureContext) throw new MicrophoneError("insecure");
    const microphone = new Microphone();
    try {
      await microphone.#start(onFrame, onLost);
      return microphone;
    } catch (error) {
      microphone.close();
      if (error instanceof MicrophoneError) throw error;
      throw new MicrophoneError(CODES[error.name] ?? "unsupported", error);
    }
  }

  close() {
    this.#stream?.getTracks().forEach((track) => track.stop());
    this.#context?.close();
  }

  async #start(onFrame, onLost) {
    this.#stream = await navigator.mediaDevices.getUserMedia(CONSTRAINTS);
    // At the device's own rate, because not every browser can connect a microphone to another.
    const context = (this.#context = new AudioContext());
    await context.audioWorklet.addModule(WORKLET);
    await running(context);
    const capture = new AudioWorkletNode(context, "firststep-capture", {
      channelCount: 1,
      channelCountMode: "explicit",
    });
    capture.port.onmessage = ({ data: { frame, time } }) => {
      if (context.state !== "running" || context.currentTime - time > MAX_FRAME_AGE_SECONDS) return;
      this.level = levelOf(new Int16Array(frame), 0x8000);
      onFrame(frame);
    };
    // The node puts out silence, but only what leads to the destination is sure to be run.
    context.createMediaStreamSource(this.#stream).connect(capture).connect(context.destination);
    this.#stream.getAudioTracks()[0].onended = () => onLost(new MicrophoneError("lost"));
    // A phone call stops the context, and the session would seem to listen while it is deaf.
    context.onstatechange = () => {
      if (!["running", "closed"].includes(context.state)) onLost(new MicrophoneError("blocked"));
    };
  }
}

// Where a browser wants a tap first, resume() neither succeeds nor fails.
function running(context) {
  return new Promise((resolve, reject) => {
    setTimeout(() => reject(new MicrophoneError("blocked")), START_DEADLINE_MS);
    context.resume().then(resolve, reject);
  });
}
