import { h } from "../dom.js";
import { icon } from "../icons.js";
import { t } from "../labels.js";

export function safetyCard({ kind, text, resources }) {
  return h(
    "div.safety",
    { role: "alert" },
    h("h2", {}, t(`safety.${kind}`)),
    h("p", {}, text),
    helplines(resources),
  );
}

export function helplines(resources) {
  const line = ({ name, phone }) =>
    phone
      ? h(
          "a",
          { href: `tel:${phone.replace(/[^\d+*]/g, "")}` },
          icon("phone"),
          h("span", {}, name),
          h("strong", {}, phone),
        )
      : h("span", {}, name);
  return (
    resources.length > 0 &&
    h(
      "ul.helplines",
      {},
      resources.map((resource) => h("li", {}, line(resource))),
    )
  );
}
