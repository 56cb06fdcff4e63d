// Short notes above the session's buttons. There is at most one on each subject.

import { iconButton } from "../controls.js";
import { h } from "../dom.js";
import { t } from "../labels.js";

export class Notices {
  element = h("div.notices", { "aria-live": "polite" });
  #shown = new Map();
  #onFocusLost;

  constructor(onFocusLost) {
    this.#onFocusLost = onFocusLost;
  }

  /** A "quiet" or "lasting" one stays until it is cleared. Others can be dismissed. */
  show(subject, text, { kind = "plain", actions } = {}) {
    if (this.#shown.get(subject)?.firstChild.textContent === text) return;
    this.clear(subject);
    const dismiss =
      kind === "plain" && iconButton("close", t("common.dismiss"), () => this.clear(subject));
    const notice = h(`div.notice.is-${kind}`, {}, h("p", {}, text), actions, dismiss);
    this.#shown.set(subject, notice);
    this.element.append(notice);
  }

  clear(subject) {
    const notice = this.#shown.get(subject);
    if (notice?.contains(document.activeElement)) this.#onFocusLost();
    notice?.remove();
    this.#shown.delete(subject);
  }
}
