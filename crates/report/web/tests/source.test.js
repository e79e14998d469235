import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { percent } from "../script/words.js";
import { cellsOf, inChromium } from "./browser.js";
import { FILE, MUTANTS, folder } from "./subject.js";

const SOURCE = `view=source&file=${encodeURIComponent(FILE)}`;

inChromium(
  "a line opens to its states, its tests and why a mutant survives",
  SOURCE,
  async (page) => {
    await page.getByText("n < 10").click();
    const cells = await page.locator(".open > *").allInnerTexts();
    assert.deepEqual(cells.slice(0, 4), ["3", "3", "3", "    n < 10"]);
    const text = await page.locator(".mutant", { hasText: "n <= 10" }).innerText();
    assert.match(text, /survived\s*reached, but the value never differed/);
    assert.match(text, /- n < 10\n\+ n <= 10/);
    assert.match(text, /Reached by 3 tests: demo::both, demo::large, demo::small/);
  },
);

inChromium("the source stays text, through its colours", SOURCE, async (page) => {
  const lines = await page.locator(".source .line code").allTextContents();
  assert.equal(`${lines.join("\n")}\n`, readFileSync(join(folder, "demo", FILE), "utf8"));
  assert.ok((await page.locator(".source .keyword").count()) > 0);
});

inChromium("the table of files counts as the command does", "view=source", async (page) => {
  const rows = await cellsOf(page);
  assert.deepEqual(
    rows.map(([file]) => file),
    [FILE, "src/many.rs"],
  );
  for (const [file, , survived, uncovered] of rows) {
    /** @param {string} status */
    const count = (status) =>
      `${MUTANTS.filter((mutant) => mutant.file === file && mutant.status === status).length}`;
    assert.deepEqual([survived, uncovered], [count("survived"), count("uncovered")]);
  }
});

test("percentages are rounded as in the terminal", () => {
  const shares = [
    percent(1, 16),
    percent(3, 16),
    percent(9999, 10000),
    percent(2, 2),
    percent(0, 0),
  ];
  assert.deepEqual(shares, ["6.2%", "18.8%", "99.9%", "100.0%", "undefined"]);
});
