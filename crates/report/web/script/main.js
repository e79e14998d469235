// Shows the view that the address names.

import { address, asked, link, lookUp, rewrite } from "./address.js";
import { leaveStep, resumeStep, watchPlace } from "./bookmarks.js";
import { byId, make } from "./dom.js";
import { watchFocus } from "./focus.js";
import { measurementOf } from "./measurement.js";
import { matrixView } from "./views/matrix.js";
import { mutantsView } from "./views/mutants.js";
import { preparedView, savePlot } from "./views/prepared.js";
import { sourceView } from "./views/source.js";
import { testsView } from "./views/tests.js";

/** @type {Record<string, (data: Measurement, subject: number) => View>} */
const BUILT_VIEWS = {
  mutants: mutantsView,
  tests: testsView,
  source: sourceView,
  matrix: matrixView,
};

const subjectSelect = /** @type {HTMLSelectElement} */ (byId("subject"));
const subjectNames = [...subjectSelect.options].map((option) => option.value);
const tabs = [...byId("tabs").querySelectorAll("a")];
const reportTitle = document.title;

/** @param {HTMLAnchorElement} tab */
function viewOf(tab) {
  return tab.dataset.view ?? "";
}

/** @param {HTMLAnchorElement} tab */
function isOfOneSubject(tab) {
  return tab.dataset.scope === "subject";
}

/**
 * Selects the subject that the address names. Gives false if the report has none of that name.
 * @param {HTMLAnchorElement} tab
 */
function selectSubject(tab) {
  if (isOfOneSubject(tab) && asked("subject") === "") {
    rewrite({ subject: subjectSelect.value || subjectNames[0] });
  }
  const name = lookUp("subject", "subject", subjectNames, String);
  if (name !== undefined || isOfOneSubject(tab)) {
    subjectSelect.selectedIndex = name === undefined ? -1 : subjectNames.indexOf(name);
  }
  return name !== undefined;
}

/** @param {string} view @returns {View} */
function subjectsView(view) {
  const items = subjectNames.map((subject) => make("li", {}, [link({ view, subject }, subject)]));
  return { content: [make("p", {}, ["This report has these subjects:"]), make("ul", {}, items)] };
}

/** @param {string} view @returns {View} */
function build(view) {
  const subject = subjectSelect.selectedIndex;
  const data = view in BUILT_VIEWS ? measurementOf(subject) : undefined;
  if (data) {
    return BUILT_VIEWS[view](data, subject);
  }
  return view === "overview" ? { content: [] } : preparedView(view, subject);
}

/** @param {HTMLAnchorElement} current */
function markTabs(current) {
  for (const tab of tabs) {
    const subject = isOfOneSubject(tab) ? subjectSelect.value : "";
    tab.href = address({ view: viewOf(tab), subject });
    tab.ariaCurrent = tab === current ? "page" : null;
  }
}

/**
 * Starts at the top. A control that was used keeps the focus, though it is made anew.
 * @param {View} view @param {string} usedId
 */
function startAfresh(view, usedId) {
  const used = document.getElementById(usedId);
  const firstRow = byId("view").querySelector("#results tbody a");
  const isBelowRows = usedId.startsWith("bottom-") && firstRow instanceof HTMLElement;
  (isBelowRows ? firstRow : (used ?? byId("title"))).focus({ preventScroll: true });
  scrollTo(0, 0);
  view.arrive?.();
}

function show() {
  const usedId = document.activeElement?.matches("button, select") ? document.activeElement.id : "";
  leaveStep();
  byId("stale").replaceChildren();
  const tab = lookUp("view", "view", tabs, viewOf) ?? tabs[0];
  const hasSubject = selectSubject(tab);
  const isLost = isOfOneSubject(tab) && !hasSubject;
  markTabs(tab);
  byId("subjects").hidden = !isOfOneSubject(tab) || subjectNames.length < 2;
  byId("overview").hidden = tab !== tabs[0];
  const view = isLost ? subjectsView(viewOf(tab)) : build(viewOf(tab));
  const isNamed = isOfOneSubject(tab) && hasSubject;
  const title = isNamed ? `${tab.text}: ${subjectSelect.value}` : tab.text;
  byId("title").textContent = title;
  document.title = [view.name, title, isNamed ? "lab" : reportTitle].filter(Boolean).join(" · ");
  byId("view").replaceChildren(...view.content);
  if (!resumeStep()) {
    startAfresh(view, usedId);
  }
}

/**
 * Presses the control that has this key in `aria-keyshortcuts`, unless the reader is typing.
 * @param {KeyboardEvent} event
 */
function pressShortcut(event) {
  const isTyping = event.target instanceof Element && event.target.matches("input, select");
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) {
    return;
  }
  const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
  if (control instanceof HTMLElement) {
    event.preventDefault();
    control.click();
  }
}

subjectSelect.onchange = () => {
  location.hash = address({ view: asked("view"), subject: subjectSelect.value });
};
addEventListener("popstate", show);
addEventListener("click", savePlot);
addEventListener("keydown", pressShortcut);
watchPlace();
watchFocus();
show();
