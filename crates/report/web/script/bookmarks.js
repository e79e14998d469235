// Remembers the scroll and the focus of each step in the history, for Back, Forward and a reload.

/**
 * The focus is named by a selector and a position among its matches, as each view is made anew.
 * @typedef {{scroll: number, selector: string | null, position: number}} Bookmark
 */

const BOOKMARKS_KEY = "lab-report-bookmarks";

/** @type {Map<string, Bookmark>} */
let bookmarks = new Map();
/** The key of the step that is shown. */
let shownStep = "";
/**
 * Some browsers give a link no focus when it is clicked, so clicks count too.
 * @type {Element | null}
 */
let lastUsed = null;

export function watchPlace() {
  history.scrollRestoration = "manual";
  for (const type of ["focusin", "click"]) {
    addEventListener(type, noteUse, { capture: true });
  }
  try {
    bookmarks = new Map(JSON.parse(sessionStorage.getItem(BOOKMARKS_KEY) ?? "[]"));
    addEventListener("pagehide", () => {
      leaveStep();
      sessionStorage.setItem(BOOKMARKS_KEY, JSON.stringify([...bookmarks]));
    });
  } catch {
    // Where the browser allows no storage, a reload starts from what the address names.
  }
}

/** @param {Event} event */
function noteUse({ target }) {
  if (target instanceof Element) {
    lastUsed = target.closest("a, button, input, select, [tabindex]") ?? lastUsed;
  }
}

/** @param {Element | null} element */
function selectorOf(element) {
  if (!element?.isConnected) {
    return null;
  }
  if (element.id) {
    return `#${CSS.escape(element.id)}`;
  }
  const href = element.getAttribute("href");
  return href ? `a[href="${CSS.escape(href)}"]` : element.localName;
}

/** Notes the place in the step that is shown, before another takes over the page. */
export function leaveStep() {
  const selector = selectorOf(lastUsed);
  const position = selector && lastUsed ? matchesOf(selector).indexOf(lastUsed) : 0;
  bookmarks.set(shownStep, { scroll: scrollY, selector, position });
}

/** Returns to the place in the present step. Gives false if the reader has not been there yet. */
export function resumeStep() {
  shownStep = history.state?.step ?? `${Date.now()}-${Math.random()}`;
  history.replaceState({ step: shownStep }, "");
  const bookmark = bookmarks.get(shownStep);
  if (!bookmark) {
    return false;
  }
  const focused = bookmark.selector && matchesOf(bookmark.selector)[bookmark.position];
  if (focused instanceof HTMLElement) {
    focused.focus();
  }
  scrollTo(0, bookmark.scroll);
  return true;
}

/** @param {string} selector */
function matchesOf(selector) {
  return [...document.querySelectorAll(selector)];
}
