// All tests run in one process, so that they share one measured crate and one Chromium.

import "./addresses.test.js";
import "./keyboard.test.js";
import "./matrix.test.js";
import "./phone.test.js";
import "./place.test.js";
import "./plots.test.js";
import "./search.test.js";
import "./source.test.js";
import "./terms.test.js";
import "./tests-view.test.js";
import "./firefox.test.js";
import "./stryker.test.js";
