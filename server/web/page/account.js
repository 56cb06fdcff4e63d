// Who is using the page: nobody in particular, the holder of a pasted token, or a Supabase user.

import { config } from "./config.js";
import { fetchJson } from "./http.js";
import { device, forgetWords } from "./storage.js";

const RENEW_WITHIN_SECONDS = 30;

export function isSignedIn() {
  return config.auth === "none" || stored() !== null;
}

export function email() {
  return stored()?.email;
}

/** The token to send, renewed first if it is about to run out or `renew` says so. */
export async function token({ renew = false } = {}) {
  const held = stored();
  if (held?.refresh && (renew || held.expiresAt - Date.now() / 1000 < RENEW_WITHIN_SECONDS)) {
    await exclusively(() => refresh(held));
  }
  return stored()?.access ?? null;
}

export async function useToken(access) {
  await fetchJson("/v1/tasks?limit=1", { headers: { Authorization: `Bearer ${access}` } });
  keep({ access_token: access });
}

export async function signIn(credentials) {
  keep(await supabase("token?grant_type=password", credentials));
}

/** False when the address has to be confirmed first. */
export async function signUp(credentials) {
  const answer = await supabase(
    `signup?redirect_to=${encodeURIComponent(location.origin)}`,
    credentials,
  );
  if (answer.access_token) keep(answer);
  return Boolean(answer.access_token);
}

/** A confirmation link comes back with tokens in the address, which must not stay there. */
export function dropTokensFromAddress() {
  if (/^#(access_token|error)=/.test(location.hash)) history.replaceState(null, "", "/");
}

export async function signOut() {
  const held = stored();
  forgetToken();
  forgetWords();
  // The tokens are gone from this browser even if Supabase cannot be told.
  if (held?.refresh) await supabase("logout?scope=local", {}, held.access).catch(() => {});
}

export function forgetToken() {
  device.set("account", null);
}

function stored() {
  return config.auth === "none" ? null : device.get("account");
}

function keep({ access_token, refresh_token, expires_in, user }) {
  const owner = subject(access_token);
  if (device.get("owner") !== owner) forgetWords();
  device.set("owner", owner);
  // By this device's clock, which may disagree with the server's.
  const expiresAt = Date.now() / 1000 + expires_in;
  device.set("account", {
    access: access_token,
    refresh: refresh_token,
    expiresAt,
    email: user?.email,
  });
}

function subject(jwt) {
  return JSON.parse(atob(jwt.split(".")[1].replaceAll("-", "+").replaceAll("_", "/"))).sub;
}

async function refresh(held) {
  if (stored()?.refresh !== held.refresh) return;
  try {
    const renewed = await supabase("token?grant_type=refresh_token", {
      refresh_token: held.refresh,
    });
    if (stored()?.refresh === held.refresh) keep(renewed);
  } catch (error) {
    if (![400, 401, 403].includes(error.status)) throw error;
    forgetToken();
  }
}

let lastInLine = Promise.resolve();

// A refresh token works once, so tabs and requests take turns. Plain HTTP has no lock across tabs.
function exclusively(work) {
  if (navigator.locks) return navigator.locks.request("firststep.refresh", work);
  return (lastInLine = lastInLine.then(work, work));
}

function supabase(path, body, access) {
  const { url, key } = config.supabase;
  const headers = { apikey: key, ...(access && { Authorization: `Bearer ${access}` }) };
  return fetchJson(`${url.replace(/\/$/, "")}/auth/v1/${path}`, { method: "POST", body, headers });
}
