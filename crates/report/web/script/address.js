// The address after `#`, which names all that is open.

import { byId, make } from "./dom.js";

/** @param {string} key */
export function asked(key) {
  return new URLSearchParams(location.hash.slice(1)).get(key) ?? "";
}

/**
 * The address of a place in the subject that is shown.
 * @param {Place} place
 */
export function address(place) {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries({ view: "", subject: asked("subject"), ...place })) {
    if (value !== "") {
      query.set(key, String(value));
    }
  }
  return `#${query.toString().replaceAll("%2F", "/").replaceAll("%3A", ":")}`;
}

/**
 * The present address, with some keys changed.
 * @param {Place} changes
 */
export function changedAddress(changes) {
  const present = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  return address({ ...present, ...changes });
}

/**
 * Changes keys of the address and shows the result, as a step that Back undoes.
 * @param {Place} changes
 */
export function go(changes) {
  location.hash = changedAddress(changes);
}

/**
 * Records in the address what a view has changed by itself. Back skips such a change.
 * @param {Place} changes
 */
export function rewrite(changes) {
  Object.keys(changes).forEach((key) => staleNote(key)?.remove());
  const changed = changedAddress(changes);
  // Browsers limit how often a page may write its history.
  if (changed !== location.hash) {
    history.replaceState(history.state, "", changed);
  }
}

/** @param {Place} place @param {Child[]} children */
export function link(place, ...children) {
  return make("a", { href: address(place) }, children);
}

/**
 * The item that a key of the address names. If it names one that is not there, the page says so.
 * @template Item
 * @param {string} key @param {string} noun
 * @param {Item[]} items @param {(item: Item) => string} nameOf
 */
export function lookUp(key, noun, items, nameOf) {
  const name = asked(key);
  if (name === "") {
    return undefined;
  }
  const found = items.find((item) => nameOf(item) === name);
  if (found === undefined && !staleNote(key)) {
    byId("stale").append(
      make("p", { id: `stale-${key}`, className: "caveat" }, [
        `The address names the ${noun} `,
        make("code", {}, [name]),
        ", which is not here. It may come from another report, or from before a change to the code.",
      ]),
    );
  }
  return found;
}

/**
 * The note that a key of the address is stale, if the page shows one.
 * @param {string} key
 */
export function staleNote(key) {
  return document.getElementById(`stale-${key}`);
}
