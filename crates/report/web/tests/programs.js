// Finds and starts the browsers of this machine. No test tool downloads its own.

import { execFileSync } from "node:child_process";

import { chromium } from "playwright-core";

/**
 * The path in an environment variable, or else that of the first of these programs on PATH.
 * @param {string} variable @param {string[]} names
 */
export function programPath(variable, names) {
  const search = names.map((name) => `command -v ${name}`).join(" || ");
  return process.env[variable] ?? execFileSync("sh", ["-c", search], { encoding: "utf8" }).trim();
}

export function launchChromium() {
  const executablePath = programPath("CHROMIUM", ["chromium"]);
  return chromium.launch({ executablePath, args: ["--disable-quic"] });
}
