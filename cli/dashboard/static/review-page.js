// The review page: accept, reject or change the level of each sampled problem, with buttons or keyboard shortcuts.

import { getJson, postJson, runWithErrorBanner } from "./api.js";
import { html, patchChildren, renderEmptyState, renderLoadingState, setChildren } from "./dom.js";
import { confirmRejection, describeVerdict, removeVerdict, toggleLatexSource } from "./problem-components.js";
import { renderButton, renderReviewCard } from "./review-card.js";
import { renderReviewSidebar } from "./review-sidebar.js";

// For this long after a verdict has advanced to the next problem, another is taken to be a double press.
const VERDICT_LOCK_MS = 700;

export async function showReviewPage(container, { signal, savedState }) {
  const problemPanel = html("div", {}, html("div.card", {}, renderLoadingState()));
  const sidebar = html("div.stack");
  const statusLine = html("p", { role: "status" });
  // `verdicts` is by problem id, oldest first. `cursors` has the highest id that was sampled from each stratum.
  const state = (savedState.review ??= { sample: null, index: 0, verdicts: new Map(), cursors: new Map() });
  let isBusy = false;
  let isLocked = false;
  let lockTimer = null;

  const getCurrentProblem = () => state.sample?.[state.index];
  const isWithdrawn = ({ id, ancestors, dependency_ids: dependencyIds }) =>
    [id, ...ancestors, ...(dependencyIds ?? [])].some((memberId) => state.verdicts.get(memberId)?.verdict === "reject");

  /** Wrap `action` to be ignored while another is pending. Queued input would apply to a problem that was not seen. */
  const createAction =
    (action) =>
    async (...args) => {
      if (isBusy) return;
      isBusy = problemPanel.ariaBusy = true;
      await runWithErrorBanner("page", () => action(...args));
      isBusy = problemPanel.ariaBusy = false;
    };
  const createVerdictAction = (action) => createAction((...args) => isLocked || action(...args));
  const actions = {
    accept: createVerdictAction(acceptProblem),
    setLevel: createVerdictAction(setLevel),
    reject: createVerdictAction(rejectProblem),
    undo: createAction(undoVerdict),
    back: createAction(showPreviousProblem),
    skip: createAction(showNextProblem),
    nextSample: createAction(loadSample),
    toggleLatexSource,
  };

  const loadSidebar = () =>
    runWithErrorBanner("sidebar", async () => {
      patchChildren(sidebar, renderReviewSidebar(await getJson("findings", signal)));
    });

  async function loadSample() {
    const after = JSON.stringify([...state.cursors.values()]);
    state.sample = await getJson(`sample?${new URLSearchParams({ after })}`, signal);
    const hadCursors = state.cursors.size > 0;
    for (const { engine, evidence, id } of state.sample)
      state.cursors.set(`${engine} ${evidence}`, [engine, evidence, id]);
    state.isExhausted = hadCursors && !state.sample.length;
    if (state.isExhausted) state.cursors.clear();
    showProblem(0);
  }

  function advanceAfterVerdict(message) {
    setChildren(statusLine, message);
    isLocked = true;
    clearTimeout(lockTimer);
    lockTimer = setTimeout(() => {
      isLocked = false;
      renderProblemPanel();
    }, VERDICT_LOCK_MS);
    showNextProblem();
  }

  async function submitVerdict(verdict) {
    const { id } = getCurrentProblem();
    await postJson("reviews", { problem_id: id, sampled: true, ...verdict });
    state.verdicts.delete(id);
    state.verdicts.set(id, verdict);
    const undoButton =
      verdict.verdict !== "reject" && renderButton("button.secondary", "Undo", "U", { click: actions.undo });
    advanceAfterVerdict([`Last verdict: ${describeVerdict(verdict)}`, undoButton]);
    loadSidebar();
  }

  /** Accept the problem as it is displayed, which keeps an earlier verdict. */
  function acceptProblem() {
    const verdict = state.verdicts.get(getCurrentProblem().id);
    return verdict ? advanceAfterVerdict(`Kept: ${describeVerdict(verdict)}`) : submitVerdict({ verdict: "accept" });
  }

  function setLevel(level) {
    return submitVerdict(level === getCurrentProblem().level ? { verdict: "accept" } : { verdict: "relevel", level });
  }

  async function rejectProblem() {
    const note = await confirmRejection(getCurrentProblem(), signal);
    if (note !== null) await submitVerdict({ verdict: "reject", note });
  }

  /** Remove the verdict on the current problem, or else the latest one in this sample, and show that problem. */
  async function undoVerdict() {
    const id = state.verdicts.has(getCurrentProblem()?.id) ? getCurrentProblem().id : [...state.verdicts.keys()].at(-1);
    const index = state.sample.findIndex((problem) => problem.id === id);
    if (index < 0) return;
    if (isWithdrawn(state.sample[index])) {
      setChildren(statusLine, "A withdrawal cannot be undone");
      return;
    }
    await removeVerdict(id);
    state.verdicts.delete(id);
    setChildren(statusLine, "Verdict removed");
    showProblem(index);
    loadSidebar();
  }

  function showNextProblem() {
    const nextIndex = state.sample.findIndex((problem, index) => index > state.index && !isWithdrawn(problem));
    showProblem(nextIndex < 0 ? state.sample.length : nextIndex);
  }

  function showPreviousProblem() {
    const previousIndex = state.sample.findLastIndex((problem, index) => index < state.index && !isWithdrawn(problem));
    if (previousIndex < 0) return;
    isLocked = false;
    showProblem(previousIndex);
  }

  function showProblem(index) {
    state.index = index;
    renderProblemPanel();
    scrollTo(0, 0);
  }

  function renderEndOfSample() {
    const renderNextButton = (label) => renderButton("button.primary", label, "N", { click: actions.nextSample });
    if (state.sample.length) return renderEmptyState("End of the sample", renderNextButton("Load the next sample"));
    if (state.isExhausted) return renderEmptyState("No other problems", renderNextButton("Show the skipped problems"));
    return renderEmptyState("Nothing to review", "Problems appear here once committed.");
  }

  function renderProblemPanel() {
    const problem = getCurrentProblem();
    const options = { index: state.index, sampleSize: state.sample.length, isLocked, actions };
    const content = problem
      ? renderReviewCard(problem, { ...options, verdict: state.verdicts.get(problem.id) })
      : html("div.card", {}, renderEndOfSample());
    patchChildren(problemPanel, content);
  }

  function findShortcutAction(key) {
    if (!getCurrentProblem()) return { b: actions.back, n: actions.nextSample, u: actions.undo }[key];
    const readActions = { b: actions.back, s: actions.skip, m: toggleLatexSource };
    if (document.body.classList.contains("read-only")) return readActions[key];
    if (/^\d$/.test(key)) return () => actions.setLevel(Number(key) || 10);
    return { ...readActions, a: actions.accept, r: actions.reject, u: actions.undo }[key];
  }

  function handleKeyDown(event) {
    // An auto-repeated Enter key would click a focused verdict button again for each problem.
    if (event.repeat && event.key === "Enter") event.preventDefault();
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.closest("dialog")) return;
    if (state.sample) findShortcutAction(event.key.toLowerCase())?.();
  }

  const instructions = html("p", {}, "Check that the problem is valid, and that its answer and level are correct.");
  setChildren(
    container,
    html("div.heading.review-heading", {}, html("h1", {}, "Review"), instructions, statusLine),
    html("div.sidebar-layout", {}, problemPanel, sidebar),
  );
  document.addEventListener("keydown", handleKeyDown, { signal });
  await Promise.all([state.sample ? renderProblemPanel() : loadSample(), loadSidebar()]);
}
