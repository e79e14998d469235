import assert from "node:assert/strict";

import { addressOf, cellsOf, hasFocus, inChromium, open, rowsOf, shows } from "./browser.js";
import { MUTANTS } from "./subject.js";

inChromium(
  "the rows follow each key, and clearing the box clears the filter",
  "view=mutants",
  async (page) => {
    const [box, status] = [page.getByLabel("Search"), page.getByRole("status")];
    const unfiltered = await status.innerText();
    await box.pressSequentially("MANY.rs");
    const inFile = MUTANTS.filter((mutant) => mutant.why && mutant.file === "src/many.rs");
    assert.match(await status.innerText(), new RegExp(`of ${inFile.length} mutants`));
    assert.ok(await hasFocus(box));
    assert.equal((await addressOf(page)).text, "MANY.rs");

    await box.press("Escape");
    assert.equal(await status.innerText(), unfiltered);
    assert.equal((await addressOf(page)).text, undefined);
  },
);

inChromium("the text of each cell finds its row", "", async (page) => {
  for (const view of ["mutants&status=killed", "mutants", "tests", "matrix"]) {
    await open(page, `view=${view}`);
    const [row] = await cellsOf(page);
    for (const cell of view === "matrix" ? [row[0]] : row) {
      await page.getByLabel("Search").fill(cell.replace("\n", " "));
      assert.equal((await cellsOf(page))[0]?.[0], row[0], `${view}: ${cell}`);
    }
  }
});

inChromium("a mutant is found by its id", "view=mutants&status=all", async (page) => {
  await page.getByLabel("Search").fill(MUTANTS[9].id.slice(0, 8));
  assert.equal(await rowsOf(page).count(), 1);
});

inChromium(
  "the first click after typing counts, and Back keeps the text",
  "view=mutants",
  async (page) => {
    await page.getByLabel("Search").pressSequentially("add_77 uncovered");
    const rows = await cellsOf(page);
    await rowsOf(page).getByRole("link").first().click({ delay: 50 });
    await shows(page, "Source: demo");
    await page.goBack();
    await shows(page, "Mutants: demo");
    assert.equal(await page.getByLabel("Search").inputValue(), "add_77 uncovered");
    assert.deepEqual(await cellsOf(page), rows);
  },
);

inChromium("a search that the status hides offers all statuses", "view=mutants", async (page) => {
  await page.getByLabel("Search").fill("add_12");
  await page.getByRole("link", { name: "Look among all statuses" }).click();
  assert.match(await rowsOf(page).first().innerText(), /killed\s+many::add_12|killed\s+add_12/);
});
