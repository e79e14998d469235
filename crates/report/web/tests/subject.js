// A throw-away crate, whose source and path would be markup if they were not escaped.

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

const LAB =
  process.env.LAB ?? fileURLToPath(new URL("../../../../target/debug/lab", import.meta.url));

export const FILE = "src/<img src=x onerror=alert(1)>.rs";
export const MARKUP = '// </script><!--<script><img src="x" onerror="alert(1)">';

const SOURCE = `${MARKUP}
pub fn is_small(n: u32) -> bool {
    n < 10
}
pub fn triple(n: u32) -> u32 {
    n * 3
}
pub fn unused(n: u32) -> u32 {
    n + 1
}
#[test] fn small() { assert!(is_small(3)); }
#[test] fn large() { assert!(!is_small(30)); }
#[test] fn zero() { triple(0); }
#[test] fn nine() { assert_eq!(triple(9), 27); }
#[test] fn nine_again() { assert_eq!(triple(9), 27); }
#[test] fn both() { is_small(triple(2)); }
#[test] fn idle() {}
pub mod many;
`;

/** The line of `src/many.rs` whose operator lies far to the right. */
export const LONG_LINE = 1;
const CHECKED_FUNCTIONS = 30;
const UNCALLED_FUNCTIONS = 50;

/** Enough mutants and tests for several pages of each list. */
function manyFunctions() {
  const name = "a_name_that_is_longer_than_a_phone_is_wide";
  const lines = [`pub fn long(${name}: u32) -> bool { ${name} < 7 }`];
  for (let number = 0; number < CHECKED_FUNCTIONS + UNCALLED_FUNCTIONS; number++) {
    lines.push(`pub fn add_${number}(n: u32) -> u32 {`, `    n + ${number + 2}`, "}");
  }
  for (let number = 0; number < CHECKED_FUNCTIONS; number++) {
    lines.push(`#[test] fn adds_${number}() { assert_eq!(add_${number}(5), ${number + 7}); }`);
  }
  return lines.join("\n");
}

export const folder = mkdtempSync(join(tmpdir(), "lab-"));
after(() => rmSync(folder, { recursive: true }));
mkdirSync(join(folder, "demo/src"), { recursive: true });
writeFileSync(join(folder, "demo", FILE), SOURCE);
writeFileSync(join(folder, "demo/src/many.rs"), manyFunctions());
writeFileSync(
  join(folder, "demo/Cargo.toml"),
  `[package]\nname = "demo"\nversion = "1.2.3"\nedition = "2021"\n[lib]\npath = "${FILE}"`,
);

/** @param {string} command its words are apart by spaces @returns {string} */
export function lab(command) {
  const env = { ...process.env, LAB_CACHE: join(folder, "cache") };
  return execFileSync(LAB, command.split(" "), {
    cwd: folder,
    env,
    encoding: "utf8",
    stdio: "pipe",
  });
}

/**
 * A mutant as `lab mutants --matrix` reports it. The page is checked against these.
 * @typedef {{id: string, file: string, line: number, column: number, status: string,
 *   why: string | null, outcomes: Record<string, string>}} ReportedMutant
 */

lab("sample demo fig1 --sizes 1,2 --operators all");
lab("report --svg plots");
export const REPORT = pathToFileURL(join(folder, "lab-report.html")).href;

/** @type {ReportedMutant[]} */
export const MUTANTS = JSON.parse(lab("mutants demo --matrix --format json")).mutants;

/** @param {ReportedMutant} mutant */
export function killersOf({ outcomes }) {
  return Object.keys(outcomes).filter((test) => outcomes[test] !== "passed");
}
