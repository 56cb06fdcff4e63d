import { fetchJson } from "./http.js";

/** What this server offers: `GET /v1/config`. Filled before the first view is shown. */
export const config = {};

export async function loadConfig() {
  Object.assign(config, await fetchJson("/v1/config"));
}
