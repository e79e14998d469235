import assert from "node:assert/strict";

import { PHONE, WIDE, cellsOf, inChromium, isInSight, rowsOf, shows } from "./browser.js";
import { MUTANTS, killersOf } from "./subject.js";

/** @import { Page } from "playwright-core" */

const VIABLE = MUTANTS.filter((mutant) => mutant.status !== "unviable");

/** @param {Page} page */
function columnsOf(page) {
  return page.locator(".grid th.test").allTextContents();
}

inChromium(
  "the cells are those of the command, and no test is left out",
  "view=matrix",
  async (page) => {
    /** @param {string | undefined} outcome */
    const sign = (outcome) => (outcome ? ({ passed: "·" }[outcome] ?? "×") : "");
    const seen = [];
    for (const range of [/^1 to \d+ of 37 tests/, /to 37 of 37 tests/]) {
      await page.locator("thead").getByText(range).waitFor();
      const tests = await columnsOf(page);
      seen.push(...tests);
      assert.deepEqual(
        (await cellsOf(page)).map((row) => row.slice(1)),
        VIABLE.slice(0, 40).map((mutant) => tests.map((test) => sign(mutant.outcomes[test]))),
      );
      await page.getByRole("button", { name: "Next tests" }).click({ force: true });
    }
    assert.equal(new Set(seen).size, 37);
    assert.ok(seen.includes("demo::idle"));
  },
);

inChromium(
  "each killed row has a mark on the first screen, and names a killer",
  "view=matrix&status=killed",
  async (page) => {
    const killed = VIABLE.filter((mutant) => mutant.status === "killed");
    for (let start = 0; start < killed.length; start += 40) {
      await page
        .getByRole("status")
        .getByText(new RegExp(`^${start + 1} to`))
        .waitFor();
      for (const [position, [name, ...marks]] of (await cellsOf(page)).entries()) {
        assert.ok(marks.includes("×"), name);
        assert.ok(
          killersOf(killed[start + position]).some((test) => name.includes(test)),
          name,
        );
      }
      await page.getByRole("button", { name: "Next mutants" }).first().click({ force: true });
    }
  },
);

inChromium("a row leads to all its killers", "view=matrix&text=nine", async (page) => {
  await rowsOf(page).getByRole("link", { name: "1 more" }).first().click();
  await shows(page, "Tests: demo");
  const names = (await cellsOf(page)).map(([name]) => name);
  assert.deepEqual(names, ["demo::nine", "demo::nine_again"]);
});

inChromium("rows and columns can be searched", "view=matrix", async (page) => {
  await page.getByLabel("Search").fill("many.rs:9:");
  const onLine = VIABLE.filter((mutant) => mutant.file === "src/many.rs" && mutant.line === 9);
  assert.equal(await rowsOf(page).count(), onLine.length);
  await page.getByRole("searchbox", { name: "Tests" }).fill("nine");
  assert.deepEqual(await columnsOf(page), ["demo::nine", "demo::nine_again"]);
});

for (const viewport of [WIDE, PHONE]) {
  inChromium(
    `the headings stay in view at ${viewport.width} px`,
    "view=matrix",
    async (page) => {
      await rowsOf(page).nth(35).scrollIntoViewIfNeeded();
      assert.ok(await isInSight(page.locator(".grid th.test a").first()));
      assert.ok(await isInSight(page.locator(".grid th.test a").last()));
      assert.ok(await isInSight(rowsOf(page).nth(35).locator("th")));
    },
    viewport,
  );
}
