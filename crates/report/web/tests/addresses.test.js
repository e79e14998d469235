import assert from "node:assert/strict";

import { VIEWS, addressOf, inChromium, open, rowsOf, shows } from "./browser.js";
import { FILE, MUTANTS } from "./subject.js";

const SURVIVOR = MUTANTS.filter((mutant) => mutant.file === FILE && mutant.line === 3)[0];

inChromium("the address follows the line that is open", "view=mutants", async (page) => {
  await rowsOf(page).getByRole("link").first().click();
  await shows(page, "Source: demo");
  assert.ok((await addressOf(page)).mutant);
  await page.getByRole("button", { name: "Line 6" }).click();
  const line = { view: "source", subject: "demo", file: FILE, line: "6" };
  assert.deepEqual(await addressOf(page), line);

  await page.locator(".mutant .diff").last().click();
  const { mutant } = await addressOf(page);
  await page.reload();
  assert.equal(await page.locator(".about").count(), 1);
  assert.match(await page.locator(".open").innerText(), /n \* 3/);
  assert.ok((await page.locator(".chosen").innerText()).includes(mutant));

  await page.getByRole("button", { name: "Line 6" }).click();
  assert.deepEqual(await addressOf(page), { view: "source", subject: "demo", file: FILE });
});

inChromium("subjects, files and pages go by name", "", async (page) => {
  await page.getByRole("link", { name: "fig1", exact: true }).click();
  await shows(page, "Mutants: fig1");
  assert.equal((await addressOf(page)).subject, "fig1");
  await page.getByRole("combobox", { name: "Subject" }).selectOption("demo");
  await shows(page, "Mutants: demo");
  await page.getByLabel("File").selectOption("src/many.rs");
  await page.getByRole("button", { name: "Next mutants" }).first().click();
  await page.getByRole("status").getByText("101 to").waitFor();
  const missed = MUTANTS.filter((mutant) => mutant.why && mutant.file === "src/many.rs");
  assert.deepEqual(await addressOf(page), {
    view: "mutants",
    subject: "demo",
    file: "src/many.rs",
    from: missed[100].id,
  });
});

inChromium("each stale part of an address is named", "", async (page) => {
  for (const address of [
    "view=gone",
    "view=mutants&subject=gone",
    "view=mutants&file=gone",
    "view=mutants&status=gone",
    "view=mutants&from=gone",
    "view=source&file=gone",
    "view=source&mutant=gone",
    "view=source&file=src/many.rs&line=gone",
    "view=tests&test=gone",
    "view=tests&role=gone",
    "view=tests&mutant=gone",
    "view=matrix&column=gone",
    "view=scatter&criterion=gone",
    "view=terms&term=gone",
  ]) {
    await open(page, address);
    assert.match(await page.getByRole("alert").innerText(), /gone, which is not here/, address);
  }
  await open(page, "view=mutants");
  assert.equal(await page.locator("#stale").innerText(), "");
});

inChromium("a stale subject shows no other's data", "view=mutants&subject=0", async (page) => {
  await shows(page, "Mutants");
  assert.equal(await rowsOf(page).count(), 0);
  await page.getByRole("link", { name: "fig1" }).click();
  await shows(page, "Mutants: fig1");
});

inChromium(
  "a mutant that has moved is found, and one that is gone leaves its line",
  "",
  async (page) => {
    await open(page, `view=source&file=src/many.rs&line=40&mutant=${SURVIVOR.id}`);
    const { file, line } = await addressOf(page);
    assert.deepEqual([file, line], [FILE, "3"]);
    await open(page, "view=source&file=src/many.rs&line=3&mutant=0123456789ab");
    assert.match(await page.locator(".open").innerText(), /n \+ 2/);
    assert.match(await page.getByRole("alert").innerText(), /0123456789ab/);
  },
);

inChromium("each view has a title of its own", "", async (page) => {
  const addresses = [
    ...VIEWS.map((view) => `view=${view}`),
    "view=source&file=src/many.rs",
    "view=tests&test=demo::nine",
    "view=mutants&subject=fig1",
  ];
  const titles = new Set();
  for (const address of addresses) {
    await open(page, address);
    titles.add(await page.title());
  }
  assert.equal(titles.size, addresses.length);
  assert.ok(titles.has("src/many.rs · Source: demo · lab"));
});

inChromium("the choice of colours survives a reload", "", async (page) => {
  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await paper();
  await page.getByLabel("Colours").selectOption("dark");
  await page.reload();
  assert.notEqual(await paper(), light);
  assert.equal(await page.getByLabel("Colours").inputValue(), "dark");
  await page.getByLabel("Colours").selectOption("system");
  await page.reload();
  assert.equal(await paper(), light);
});
