// Colours the comments, literals and keywords of Rust and Java. The text stays as it is.

import { make } from "./dom.js";

const KEYWORDS = `as async await break case catch class const continue else enum extends false final
  fn for if impl implements import in interface let loop match mod move mut new null package private
  protected pub public return self static struct switch this throw throws trait true try type unsafe
  use where while`;

const TOKEN_PATTERNS = {
  comment: String.raw`//.*|/\*[^]*?\*/`,
  literal: String.raw`\b[bc]?r(?<fence>#*)"[^]*?"\k<fence>|"[^"\\]*(?:\\[^][^"\\]*)*"|'(?:[^'\\\n]|\\[^\n][^'\n]{0,8})'`,
  keyword: String.raw`\b(?:${KEYWORDS.split(/\s+/).join("|")})\b`,
};
const TOKEN = new RegExp(
  Object.entries(TOKEN_PATTERNS)
    .map(([kind, pattern]) => `(?<${kind}>${pattern})`)
    .join("|"),
  "gu",
);

/**
 * The nodes of each line of a source.
 * @param {string[]} lines
 */
export function highlighted(lines) {
  const source = lines.join("\n");
  /** @type {Child[][]} */
  const result = [[]];
  /** @param {string} text @param {string} [className] */
  const add = (text, className) => {
    for (const [position, part] of text.split("\n").entries()) {
      if (position > 0) {
        result.push([]);
      }
      if (part !== "") {
        result[result.length - 1].push(className ? make("span", { className }, [part]) : part);
      }
    }
  };
  let done = 0;
  for (const match of source.matchAll(TOKEN)) {
    const kind = Object.keys(TOKEN_PATTERNS).find((name) => match.groups?.[name] !== undefined);
    add(source.slice(done, match.index));
    add(match[0], kind);
    done = match.index + match[0].length;
  }
  add(source.slice(done));
  return result;
}
