import assert from "node:assert/strict";

import { hasFocus, inChromium, isInSight, rowsOf, shows } from "./browser.js";

/** @import { Page } from "playwright-core" */

/** @param {Page} page */
function scrollOf(page) {
  return page.evaluate(() => Math.round(scrollY));
}

for (const view of ["mutants", "tests", "matrix"]) {
  inChromium(`Back returns to the row of ${view} and its focus`, `view=${view}`, async (page) => {
    const title = await page.title();
    const link = rowsOf(page).nth(33).getByRole("link").first();
    await link.scrollIntoViewIfNeeded();
    const scroll = await scrollOf(page);
    assert.ok(scroll > 0);
    await link.click();
    await page.waitForFunction((old) => document.title !== old, title);
    await page.keyboard.press("n");
    await page.goBack();
    await page.waitForFunction((old) => document.title === old, title);
    assert.equal(await scrollOf(page), scroll);
    assert.ok(await hasFocus(link));

    await page.reload();
    assert.equal(await scrollOf(page), scroll);
    assert.ok(await hasFocus(link));
  });
}

inChromium("Next starts at the first row of the next page", "view=mutants", async (page) => {
  await rowsOf(page).nth(80).scrollIntoViewIfNeeded();
  const next = page.getByRole("button", { name: "Next mutants" });
  await next.first().click();
  await page.getByRole("status").getByText("101 to").waitFor();
  assert.ok(await isInSight(rowsOf(page).first()));
  assert.ok(await hasFocus(next.first()));

  await page.goBack();
  await next.last().click();
  await page.getByRole("status").getByText("101 to").waitFor();
  assert.ok(await isInSight(rowsOf(page).first()));
  assert.ok(await hasFocus(rowsOf(page).first().getByRole("link")));
});

inChromium("Back returns from a test to the mutant that named it", "view=mutants", async (page) => {
  await rowsOf(page).getByRole("link").first().click();
  const link = page.locator(".chosen").getByRole("link").first();
  await link.click();
  await shows(page, "Tests: demo");
  await page.goBack();
  await shows(page, "Source: demo");
  assert.ok(await hasFocus(link));
});

inChromium(
  "a line stays under the pointer when one above it closes",
  "view=source&file=src/many.rs&line=60",
  async (page) => {
    const line = page.getByRole("button", { name: "Line 63", exact: true });
    await line.scrollIntoViewIfNeeded();
    const before = await line.boundingBox();
    await line.click();
    const after = await line.boundingBox();
    assert.ok(before && after && Math.abs(before.y - after.y) < 1);
  },
);

inChromium(
  "a link in a mutant that is not yet chosen takes the first click",
  "view=mutants",
  async (page) => {
    await rowsOf(page).getByRole("link").first().click();
    await page.locator(".mutant:not(.chosen) a").first().click({ delay: 50 });
    await shows(page, "Tests: demo");
  },
);
