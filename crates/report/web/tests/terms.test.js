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
  for (const view of ["overview", "terms"]) {
    await open(page, `view=${view}`);
    const names = page.locator("main :is(th, h3, dt, figcaption, text):visible", {
      hasText: "psc_hits",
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

inChromium("no two plots of a view share a caption", "", async (page) => {
  for (const view of ["scatter", "gaps", "detection"]) {
    await open(page, `view=${view}`);
    const captions = await page.locator("figcaption").allInnerTexts();
    assert.ok(captions.length > 1 && new Set(captions).size === captions.length, view);
  }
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
