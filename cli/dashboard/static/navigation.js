// State per history entry, so that Back and Forward restore a page's rows and scroll position.

const MAX_SAVED_ENTRY_COUNT = 50;
const savedStatesByKey = new Map(); // least recently visited first

history.scrollRestoration = "manual";

/** Return the mutable state of the current history entry. It is empty on the first visit and after a reload. */
export function getSavedState() {
  if (!history.state?.key) history.replaceState({ key: `${Date.now()} ${Math.random()}` }, "");
  const { key } = history.state;
  const savedState = savedStatesByKey.get(key) ?? {};
  savedStatesByKey.delete(key);
  savedStatesByKey.set(key, savedState);
  if (savedStatesByKey.size > MAX_SAVED_ENTRY_COUNT) savedStatesByKey.delete(savedStatesByKey.keys().next().value);
  return savedState;
}

/** Return the URL fragment of the page `pageName` with the query parameters `filters`. */
export function buildPageUrl(pageName, filters = {}) {
  const queryString = `${new URLSearchParams(filters)}`;
  return `#/${pageName}${queryString && "?"}${queryString}`;
}
