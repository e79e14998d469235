import assert from "node:assert/strict";

import { cellsOf, inChromium, rowsOf, shows } from "./browser.js";
import { MUTANTS, killersOf, lab } from "./subject.js";

inChromium("each test's counts are those of the command", "view=tests", async (page) => {
  const rows = await cellsOf(page);
  assert.equal(rows.length, 37);
  for (const [test, , ...counts] of rows) {
    const reached = MUTANTS.filter((mutant) => test in mutant.outcomes);
    const killed = reached.filter((mutant) => killersOf(mutant).includes(test));
    const alone = killed.filter((mutant) => killersOf(mutant).length === 1);
    assert.deepEqual(
      counts.slice(0, 3).map(Number),
      [killed.length, alone.length, reached.length],
      test,
    );
  }
});

inChromium(
  "of two equal tests one is redundant, and idle tests are listed",
  "view=tests",
  async (page) => {
    const rows = await cellsOf(page);
    /** @param {string[]} roles */
    const having = (...roles) =>
      rows.filter(([, role]) => roles.includes(role)).map(([test]) => test);
    assert.deepEqual(having("kept"), ["demo::nine"]);
    assert.deepEqual(having("redundant"), ["demo::nine_again"]);
    assert.deepEqual(having("kills nothing"), ["demo::both", "demo::idle", "demo::zero"]);
    const minimal = JSON.parse(lab("minimize demo --format json")).tests;
    assert.deepEqual(having("essential", "kept"), minimal);

    await page.getByRole("link", { name: "3 kills nothing" }).click();
    await page.getByRole("status").getByText("3 tests").waitFor();
  },
);

inChromium("a heading sorts the tests, and keeps the search", "view=tests", async (page) => {
  await page.getByLabel("Search").fill("kills nothing");
  await page.getByRole("link", { name: "Lines run" }).click();
  await page.locator("[aria-sort=descending]").waitFor();
  const lines = (await cellsOf(page)).map((cells) => `${cells[0]} ${cells.at(-1)}`);
  assert.deepEqual(lines, ["demo::both 2", "demo::zero 1", "demo::idle 0"]);
});

inChromium(
  "a test opens to what only it kills, and to the lines that it runs",
  "view=tests",
  async (page) => {
    await page.getByRole("link", { name: "demo::large" }).click();
    await page.getByRole("heading", { name: "demo::large" }).waitFor();
    const alone = MUTANTS.filter((mutant) => killersOf(mutant).join() === "demo::large");
    assert.deepEqual(
      await rowsOf(page).getByRole("link").allInnerTexts(),
      alone.map(({ file, line, column }) => `${file}:${line}:${column}`),
    );
    await page.getByRole("link", { name: "1 in src/" }).click();
    await shows(page, "Source: demo");
    assert.deepEqual(await page.locator(".line.run code").allInnerTexts(), ["    n < 10"]);
  },
);

inChromium(
  "a redundant test names the test that stands in for it",
  "view=tests&test=demo::nine_again",
  async (page) => {
    assert.match(
      await page.locator("#view").innerText(),
      /also killed by each of 1 test: demo::nine\n/,
    );
  },
);
