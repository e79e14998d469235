// A throw-away crate, whose source and path would be markup if they were not escaped.

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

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
#[test] fn both() { is_small(triple(2)); }
`;

export const folder = mkdtempSync(join(tmpdir(), "lab-"));
after(() => rmSync(folder, { recursive: true }));
mkdirSync(join(folder, "demo/src"), { recursive: true });
writeFileSync(join(folder, "demo", FILE), SOURCE);
writeFileSync(
  join(folder, "demo/Cargo.toml"),
  `[package]\nname = "demo"\nedition = "2021"\n[lib]\npath = "${FILE}"`,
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
