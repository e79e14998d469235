// Opens the report as a file in headless Chromium.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { launchChromium } from "./programs.js";
import { REPORT } from "./subject.js";

/** @import { Locator, Page } from "playwright-core" */

export const WIDE = { width: 1280, height: 720 };
export const PHONE = { width: 375, height: 667 };
export const VIEWS = "overview mutants tests source matrix scatter gaps detection terms".split(" ");

const browser = await launchChromium();
after(() => browser.close());

// All tests share one tab, as a new one takes longer to start than most tests take to run.
const tab = await browser.newPage({ offline: true });
/** @type {string[]} */
const faults = [];
tab.on("console", (message) => faults.push(message.text()));
tab.on("pageerror", (error) => faults.push(error.message));
tab.on("dialog", (dialog) => faults.push(dialog.message()));
tab.on("request", (request) => {
  if (!request.url().startsWith(REPORT)) {
    faults.push(request.url());
  }
});
let loads = 0;

/**
 * A test that starts at an address, in a newly loaded page. It fails on any console message, error,
 * dialog or request.
 * @param {string} name @param {string} start @param {(page: Page) => Promise<void>} body
 */
export function inChromium(name, start, body, viewport = WIDE) {
  test(name, async () => {
    loads++;
    await tab.setViewportSize(viewport);
    await tab.emulateMedia({ colorScheme: "light" });
    try {
      await open(tab, start);
      await body(tab);
    } finally {
      await tab.evaluate(() => localStorage.clear());
      assert.deepEqual(faults.splice(0), []);
    }
  });
}

/** @param {Page} page @param {string} address what follows the `#` */
export async function open(page, address) {
  await page.goto(`${REPORT}?load=${loads}#${address}`);
}

/** @param {Page} page @param {string} title */
export function shows(page, title) {
  return page.getByRole("heading", { level: 2, name: title, exact: true }).waitFor();
}

/** @param {Page} page */
export function addressOf(page) {
  return page.evaluate(() => Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
}

/** @param {Page} page */
export function rowsOf(page) {
  return page.locator("#view tbody tr");
}

/** @param {Page} page */
export function cellsOf(page) {
  return rowsOf(page).evaluateAll((rows) =>
    rows.map((row) => [...row.children].map((cell) => cell.textContent)),
  );
}

/** @param {Locator} locator */
export function hasFocus(locator) {
  return locator.evaluate((element) => element === document.activeElement);
}

/**
 * Whether the element lies in the window, with nothing over its top or its bottom.
 * @param {Locator} locator
 */
export function isInSight(locator) {
  return locator.evaluate((element) =>
    [...element.getClientRects()].every(({ left, right, top, bottom }) =>
      [top + 2, bottom - 2].every(
        (y) =>
          left >= 0 &&
          right <= innerWidth &&
          element.contains(document.elementFromPoint((left + right) / 2, y)),
      ),
    ),
  );
}
