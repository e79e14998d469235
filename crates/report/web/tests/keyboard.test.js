import assert from "node:assert/strict";

import { PHONE, WIDE, addressOf, hasFocus, inChromium, isInSight, open, shows } from "./browser.js";
import { FILE, MUTANTS } from "./subject.js";

/** @import { Page } from "playwright-core" */

const MISSED = MUTANTS.filter((mutant) => mutant.why);

/** @param {Page} page @param {string} text that of what is tabbed to and pressed */
async function press(page, text) {
  for (let tabs = 0; tabs < 40; tabs++) {
    await page.keyboard.press("Tab");
    if ((await page.evaluate(() => document.activeElement?.textContent)) === text) {
      return page.keyboard.press("Enter");
    }
  }
  assert.fail(`the keyboard does not reach ${text}`);
}

inChromium(
  "the keyboard follows a survivor to its source, and on to the next",
  "",
  async (page) => {
    await press(page, "Mutants");
    await shows(page, "Mutants: demo");
    await press(page, `${FILE}:3:7`);
    await shows(page, "Source: demo");
    const chosen = page.locator(".chosen");
    assert.ok(await hasFocus(chosen));
    const { mutant } = await addressOf(page);
    await press(page, "Next not detected");
    const next = MISSED[MISSED.findIndex(({ id }) => id === mutant) + 1];
    assert.ok((await chosen.innerText()).includes(next.id));
  },
);

inChromium(
  "Next not detected moves the focus to each such mutant, across files",
  `view=source&file=${encodeURIComponent(FILE)}`,
  async (page) => {
    const steps = MISSED.slice(0, MISSED.filter((mutant) => mutant.file === FILE).length + 3);
    for (const { id } of steps) {
      await page.getByRole("button", { name: "Next not detected" }).first().click();
      const chosen = page.locator(".chosen", { hasText: id });
      assert.ok(await hasFocus(chosen));
      assert.ok(await isInSight(chosen));
    }
    for (const { id } of steps.toReversed().slice(1)) {
      await page.keyboard.press("p");
      assert.ok(await hasFocus(page.locator(".chosen", { hasText: id })));
    }
  },
);

inChromium(
  "Next not detected goes on from the line that is open",
  "view=source&file=src/many.rs&line=149",
  async (page) => {
    await page.keyboard.press("n");
    const next = MISSED.find((mutant) => mutant.file === "src/many.rs" && mutant.line >= 149);
    assert.equal((await addressOf(page)).mutant, next?.id);
  },
);

for (const viewport of [WIDE, PHONE]) {
  inChromium(
    `nothing that sticks hides the focus at ${viewport.width} px`,
    "",
    async (page) => {
      for (const view of ["mutants", "matrix", "source&file=src/many.rs"]) {
        await open(page, `view=${view}`);
        await page.locator("#results tbody a, .source button").nth(60).focus();
        for (let tabs = 0; tabs < 20; tabs++) {
          await page.keyboard.press("Shift+Tab");
          assert.ok(await isInSight(page.locator(":focus")), `${view}, after ${tabs} presses`);
        }
      }
    },
    viewport,
  );
}
