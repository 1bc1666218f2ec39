// One poller of the factory's state, which the site header and the pages share.

import { pollEndpoint } from "./api.js";

const events = new EventTarget();
let latestState;

/** Call `onChange` with the current state, if it is known, and with each later one until `signal` aborts. */
export function subscribeToFactoryState(onChange, signal) {
  events.addEventListener("change", () => onChange(latestState), { signal });
  if (latestState) onChange(latestState);
}

/** Poll for the lifetime of the document. After a failed request, `state` is "disconnected" and there is no `flow`. */
export function pollFactoryState() {
  function publishState(state) {
    latestState = state;
    events.dispatchEvent(new Event("change"));
  }
  const publishDisconnection = () =>
    publishState({ ...latestState, state: "disconnected", note: "No connection to the dashboard server.", flow: null });
  pollEndpoint("factory", new AbortController().signal, publishState, publishDisconnection);
}
