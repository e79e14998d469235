import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";

import { inChromium, open, shows } from "./browser.js";
import { folder } from "./subject.js";

inChromium("each subject has its plots, in light and in dark", "", async (page) => {
  const views = { scatter: "Scatter plots", detection: "Detection", matrix: "Kill matrix" };
  for (const subject of ["demo", "fig1"]) {
    for (const [view, title] of Object.entries(views)) {
      await open(page, `view=${view}&subject=${subject}`);
      await shows(page, `${title}: ${subject}`);
      assert.ok((await page.locator("#view svg").count()) > 0, `${view} of ${subject}`);
    }
  }
  const colours = () =>
    page
      .locator("#view svg text")
      .first()
      .evaluate((text) => [getComputedStyle(document.body).color, getComputedStyle(text).fill]);
  const light = await colours();
  await page.emulateMedia({ colorScheme: "dark" });
  const dark = await colours();
  assert.ok(light[0] === light[1] && dark[0] === dark[1] && light[0] !== dark[0]);
  await page.getByLabel("Colours").selectOption("light");
  assert.deepEqual(await colours(), light);
});

inChromium("the scatter plots narrow to one criterion", "view=scatter", async (page) => {
  await page.getByRole("combobox", { name: "Criterion" }).selectOption("psc");
  await page.waitForFunction(() => document.title.includes("PSC"));
  assert.equal(await page.locator("#view svg").count(), 3);
});

inChromium(
  "each plot is valid SVG, as a file and as the page saves it",
  "view=gaps",
  async (page) => {
    const saving = page.waitForEvent("download");
    await page.getByRole("button", { name: "Save gaps-subjects-pooled.svg" }).click();
    const files = readdirSync(join(folder, "plots")).filter((name) => name.endsWith(".svg"));
    const paths = [
      await (await saving).path(),
      ...files.map((name) => join(folder, "plots", name)),
    ];
    const roots = await page.evaluate(
      (texts) =>
        texts
          .map((text) => new DOMParser().parseFromString(text, "image/svg+xml"))
          .map(
            (svg) => svg.querySelector("parsererror")?.textContent ?? svg.documentElement.localName,
          ),
      paths.map((path) => readFileSync(path, "utf8")),
    );
    assert.deepEqual(new Set(roots), new Set(["svg"]));
    assert.match(readFileSync(paths[0], "utf8"), /<desc>From demo 1\.2\.3/);
  },
);
