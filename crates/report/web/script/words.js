// Numbers and code as people read them.

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * A share with one decimal, as `lab` prints it. Only a full share is rounded to 100.0%.
 * @param {number} part @param {number} whole
 */
export function percent(part, whole) {
  if (whole === 0) {
    return "undefined";
  }
  const share = part < whole ? Math.min((part / whole) * 100, 99.9) : 100;
  // Rust rounds an exact tie, such as 6.25, to the even digit. `toFixed` rounds it up.
  const isTieAboveEven = share % 1 === 0.25;
  return `${(isTieAboveEven ? share - 0.05 : share).toFixed(1)}%`;
}

/**
 * The first characters of a text, with a mark where it is cut.
 * @param {string} text @param {number} length
 */
export function firstCharacters(text, length) {
  const characters = text.length > length ? [...text] : [];
  return characters.length > length ? `${characters.slice(0, length).join("")}…` : text;
}

/**
 * The last characters of a text, with a mark where it is cut.
 * @param {string} text @param {number} length
 */
export function lastCharacters(text, length) {
  const characters = text.length > length ? [...text] : [];
  return characters.length > length ? `…${characters.slice(-length).join("")}` : text;
}
