// Times a report in Chromium: `node benchmark.js lab-report.html`. Each figure is the median of
// five runs, from the action until the next frame is drawn. The time that the page's thread computes
// is given too, as other programs on the machine hardly change it.

import { pathToFileURL } from "node:url";

import { launchChromium } from "./tests/programs.js";

/** @import { Page } from "playwright-core" */

const RUNS = 5;

/**
 * Runs in the page. Clicks an element, or types into it, and gives the milliseconds that took.
 * @param {Element} element @param {string | undefined} text
 */
async function act(element, text) {
  const start = performance.now();
  if (element instanceof HTMLInputElement) {
    element.value = text ?? "";
    element.dispatchEvent(new Event("input"));
  } else if (element instanceof HTMLElement) {
    element.click();
  }
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - start;
}

/** @param {Page} page */
async function longestFile(page) {
  const lines = await page.locator(".files tbody td:last-child").allInnerTexts();
  const counts = lines.map(Number);
  return `.files tbody tr:nth-child(${counts.indexOf(Math.max(...counts)) + 1}) a`;
}

/** @param {Page} page @param {string} report @param {(step: string, times: number[]) => void} note */
async function tour(page, report, note) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const computed = async () => {
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * (metrics.find(({ name }) => name === "TaskDuration")?.value ?? NaN);
  };
  /** @param {string} step @param {string} selector @param {string} [text] */
  const time = async (step, selector, text) => {
    const element = page.locator(`${selector}:visible`).first();
    if ((await element.count()) > 0) {
      const before = await computed();
      note(step, [await element.evaluate(act, text), (await computed()) - before]);
    }
  };
  await page.goto(report);
  await page.locator("body").evaluate(act, undefined);
  note("open the page", [await page.evaluate(() => performance.now()), await computed()]);
  await time("Mutants, with reading the data", "#tab-mutants");
  await time("the first key of a search", "#search-text", "s");
  await time("the second key", "#search-text", "sr");
  await time("the next page", "#top-next-from");
  await time("Tests", "#tab-tests");
  await time("one test", "#results tbody a");
  await time("the table of files", "#tab-source");
  await time("the source of the largest file", await longestFile(page));
  await time("Next not detected", '[aria-keyshortcuts="n"]');
  await time("Kill matrix", "#tab-matrix");
  await time("the first key of a search there", "#search-text", "s");
  await time("Scatter plots", "#tab-scatter");
}

const report = pathToFileURL(process.argv[2] ?? "lab-report.html").href;
const browser = await launchChromium();
/** @type {Map<string, number[][]>} */
const times = new Map();
for (let run = 0; run < RUNS; run++) {
  const page = await browser.newPage();
  await tour(page, report, (step, time) => times.set(step, [...(times.get(step) ?? []), time]));
  await page.close();
}
await browser.close();
console.log("    ms  CPU ms");
for (const [step, runs] of times) {
  const medians = [0, 1].map((kind) => {
    const sorted = runs.map((run) => run[kind]).sort((one, other) => one - other);
    return sorted[sorted.length >> 1].toFixed(0).padStart(6);
  });
  console.log(`${medians.join("  ")}  ${step}`);
}
