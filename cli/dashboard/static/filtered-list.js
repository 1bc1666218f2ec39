// A paginated list with filters. The filters are stored in the URL, so that a search can be shared as a link.

import { getJson, runWithErrorBanner } from "./api.js";
import { html, renderEmptyState, renderLoadingState, renderSelect, setChildren } from "./dom.js";
import { formatInteger, formatLabel, formatQuantity } from "./format.js";
import { buildPageUrl } from "./navigation.js";

const SEARCH_DEBOUNCE_MS = 250;

export const toOptions = (values) => values.map((value) => [value, formatLabel(value)]);

const isListedValue = (filter, value) => filter.options.some(([option]) => option === value);

function renderFilter(name, filter, value) {
  if (filter.placeholder) {
    const attributes = { type: "search", maxlength: 200, autocomplete: "off", "aria-label": "Search" };
    return html("input", { ...attributes, name, value, placeholder: filter.placeholder });
  }
  const title = filter.title ?? name;
  const options = [["", `Any ${title}`], ...filter.options];
  if (value && !isListedValue(filter, value)) options.push([value, value]);
  return options.length > 1 && renderSelect(formatLabel(title), options, value, { name });
}

/** Return a message for the first entry of `values` that `filters` does not allow, or undefined. */
function describeUnknownFilter(values, filters) {
  for (const [name, value] of Object.entries(values)) {
    if (!Object.hasOwn(filters, name)) return `Unknown filter “${name}”`;
    const filter = filters[name];
    if (filter.options && !filter.allowsUnlisted && !isListedValue(filter, value)) {
      return `Unknown ${filter.title ?? name} “${value}”`;
    }
  }
}

/**
 * Show the list at the API path and page `name`, whose rows are each a `noun`. `filters` maps each query parameter to
 * `{placeholder}` for a search box or `{options, title, allowsUnlisted}` for a menu.
 */
export async function showFilteredList(container, { query, signal, savedState }, list) {
  const { name, noun, filters, renderRow, renderBody, renderNoMatch } = list;
  const removeBlankValues = (entries) => Object.fromEntries([...entries].filter(([, value]) => value));
  const controls = Object.entries(filters).map(([key, filter]) => renderFilter(key, filter, query.get(key)));
  const formAttributes = { role: "search", input: scheduleSearch, submit: (event) => event.preventDefault() };
  const form = html("form.filters", formAttributes, controls);
  const summary = html("p.row-count", { role: "status" });
  const results = html("section.card.results", {}, renderLoadingState());
  const moreButton = html("button", { click: () => runWithErrorBanner("page", loadNextPage) }, "Show older");
  const pagination = html("div.pagination", {}, moreButton);
  const [body, rowContainer] = renderBody();
  let values = removeBlankValues(query);
  let requestController = new AbortController();
  let debounceTimer = null;

  function scheduleSearch() {
    clearTimeout(debounceTimer);
    debounceTimer = setTimeout(() => {
      if (signal.aborted) return;
      values = removeBlankValues(new FormData(form));
      history.replaceState(history.state, "", buildPageUrl(name, values));
      runWithErrorBanner("page", loadFirstPage);
    }, SEARCH_DEBOUNCE_MS);
  }

  function cancelRequest() {
    requestController.abort();
    requestController = new AbortController();
  }

  async function fetchPage(cursor) {
    cancelRequest();
    const requestSignal = AbortSignal.any([signal, requestController.signal]);
    results.ariaBusy = true;
    try {
      return await getJson(`${name}?${new URLSearchParams({ ...values, ...cursor })}`, requestSignal);
    } finally {
      if (!requestSignal.aborted) results.ariaBusy = false;
    }
  }

  async function loadFirstPage() {
    savedState.page = null;
    const errorMessage = describeUnknownFilter(values, filters);
    if (errorMessage) {
      cancelRequest();
      results.ariaBusy = false;
      setChildren(summary);
      setChildren(
        results,
        renderEmptyState(errorMessage, html("a", { href: buildPageUrl(name) }, "Clear the filters")),
      );
      return;
    }
    savedState.page = await fetchPage();
    showRows();
  }

  async function loadNextPage() {
    const { page } = savedState;
    if (!page) return; // a search with other filters is pending
    const { rows, next } = await fetchPage(page.next);
    Object.assign(page, { rows: [...page.rows, ...rows], next });
    rowContainer.append(...rows.map(renderRow));
    showPagination();
  }

  function showPagination() {
    const { rows, next, total } = savedState.page;
    const totalText = formatQuantity(next ? total : rows.length, noun);
    setChildren(summary, next ? `The newest ${formatInteger(rows.length)} of ${totalText}` : totalText);
    pagination.hidden = !next;
  }

  function showRows() {
    const { rows, next } = savedState.page;
    setChildren(rowContainer, rows.map(renderRow));
    setChildren(results, rows.length || next ? [body, pagination] : renderNoMatch(values));
    showPagination();
  }

  setChildren(container, html("div.heading", {}, html("h1", {}, formatLabel(name)), summary), form, results);
  if (savedState.page) showRows();
  else await loadFirstPage();
}
