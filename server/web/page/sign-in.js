import { signIn, signUp, useToken } from "./account.js";
import { config } from "./config.js";
import { button, field, form } from "./controls.js";
import { fill, h } from "./dom.js";
import { t } from "./labels.js";
import { pebble } from "./pebble.js";
import { reload } from "./router.js";

export function signInView() {
  const card = h("div.card.stack");
  if (config.supabase) askForEmail(card, "sign_in");
  else
    fill(
      card,
      form(tokenField(), t("account.sign_in"), ({ token }) =>
        useToken(token.trim()).then(() => reload()),
      ),
    );
  const welcome = h(
    "div.hero",
    {},
    pebble().element,
    h("h1", {}, t("account.heading")),
    h("p.lead", {}, t("account.lead")),
  );
  return h("div.page.narrow", {}, welcome, card);
}

export function tokenField() {
  return field(t("account.token"), {
    name: "token",
    type: "password",
    required: true,
    pattern: "\\s*[\\w\\-]+\\.[\\w\\-]+\\.[\\w\\-]+\\s*",
    title: t("account.token_form"),
    autocomplete: "off",
    hint: t("account.token_hint"),
    "data-first": true,
  });
}

function askForEmail(card, purpose, { email, note } = {}) {
  const isNew = purpose === "sign_up";
  const fields = [
    field(t("account.email"), {
      name: "email",
      type: "email",
      value: email,
      required: true,
      autocomplete: "email",
      "data-first": true,
    }),
    field(t("account.password"), {
      name: "password",
      type: "password",
      required: true,
      autocomplete: isNew ? "new-password" : "current-password",
    }),
  ];
  const askAgain = (next, note) => {
    askForEmail(card, next, { email: card.querySelector("input").value, note });
    card.querySelector(note ? ".note" : "input").focus();
  };
  const submit = async (credentials) => {
    if (!isNew) await signIn(credentials);
    else if (!(await signUp(credentials))) return askAgain("sign_in", t("account.confirm_email"));
    await reload();
  };
  const other = isNew ? "sign_in" : "sign_up";
  fill(
    card,
    note && h("p.note", { tabindex: -1 }, note),
    form(fields, t(`account.${purpose}`), submit),
    button(t(`account.to_${other}`), () => askAgain(other), { kind: "quiet" }),
  );
}
