import assert from "node:assert/strict";
import { test } from "node:test";

import { Ajv } from "ajv";
import addFormats from "ajv-formats";
import { schema } from "mutation-testing-report-schema";

import { FILE, lab } from "./subject.js";

test("the Stryker file passes the published schema", () => {
  const validate = addFormats.default(new Ajv({ strict: false })).compile(schema);
  for (const flags of ["", " --matrix"]) {
    const report = JSON.parse(lab(`mutants demo --format stryker${flags}`));
    const [mutant] = report.files[FILE].mutants;
    assert.ok(validate(report), JSON.stringify(validate.errors));
    mutant.status = "killed";
    assert.ok(!validate(report));
  }
});
