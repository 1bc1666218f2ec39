// The client of the dashboard's JSON API.

import { patchChildren } from "./dom.js";

const POLL_INTERVAL_MS = 2000;
const POLL_TIMEOUT_MS = 5000; // a suspended server accepts connections, but never responds

/** A response with an error status. The message is the response body. */
export class HttpError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Move the token from the URL to local storage, so that a copied link does not contain it. */
function storeToken() {
  const token = new URLSearchParams(location.search).get("token");
  if (!token) return;
  localStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname + location.hash);
}

storeToken();

async function sendRequest(path, options) {
  const headers = { ...options.headers, Authorization: `Bearer ${encodeURIComponent(localStorage.getItem("token"))}` };
  const response = await fetch(`api/${path}`, { ...options, headers });
  if (!response.ok) throw new HttpError(response.status, await response.text());
  return response;
}

export const getJson = async (path, signal) => (await sendRequest(path, { signal })).json();

export const postJson = (path, body, method = "POST") =>
  sendRequest(path, { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

const describeError = (error) =>
  error instanceof HttpError ? error.message : "The dashboard server is not responding, so this page is out of date.";

const errorMessages = new Map();

/** Show `message` in the banner instead of the previous one with the same `key`. A null `message` only removes it. */
export function setErrorMessage(key, message) {
  if (message === null) errorMessages.delete(key);
  else errorMessages.set(key, message);
  const banner = document.getElementById("request-error");
  patchChildren(banner, [...new Set(errorMessages.values())].join(" "));
  banner.hidden = errorMessages.size === 0;
}

/** Run `action`, and return whether it succeeded. An error stays in the banner until `key` succeeds or aborts. */
export async function runWithErrorBanner(key, action) {
  try {
    await action();
    setErrorMessage(key, null);
    return true;
  } catch (error) {
    setErrorMessage(key, error.name === "AbortError" ? null : describeError(error));
    if (!(error instanceof HttpError || error instanceof DOMException)) console.error(error);
    return false;
  }
}

let metadata;

/** Return the topologies and the filter values. They are constant, so the first successful response is cached. */
export const getMetadata = async (signal) => (metadata ??= await getJson("metadata", signal));

/**
 * Call `onChange` with each changed response of `path`, and `onError` after each failure or timeout, until `signal`
 * aborts. Polling pauses in a hidden tab.
 */
export async function pollEndpoint(path, signal, onChange, onError) {
  let previousJson;
  async function pollOnce() {
    const response = await getJson(path, AbortSignal.any([signal, AbortSignal.timeout(POLL_TIMEOUT_MS)]));
    const json = JSON.stringify(response);
    if (json !== previousJson) await onChange(response);
    previousJson = json;
  }
  signal.addEventListener("abort", () => setErrorMessage(path, null));
  while (!signal.aborted) {
    if ((!document.hidden || !previousJson) && !(await runWithErrorBanner(path, pollOnce))) {
      previousJson = undefined;
      onError?.();
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
  }
}
