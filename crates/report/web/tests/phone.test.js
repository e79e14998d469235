import assert from "node:assert/strict";

import { PHONE, VIEWS, inChromium, isInSight, open, rowsOf } from "./browser.js";
import { LONG_LINE } from "./subject.js";

/** @import { Page } from "playwright-core" */

/** The least size of legible text, in pixels. */
const LEGIBLE = 11;

/** @param {string} name @param {string} start @param {(page: Page) => Promise<void>} body */
function onPhone(name, start, body) {
  inChromium(`at 375 px, ${name}`, start, body, PHONE);
}

onPhone(
  "the changed token is in sight",
  `view=mutants&text=many.rs:${LONG_LINE}:+<=`,
  async (page) => {
    const row = rowsOf(page).first();
    await row.scrollIntoViewIfNeeded();
    assert.ok(await isInSight(row.locator("ins")));
    await row.getByRole("link").click();
    assert.equal(await page.locator(".chosen ins").innerText(), "<=");
    assert.ok(await isInSight(page.locator(".chosen del")));
    assert.ok(await isInSight(page.locator(".chosen ins")));
  },
);

onPhone("no view is wider than the window", "", async (page) => {
  const others = ["source&file=src/many.rs&line=1", "tests&test=demo::nine"];
  for (const view of [...VIEWS, ...others]) {
    await open(page, `view=${view}`);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), view);
  }
});

onPhone("the text of plots is legible", "", async (page) => {
  for (const view of ["matrix", "scatter", "gaps", "detection"]) {
    await open(page, `view=${view}`);
    const sizes = await page.locator("#view svg text").evaluateAll((texts) =>
      texts.map((text) => {
        const scale = /** @type {SVGTextElement} */ (text).getScreenCTM() ?? new DOMMatrix();
        return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(scale.a, scale.b);
      }),
    );
    assert.ok(sizes.length > 0 && Math.min(...sizes) >= LEGIBLE, `${view}: ${Math.min(...sizes)}`);
  }
});

onPhone("tables keep the names of their rows", "", async (page) => {
  for (const view of ["overview", "tests", "source"]) {
    await open(page, `view=${view}`);
    const boxes = await page.locator(".scrolls:visible").all();
    assert.ok(boxes.length > 0);
    for (const box of boxes) {
      const row = box.locator("tbody tr").first();
      await row.evaluate((element) => element.scrollIntoView({ block: "center" }));
      await box.evaluate((element) => element.scrollBy(element.scrollWidth, 0));
      assert.ok(await isInSight(row.locator("th").first()), view);
      assert.ok(await isInSight(row.locator("td").last()), view);
    }
  }
});
