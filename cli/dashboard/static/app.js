// The entry point: routes the URL fragment to a page, and shows the factory's state in the site header.

import { runWithErrorBanner } from "./api.js";
import { html, patchChildren, setChildren } from "./dom.js";
import { pollFactoryState, subscribeToFactoryState } from "./factory-state.js";
import { formatLabel } from "./format.js";
import { getSavedState } from "./navigation.js";
import { showOverviewPage } from "./overview-page.js";
import { showProblemListPage } from "./problem-list-page.js";
import { showProblemPage } from "./problem-page.js";
import { showDeadLettersPage, showRejectListPage } from "./reject-pages.js";
import { showReviewPage } from "./review-page.js";
import { showSetupPage } from "./setup-page.js";

const STATE_LABELS = { absent: "Lake only", unreachable: "Kafka unreachable", empty: "No factory" };
const PAGES = new Map([
  ["problems", showProblemListPage],
  ["rejects", showRejectListPage],
  ["dead-letters", showDeadLettersPage],
  ["review", showReviewPage],
]);

// Aborted on navigation, to cancel the requests and event listeners of the previous page.
let pageController = new AbortController();
let savedState = {};
let missingLakeUri = null;

async function showCurrentPage() {
  pageController.abort();
  pageController = new AbortController();
  savedState.scrollY = scrollY;
  savedState = getSavedState();
  const [, pageName, id, query] = location.hash.match(/^#?\/?([^/?]*)\/?([^?]*)\??(.*)/s);
  const showPage = pageName === "problems" && id ? showProblemPage : (PAGES.get(pageName) ?? showOverviewPage);
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${pageName}` ? "page" : null;
  }
  document.title = `${formatLabel(pageName.replace("-", " ") || "overview")} · Funicular`;
  const container = html("div.page");
  setChildren(document.querySelector("main"), container);
  scrollTo(0, 0);
  const context = { id, query: new URLSearchParams(query), signal: pageController.signal, savedState };
  await runWithErrorBanner("page", () =>
    missingLakeUri ? showSetupPage(container, missingLakeUri) : showPage(container, context),
  );
  if (!context.signal.aborted && context.savedState.scrollY) scrollTo(0, context.savedState.scrollY);
}

function showFactoryState({ state, reviewing: isReviewEnabled = true, alert, missing_lake: lakeUri = null }) {
  patchChildren(document.getElementById("alert"), alert);
  document.getElementById("alert").hidden = !alert;
  const badge = document.getElementById("state");
  badge.dataset.state = state;
  patchChildren(badge, (STATE_LABELS[state] ?? formatLabel(state)) + (isReviewEnabled ? "" : " · read-only"));
  document.body.classList.toggle("read-only", !isReviewEnabled);
  if (lakeUri !== missingLakeUri) {
    missingLakeUri = lakeUri;
    showCurrentPage();
  }
}

addEventListener("hashchange", showCurrentPage);
showCurrentPage();
subscribeToFactoryState(showFactoryState);
pollFactoryState();
