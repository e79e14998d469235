// Keeps the focus clear of the bars and headings that stick to the top of the window.

/** The room in pixels between what sticks and what has the focus. */
const CLEARANCE = 8;

/** @param {Element} element */
function isSticky(element) {
  return getComputedStyle(element).position === "sticky";
}

/**
 * How far down the window is covered, once all that sticks above this element has stuck.
 * @param {Element} element
 */
function coveredHeight(element) {
  const covers = [
    document.querySelector(".bar"),
    element.closest("table")?.querySelector("thead") ?? null,
  ];
  let height = 0;
  for (const cover of covers) {
    if (cover?.contains(element)) {
      break;
    }
    if (cover && isSticky(cover)) {
      height += cover.getBoundingClientRect().height;
    }
  }
  return height;
}

/**
 * Scrolls the least that brings an element into sight. Of a tall one, the top is shown.
 * @param {Element} element
 */
export function uncover(element) {
  const covered = coveredHeight(element);
  const { top, bottom } = element.getBoundingClientRect();
  const roomAbove = top - (covered > 0 ? covered + CLEARANCE : 0);
  const overhang = bottom + CLEARANCE - innerHeight;
  scrollBy(0, Math.min(roomAbove, Math.max(overhang, 0)));
}

/**
 * Focuses an element, with `context` a quarter of the way down the window if both then fit.
 * @param {HTMLElement} element @param {Element} context
 */
export function bringForward(element, context = element) {
  element.focus({ preventScroll: true });
  const covered = coveredHeight(element);
  scrollBy(0, context.getBoundingClientRect().top - covered - (innerHeight - covered) / 4);
  uncover(element);
}

/** Uncovers whatever the keyboard reaches. A click must not move what lies under the pointer. */
export function watchFocus() {
  addEventListener("focusin", ({ target }) => {
    if (target instanceof Element && target.matches(":focus-visible")) {
      uncover(target);
    }
  });
}

/**
 * Tells the style sheet how tall the bar is, so that a table's headings stick just below it.
 * @param {HTMLElement} bar
 */
export function publishHeight(bar) {
  const observer = new ResizeObserver(() => {
    const height = isSticky(bar) ? bar.getBoundingClientRect().height : 0;
    bar.parentElement?.style.setProperty("--bar-height", `${height}px`);
  });
  observer.observe(bar);
}
