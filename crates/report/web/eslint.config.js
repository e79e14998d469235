import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { curly: "error", eqeqeq: "error", "prefer-const": "error" } },
  { files: ["script/**/*.js"], languageOptions: { globals: globals.browser } },
  {
    files: ["tests/*.js", "benchmark.js"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
