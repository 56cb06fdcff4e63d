// The user's token, and its renewal while a session is open.

// Also keeps tokens that are short-lived from being renewed in a tight loop.
const RENEW_AT_MOST_EVERY_MS = 10_000;

export class Credentials {
  #source;
  #send;
  #lastGiven = null;
  #renewedAt = -Infinity;
  #timer;

  /** `source` is a token, null, or a function of `{renew}` that gives one. */
  constructor(source, send) {
    this.#source = typeof source === "function" ? source : () => source;
    this.#send = send;
  }

  async current() {
    this.#lastGiven = await this.#source({ renew: false });
    return this.#lastGiven ?? undefined;
  }

  // The same token again would only earn the same warning again.
  async renew() {
    const token = await this.#source({ renew: true });
    if (!token || token === this.#lastGiven) return;
    this.#lastGiven = token;
    this.#send({ type: "auth", token });
  }

  /** Keep trying until it works, or `cancel` is called. */
  renewSoon() {
    const wait = Math.max(0, this.#renewedAt + RENEW_AT_MOST_EVERY_MS - Date.now());
    this.cancel();
    const timer = (this.#timer = setTimeout(() => {
      this.#renewedAt = Date.now();
      this.renew().catch(() => timer === this.#timer && this.renewSoon());
    }, wait));
  }

  cancel() {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}
