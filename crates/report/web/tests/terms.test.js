import assert from "node:assert/strict";

import { VIEWS, inChromium, isInSight, open } from "./browser.js";

inChromium("each view that says LC, PSC or MS spells it out", "", async (page) => {
  const terms = { LC: "line coverage", PSC: "program state coverage", MS: "mutation score" };
  for (const view of VIEWS) {
    await open(page, `view=${view}`);
    const text = (await page.locator("main").innerText()).replace(/\s+/g, " ");
    for (const [short, long] of Object.entries(terms)) {
      const isUsed = new RegExp(`\\b${short}\\b`).test(text);
      assert.ok(!isUsed || text.toLowerCase().includes(long), `${short} in ${view}`);
    }
  }
});

inChromium("each link to a term leads to its explanation", "", async (page) => {
  const addresses = new Set();
  for (const view of VIEWS) {
    await open(page, `view=${view}`);
    const links = page.locator('main a[href*="term="]');
    for (const href of await links.evaluateAll((all) =>
      all.map((link) => link.getAttribute("href")),
    )) {
      addresses.add(href?.slice(1));
    }
  }
  assert.ok(addresses.size > 10);
  for (const address of addresses) {
    await open(page, address);
    assert.ok(await isInSight(page.locator("dt.chosen")), address);
  }
});

inChromium("placebos are marked wherever they are named", "", async (page) => {
  const placebo = /(psc|saturation|kill.chance)(_hits|_tests| by runs| by tests)/i;
  for (const view of ["overview", "scatter", "gaps", "detection", "terms"]) {
    await open(page, `view=${view}`);
    // The lines of a plot's title are elements of their own, so a plot counts as a whole.
    const names = page.locator("main :is(tbody th, h3, dt, .drawing):visible", {
      hasText: placebo,
    });
    const texts = await names.allTextContents();
    assert.ok(texts.length > 0, view);
    assert.deepEqual(
      texts.filter((text) => !text.includes("placebo")),
      [],
      view,
    );
  }
});

inChromium("no two plots of a view share a title, and the axes are plain", "", async (page) => {
  for (const view of ["scatter", "gaps", "detection"]) {
    await open(page, `view=${view}`);
    const titles = await page.locator(".drawing").evaluateAll((plots) =>
      plots.map((plot) =>
        [...plot.querySelectorAll("text")]
          .slice(0, 4)
          .map((text) => text.textContent)
          .join(" ")
          .replace(/[−\d.-]/g, ""),
      ),
    );
    assert.ok(titles.length > 1);
    assert.deepEqual([...new Set(titles)], titles);
  }
  assert.equal(await page.getByText("Function coverage, at least").count(), 1);
});

inChromium("the overview says what the results were made from", "", async (page) => {
  const facts = await page.locator(".facts").first().innerText();
  for (const fact of [
    /demo 1\.2\.3/,
    /Version of lab\s+\d/,
    /rustc \d/,
    /--operators all/,
    /Seed\s+\d/,
  ]) {
    assert.match(facts, fact);
  }
});
