// Opens a real report in headless Chromium.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

import { FILE, MARKUP, folder, lab } from "./subject.js";

/** @typedef {import("playwright-core").Page} Page */

lab("sample demo fig1 --sizes 1,2 --operators all");
lab("report --svg plots");
const address = pathToFileURL(join(folder, "lab-report.html")).href;
const executablePath =
  process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
after(() => browser.close());

/**
 * Fails on any console message, error, dialog or request but that for the page.
 * @param {string} name @param {(page: Page) => Promise<void>} body
 */
function inBrowser(name, body) {
  test(name, async () => {
    const page = await browser.newPage({ offline: true });
    /** @type {string[]} */
    const faults = [];
    page.on("console", (it) => faults.push(it.text()));
    page.on("pageerror", (it) => faults.push(it.message));
    page.on("dialog", (it) => faults.push(it.message()));
    page.on("request", (it) => it.url().split("#")[0] === address || faults.push(it.url()));
    await page.goto(address);
    await body(page);
    assert.deepEqual(faults, []);
  });
}

/** @param {Page} page @param {string} text that of what is tabbed to and pressed */
async function press(page, text) {
  for (let tabs = 0; tabs < 100; tabs++) {
    await page.keyboard.press("Tab");
    if (
      await page.evaluate(
        (it) =>
          document.activeElement !== document.body && document.activeElement?.textContent === it,
        text,
      )
    ) {
      return page.keyboard.press("Enter");
    }
  }
  assert.fail(`the keyboard does not reach ${text}`);
}

/** @param {Page} page @param {string} title */
function shows(page, title) {
  return page.getByRole("heading", { level: 2, name: title }).waitFor();
}

inBrowser("the keyboard follows a survivor to its source", async (page) => {
  await press(page, "Mutants");
  await shows(page, "Mutants: demo");
  await press(page, `${FILE}:3:7`);
  await shows(page, "Source: demo");
  const chosen = page.locator(".chosen");
  assert.ok(await chosen.evaluate((it) => it === document.activeElement));
  const text = await chosen.innerText();
  assert.match(text, /survived\s*reached, but the value never differed/);
  assert.match(text, /- n < 10\n\+ n <= 10/);
  assert.match(text, /Reached by 3 tests: demo::both, demo::large, demo::small/);
  const cells = await page.locator("details[open] > summary.line > *").allInnerTexts();
  assert.deepEqual(cells.slice(0, 4), ["3", "3", "3", "    n < 10"]);
  assert.equal(await page.locator(".line code").nth(1).innerText(), MARKUP);
  await page.goBack();
  await shows(page, "Mutants: demo");
});

inBrowser("the source steps through every mutant that is not detected", async (page) => {
  const missed = JSON.parse(lab("mutants demo --format json")).mutants.filter((it) => it.why);
  await page.goto(`${address}#view=source`);
  for (const { id } of missed) {
    await page.getByRole("button", { name: "Next not detected" }).click();
    await page.locator(".chosen", { hasText: id }).waitFor();
  }
  assert.ok(missed.length > 3);
});

inBrowser("the cells of the matrix are those of the command", async (page) => {
  const { mutants } = JSON.parse(lab("mutants demo --matrix --format json"));
  await page.goto(`${address}#view=matrix`);
  await shows(page, "Kill matrix: demo");
  const tests = await page.locator(".grid th.test").allTextContents();
  const rows = await page
    .locator(".grid tbody tr")
    .evaluateAll((all) => all.map((row) => [...row.cells].slice(1).map((it) => it.textContent)));
  /** @param {string | undefined} outcome */
  const sign = (outcome) => (outcome ? ({ passed: "·" }[outcome] ?? "×") : "");
  const viable = mutants.filter((it) => it.status !== "unviable");
  assert.deepEqual(
    rows,
    viable.map((it) => [it.status, ...tests.map((test) => sign(it.outcomes[test]))]),
  );
});

inBrowser("each view of each subject opens, in light and in dark", async (page) => {
  const views = { scatter: "Scatter plots", detection: "Detection", matrix: "Kill matrix" };
  for (const [subject, name] of ["demo", "fig1"].entries()) {
    for (const [view, title] of Object.entries(views)) {
      await page.goto(`${address}#view=${view}&subject=${subject}`);
      await shows(page, `${title}: ${name}`);
      assert.ok((await page.locator("#view svg").count()) > 0, `${view} of ${name}`);
    }
  }
  await page.goto(`${address}#view=gaps&subject=9&file=x&page=-1`);
  await shows(page, "Gaps");
  const colours = () =>
    page.evaluate(() => [
      getComputedStyle(document.body).color,
      getComputedStyle(document.querySelector("svg text")).fill,
    ]);
  const light = await colours();
  await page.emulateMedia({ colorScheme: "dark" });
  const dark = await colours();
  assert.ok(light[0] === light[1] && dark[0] === dark[1] && light[0] !== dark[0]);
  await page.getByLabel("Colours").selectOption("light");
  assert.deepEqual(await colours(), light);
});

inBrowser("each plot is valid SVG, as a file and as the page saves it", async (page) => {
  await page.goto(`${address}#view=gaps`);
  const saving = page.waitForEvent("download");
  await page.getByRole("button", { name: "Save gaps-subjects-pooled.svg" }).click();
  const paths = [
    await (await saving).path(),
    ...readdirSync(join(folder, "plots")).map((it) => join(folder, "plots", it)),
  ];
  const roots = await page.evaluate(
    (texts) =>
      texts
        .map((it) => new DOMParser().parseFromString(it, "image/svg+xml"))
        .map((it) => it.querySelector("parsererror")?.textContent ?? it.documentElement.localName),
    paths.map((it) => readFileSync(it, "utf8")),
  );
  assert.deepEqual(new Set(roots), new Set(["svg"]));
});
