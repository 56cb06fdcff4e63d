import { h } from "./dom.js";

const NEAR_END_PIXELS = 60;

/** A region that follows its growing content, unless the user has scrolled back to read. */
export function scroller(label, content, signal) {
  const element = h("div.scroller", { role: "region", "aria-label": label, tabindex: 0 }, content);
  let follows = true;
  let lastTop = 0;
  // Growth alone also moves the end away, so only a move upward counts as leaving it.
  element.addEventListener("scroll", () => {
    const isNearEnd =
      element.scrollHeight - element.scrollTop - element.clientHeight < NEAR_END_PIXELS;
    follows = isNearEnd || (follows && element.scrollTop >= lastTop);
    lastTop = element.scrollTop;
  });
  const toEnd = () => {
    follows = true;
    element.scrollTop = element.scrollHeight;
  };
  const observer = new ResizeObserver(() => follows && toEnd());
  [element, content].forEach((box) => observer.observe(box));
  signal.addEventListener("abort", () => observer.disconnect());
  return { element, toEnd };
}
