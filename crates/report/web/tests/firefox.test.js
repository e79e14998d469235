// The main paths in Firefox, opened as a file. Playwright drives only its own build of Firefox.

import assert from "node:assert/strict";
import { test } from "node:test";

import { launch } from "puppeteer-core";

import { programPath } from "./programs.js";
import { MUTANTS, REPORT } from "./subject.js";

test("in Firefox", async (context) => {
  const executablePath = programPath("FIREFOX", ["firefox-esr", "firefox"]);
  const browser = await launch({ browser: "firefox", executablePath });
  context.after(() => browser.close());
  const page = await browser.newPage();
  await page.setViewport({ width: 1280, height: 720 });
  /** @type {unknown[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(error));
  await page.goto(REPORT);

  /** @param {string} start */
  const titled = (start) =>
    page.waitForFunction((text) => document.title.startsWith(text), {}, start);
  /** @param {string} selector */
  const textOf = (selector) => page.$eval(selector, (element) => element.textContent);
  /** @param {string} selector */
  const topOf = (selector) =>
    page.$eval(selector, (element) => element.getBoundingClientRect().top);
  const place = () => page.evaluate(() => [scrollY, document.activeElement?.textContent]);

  await context.test("each view opens", async () => {
    for (const tab of (await page.$$("nav a")).toReversed()) {
      await tab.click();
      await titled(await tab.evaluate((link) => link.text));
    }
  });

  await context.test("the search filters as one types", async () => {
    await page.click("#tab-mutants");
    await titled("Mutants");
    await page.type("#search-text", "many.rs");
    const missed = MUTANTS.filter((mutant) => mutant.why && mutant.file === "src/many.rs");
    assert.equal(await textOf("[role=status]"), `1 to 100 of ${missed.length} mutants`);
  });

  await context.test("a row leads to its mutant, n to the next, and Back to the row", async () => {
    await page.focus("#results tr:nth-child(60) a");
    const before = await place();
    await page.keyboard.press("Enter");
    await titled("src/many.rs");
    const first = await textOf(".chosen:focus .command");
    await page.keyboard.press("n");
    assert.notEqual(await textOf(".chosen:focus .command"), first);
    await page.evaluate(() => history.back());
    await titled("Mutants");
    assert.deepEqual(await place(), before);
  });

  await context.test("a test opens to its kills", async () => {
    await page.click("#tab-tests");
    await titled("Tests");
    await page.click('#results a[href$="demo::large"]');
    await titled("demo::large");
    assert.match(await textOf("#view .lead"), /^essential/);
  });

  await context.test("the matrix keeps its headings below the bar", async () => {
    await page.click("#tab-matrix");
    await titled("Kill matrix");
    await page.focus("#results tr:nth-child(35) a");
    const top = await topOf(".grid thead");
    assert.ok((await topOf(".bar")) === 0 && top > 0 && top < 120, `${top}`);
  });

  await context.test("the colours and the address survive a reload", async () => {
    await page.select("#scheme", "dark");
    await page.reload();
    await titled("Kill matrix: demo");
    assert.equal(await page.evaluate(() => document.documentElement.style.colorScheme), "dark");
  });

  assert.deepEqual(faults, []);
});
