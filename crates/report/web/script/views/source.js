// One file's source. One line is open at a time, and the address names it.

import { asked, changedAddress, go, link, lookUp, rewrite } from "../address.js";
import { button, choice, controlBar } from "../controls.js";
import { byId, lead, make } from "../dom.js";
import { bringForward } from "../focus.js";
import { MISSED, askedFile, askedMutant, askedTest, withStatus } from "../measurement.js";
import { placeOf } from "../mutant-rows.js";
import { filesView } from "./files.js";
import { lineDetails } from "./line-details.js";
import { sourceHeadings, sourceRows } from "./source-lines.js";

/** @import { SourceRow } from "./source-lines.js" */

/** @param {Measurement} data @returns {View} */
export function sourceView(data) {
  // A mutant keeps its id when its line moves, so the id counts for more than the place.
  const mutant = askedMutant(data);
  const onlyFile = data.files.length === 1 && !asked("file") ? data.files[0] : undefined;
  const file = mutant ? data.files[mutant.file] : (onlyFile ?? askedFile(data));
  if (!file) {
    return filesView(data);
  }
  rewrite(mutant ? placeOf(data, mutant) : { file: file.path });
  const test = askedTest(data);
  const source = new Source(data, file, test);
  const row = lookUp("line", "line", source.rows, ({ number }) => `${number}`);
  source.open(row, mutant);
  const lacksText = make("p", { className: "caveat", hidden: file.source !== null }, [
    "The measurement does not hold this file's text.",
  ]);
  return {
    name: file.path,
    content: [sourceLegend(data, test), lacksText, make("div", {}, [source.bar, source.element])],
    arrive: () => source.arrive(),
  };
}

/** @param {Measurement} data @param {number | undefined} test */
function sourceLegend(data, test) {
  if (test !== undefined) {
    const name = data.tests[test];
    const unmark = make("a", { href: changedAddress({ test: "" }) }, ["Show all tests."]);
    const marked = make("span", { className: "run" }, ["Marked lines"]);
    return lead(marked, " are run by ", link({ view: "tests", test: name }, name), ". ", unmark);
  }
  return lead(
    "Each line has the number of distinct ",
    link({ view: "terms", term: "state" }, "states"),
    " of its variables, and of the tests that run it. It is shaded if ",
    make("span", { className: "weak" }, ["a mutant survives"]),
    " there, or if ",
    make("span", { className: "cold" }, ["no test runs it"]),
    ". Click a line to open it. The keys ",
    make("kbd", {}, ["n"]),
    " and ",
    make("kbd", {}, ["p"]),
    " step through the mutants that are not detected.",
  );
}

class Source {
  /** @type {SourceRow | undefined} */
  row;
  /** @type {Mutant | undefined} */
  mutant;
  /** @type {HTMLElement | undefined} */
  details;

  /** @param {Measurement} data @param {SourceFile} file @param {number | undefined} test */
  constructor(data, file, test) {
    this.data = data;
    this.file = file;
    this.missed = withStatus(data.mutants, MISSED);
    this.rows = sourceRows(data, file, test);
    this.element = make("div", { className: "source" });
    for (const row of this.rows) {
      row.element.onclick = (event) => this.toggle(row, event);
      this.element.append(row.element);
    }
    this.counter = make("span", { className: "small" });
    this.bar = controlBar(
      [this.fileChoice(), this.stepButtons("bar"), this.counter, sourceHeadings()],
      "always",
    );
  }

  fileChoice() {
    const byFile = Map.groupBy(this.missed, (mutant) => mutant.file);
    const options = this.data.files.map(({ path }, number) => [
      path,
      `${path} (${byFile.get(number)?.length ?? 0} not detected)`,
    ]);
    return choice("File", "file", options, this.file.path, { line: "", mutant: "" });
  }

  /** @param {string} place tells apart the ids of two pairs of buttons */
  stepButtons(place) {
    /** @param {string} text @param {1 | -1} direction @param {string} key */
    const stepper = (text, direction, key) => {
      const action = this.missed.length > 0 ? () => this.step(direction) : null;
      const made = button(text, action, { id: `${place}-step-${key}`, ariaKeyShortcuts: key });
      made.append(make("span", { className: direction < 0 ? "wordy" : "" }, [" not detected"]));
      return made;
    };
    const buttons = [stepper("Previous", -1, "p"), stepper("Next", 1, "n")];
    return make("span", { className: "buttons" }, buttons);
  }

  /**
   * Opens a line, or none, in place of the one that is open.
   * @param {SourceRow | undefined} row @param {Mutant} [mutant]
   */
  open(row, mutant) {
    this.details?.remove();
    this.row?.element.classList.remove("open");
    this.row?.opener?.setAttribute("aria-expanded", "false");
    this.row = row;
    this.details = undefined;
    row?.element.classList.add("open");
    if (row?.opener) {
      row.opener.ariaExpanded = "true";
      this.details = lineDetails(this.data, this.file, row.line, row.mutants);
      row.element.after(this.details);
      // The bar is many presses of Tab away from here.
      this.panelOf(mutant)?.append(this.stepButtons("panel"));
      for (const other of row.mutants) {
        this.panelOf(other)?.addEventListener("focusin", () => this.choose(other));
      }
    }
    this.mark(mutant);
  }

  /** @param {Mutant | undefined} mutant */
  panelOf(mutant) {
    const panels = [...(this.details?.querySelectorAll("div") ?? [])];
    return panels.find((panel) => panel.id === `mutant-${mutant?.id}`);
  }

  /** @param {Mutant | undefined} mutant */
  mark(mutant) {
    this.panelOf(this.mutant)?.classList.remove("chosen");
    this.panelOf(mutant)?.classList.add("chosen");
    this.mutant = mutant;
    const position = mutant ? this.missed.indexOf(mutant) : -1;
    this.counter.textContent = position < 0 ? "" : `${position + 1} of ${this.missed.length}`;
  }

  /** @param {Mutant} mutant one of the open line */
  choose(mutant) {
    this.mark(mutant);
    rewrite(placeOf(this.data, mutant));
  }

  /** @param {SourceRow} row @param {Event} event */
  toggle(row, event) {
    const isSelectingText = event.target !== row.opener && getSelection()?.type === "Range";
    if (isSelectingText) {
      return;
    }
    const { top } = row.element.getBoundingClientRect();
    this.open(row === this.row ? undefined : row);
    rewrite({ line: this.row?.number ?? "", mutant: "" });
    // A line that closes further up must not move this one from under the pointer.
    scrollBy(0, row.element.getBoundingClientRect().top - top);
    row.opener?.focus({ preventScroll: true });
  }

  /** @param {1 | -1} direction */
  step(direction) {
    const next = this.neighbour(direction);
    if (this.data.files[next.file] !== this.file) {
      go(placeOf(this.data, next));
      return;
    }
    this.open(this.rows[next.line - 1], next);
    this.choose(next);
    this.focus();
  }

  /**
   * The nearest mutant that is not detected, from the chosen one or else from the open line.
   * @param {1 | -1} direction
   */
  neighbour(direction) {
    const { mutants, files } = this.data;
    const [file, line] = [files.indexOf(this.file), this.row?.number ?? 0];
    const all = direction > 0 ? mutants : mutants.toReversed();
    const start = this.mutant
      ? all.indexOf(this.mutant) + 1
      : all.findIndex((mutant) => direction * (mutant.file - file || mutant.line - line) >= 0);
    const ahead = start < 0 ? all : [...all.slice(start), ...all];
    return withStatus(ahead, MISSED)[0];
  }

  /** Goes to what is open. A note at the top must be read first, and then offers the way there. */
  arrive() {
    const note = byId("stale").lastElementChild;
    if (!note) {
      this.focus();
    } else if (this.row) {
      note.append(
        " ",
        button(`Go to line ${this.row.number}`, () => this.focus()),
      );
    }
  }

  /** Brings the chosen mutant or the open line forward. */
  focus() {
    if (!this.row) {
      return;
    }
    const panel = this.panelOf(this.mutant);
    bringForward(panel ?? this.row.opener ?? this.row.element, this.row.element);
  }
}
