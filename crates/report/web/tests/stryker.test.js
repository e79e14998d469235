import assert from "node:assert/strict";
import { test } from "node:test";

import Ajv from "ajv";
import addFormats from "ajv-formats";
import { schema } from "mutation-testing-report-schema";

import { FILE, lab } from "./subject.js";

test("the Stryker file passes the published schema", () => {
  const validate = addFormats(new Ajv({ strict: false })).compile(schema);
  for (const flags of ["", " --matrix"]) {
    const report = JSON.parse(lab(`mutants demo --format stryker${flags}`));
    assert.ok(validate(report), JSON.stringify(validate.errors));
    report.files[FILE].mutants[0].status = "killed";
    assert.ok(!validate(report));
  }
});
