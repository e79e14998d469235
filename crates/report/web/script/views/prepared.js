// The views that `lab` has written into the page as templates: the plots and the terms.

import { lookUp } from "../address.js";
import { choice, controlBar } from "../controls.js";
import { copyOfTemplate, make } from "../dom.js";
import { bringForward } from "../focus.js";

/** @param {string} view @param {number} subject @returns {View} */
export function preparedView(view, subject) {
  const content = /** @type {DocumentFragment} */ (
    copyOfTemplate(`${view}-${subject}`) ?? copyOfTemplate(view) ?? copyOfTemplate("unmeasured")
  );
  const terms = [...content.querySelectorAll("dt")];
  const term = lookUp("term", "term", terms, (element) => element.dataset.term ?? "");
  const criterion = showOneCriterion(content);
  term?.classList.add("chosen");
  return {
    content: [content],
    name: term?.textContent ?? criterion,
    arrive: () => term && bringForward(term),
  };
}

/**
 * Where plots come in sections by criterion, adds a list box and keeps only the chosen section.
 * @param {DocumentFragment} content
 */
function showOneCriterion(content) {
  const sections = [...content.querySelectorAll("section")];
  /** @param {HTMLElement} section */
  const nameOf = (section) => section.dataset.criterion ?? "";
  /** @param {HTMLElement} section */
  const headingOf = (section) => section.querySelector("h3")?.textContent ?? "";
  const chosen = lookUp("criterion", "criterion", sections, nameOf);
  if (sections.length > 1) {
    const options = sections.map((section) => [nameOf(section), headingOf(section)]);
    const value = chosen ? nameOf(chosen) : "";
    const control = choice("Criterion", "criterion", [["", "all"], ...options], value);
    sections[0].before(controlBar([control]));
  }
  for (const section of sections.filter((section) => chosen && section !== chosen)) {
    section.remove();
  }
  return chosen && headingOf(chosen);
}

/**
 * Saves a plot as a file, if the click is on its button.
 * @param {Event} event
 */
export function savePlot({ target }) {
  if (!(target instanceof HTMLElement && target.dataset.save)) {
    return;
  }
  const svg = /** @type {SVGElement} */ (target.closest("figure")?.querySelector("svg"));
  const copy = /** @type {SVGElement} */ (svg.cloneNode(true));
  const provenance = document.createElementNS(svg.namespaceURI, "desc");
  provenance.textContent = document.querySelector("footer")?.textContent ?? "";
  copy.prepend(provenance);
  const text = new XMLSerializer().serializeToString(copy);
  const href = `data:image/svg+xml,${encodeURIComponent(text)}`;
  make("a", { href, download: `${target.dataset.save}.svg` }).click();
}
