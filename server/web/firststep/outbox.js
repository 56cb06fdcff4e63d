// What the user has said and the server has not yet confirmed, kept across reconnections.

const MAX_WAITING = 50;
const ENDINGS = new Set(["complete", "later", "stop"]);

export class Outbox {
  #waiting = [];
  #isOpen = false;
  #send;

  constructor(send) {
    this.#send = send;
  }

  get texts() {
    return this.#waiting
      .filter(({ type }) => type === "text")
      .map(({ id, text }) => ({ id, text }));
  }

  add(message) {
    if (this.#waiting.length >= MAX_WAITING && !ENDINGS.has(message.type)) {
      throw new RangeError(`${MAX_WAITING} messages are already waiting for the server.`);
    }
    this.#waiting = this.#waiting.filter((earlier) => !replaces(message, earlier));
    if (!this.#isOpen || isSafeToRepeat(message)) this.#waiting.push(message);
    if (this.#isOpen) this.#send(message);
  }

  hold() {
    this.#isOpen = false;
  }

  release() {
    this.#isOpen = true;
    this.#waiting.forEach((message) => this.#send(message));
    this.#waiting = this.#waiting.filter(isSafeToRepeat);
  }

  /** Forget what this server message answers, and return the `text` among it, if any. */
  settle({ type, id }) {
    if (type === "ended") this.#waiting = [];
    if (type !== "reply.done" && type !== "error") return undefined;
    const index = this.#waiting.findIndex(
      (message) => message.type === "text" && message.id === id,
    );
    return index < 0 ? undefined : this.#waiting.splice(index, 1)[0];
  }
}

// A second `extend` would add its minutes twice.
function isSafeToRepeat({ type }) {
  return type === "text" || ENDINGS.has(type);
}

function replaces(message, earlier) {
  if (message.type === "text") return earlier.id === message.id;
  if (message.type === "started") return earlier.type === "started";
  return ENDINGS.has(message.type) && ENDINGS.has(earlier.type);
}
