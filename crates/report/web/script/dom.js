// Makes elements. Users' text only ever enters the page as text nodes.

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, children = []) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  for (const child of children) {
    element.append(child);
  }
  return element;
}

/**
 * The sentences that open a view.
 * @param {Child[]} children
 */
export function lead(...children) {
  return make("p", { className: "lead" }, children);
}

/**
 * A copy of the `template` element with this id, or null if the page has none.
 * @param {string} id
 */
export function copyOfTemplate(id) {
  const template = document.getElementById(id);
  return template instanceof HTMLTemplateElement
    ? document.importNode(template.content, true)
    : null;
}
