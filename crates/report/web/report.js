// Shows the view that the address names. Users' text only ever enters the page as text nodes.

/**
 * A set of tests is a position in `sets`, which holds their bits in base 64.
 * A line that is not measured has null for its states.
 * @typedef {{number: number, states: number | null, tests: number}} Line
 * @typedef {{path: string, source: string | null, lines: Line[]}} SourceFile
 * @typedef {{id: string, file: number, line: number, column: number, owner: string, edit: string,
 *   original: string, replacement: string, status: string, why: [string, string] | null,
 *   reached: number, killed: number, differed: number, unmeasured: number,
 *   detail: string | null}} Mutant
 * @typedef {{cap: number, tests: string[], files: SourceFile[], mutants: Mutant[], sets: string[]}} Data
 * @typedef {Record<string, string | number>} Place
 * @typedef {Node | string} Child
 */

const MISSED = ["survived", "uncovered"];
const VIABLE = [...MISSED, "killed", "timeout"];
const STATUSES = [...VIABLE, "unviable", "unmeasured"];
const PAGE = { mutants: 100, rows: 40, columns: 20 };
const FOLDED_FROM = 6;

/** @type {Map<number, Data>} */
const parsed = new Map();
const subjects = /** @type {HTMLSelectElement} */ (byId("subject"));
const scheme = /** @type {HTMLSelectElement} */ (byId("scheme"));

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 * @param {Child[]} children
 */
function make(tag, properties = {}, children = []) {
  const element = Object.assign(document.createElement(tag), properties);
  children.forEach((it) => element.append(it));
  return /** @type {HTMLElementTagNameMap[K]} */ (element);
}

/** @param {string} key */
function asked(key) {
  return new URLSearchParams(location.hash.slice(1)).get(key) ?? "";
}

/** @param {Place} place */
function address(place) {
  const pairs = Object.entries({ subject: subjects.selectedIndex, ...place });
  return `#${new URLSearchParams(pairs.map(([key, value]) => [key, String(value)]))}`;
}

/** @param {Place} changes */
function go(changes) {
  const here = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  location.hash = address({ ...here, ...changes });
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {Data} data @param {number} set */
function testsIn(data, set) {
  const bits = atob(data.sets[set]);
  return [...data.tests.keys()].filter((it) => (bits.charCodeAt(it >> 3) >> (it & 7)) & 1);
}

/** @param {string} status */
function tag(status, text = status) {
  return make("span", { className: `tag ${status}` }, [text]);
}

/** @param {Data} data @param {Mutant} mutant */
function linkTo(data, { id, file, line, column }) {
  const href = address({ view: "source", file, mutant: id });
  return make("a", { href }, [`${data.files[file].path}:${line}:${column}`]);
}

/**
 * A list box that sets one key of the address. Another choice starts at the first page.
 * @param {string} name @param {string} key @param {string[][]} options their values and texts
 */
function choice(name, key, options, value = asked(key)) {
  const onchange = () => go({ [key]: select.value, page: 0, columns: 0, mutant: "" });
  const select = make("select", { id: `choose-${key}`, onchange });
  options.forEach(([it, text]) => select.add(new Option(text, it, false, it === value)));
  return make("label", {}, [`${name} `, select]);
}

/** @param {Data} data */
function fileChoice(data) {
  return choice("File", "file", [["", "all"], ...data.files.map((it, at) => [`${at}`, it.path])]);
}

/** @param {Mutant} mutant */
function isInChosenFile(mutant) {
  return ["", `${mutant.file}`].includes(asked("file"));
}

/**
 * The page of the items that the address names, and the buttons that turn it.
 * @template T
 * @param {T[]} items @param {string} noun @param {string} key @param {number} size
 * @returns {[T[], HTMLElement]}
 */
function paged(items, noun, key, size) {
  const pages = Math.max(1, Math.ceil(items.length / size));
  const page = Math.min(Math.max(Math.floor(Number(asked(key))) || 0, 0), pages - 1);
  const shown = items.slice(page * size, (page + 1) * size);
  /** @param {string} text @param {number} step */
  const turn = (text, step) => {
    const onclick = () => go({ [key]: (page + step + pages) % pages });
    const ariaLabel = `${text} ${noun}s`;
    return make("button", { id: `${key}-${text}`, ariaLabel, onclick }, [text]);
  };
  const all = counted(items.length, noun);
  const range = ` ${page * size + 1} to ${page * size + shown.length} of ${all} `;
  return [
    shown,
    make("span", {}, pages > 1 ? [turn("Previous", -1), range, turn("Next", 1)] : [all]),
  ];
}

/** @param {string} className @param {HTMLElement[]} heading @param {HTMLElement[][]} rows */
function table(className, heading, rows) {
  const body = make(
    "tbody",
    {},
    rows.map((it) => make("tr", {}, it)),
  );
  const whole = make("table", { className }, [make("thead", {}, [make("tr", {}, heading)]), body]);
  return make("div", { className: "scrolls" }, [whole]);
}

/** @param {Data} data */
function mutantsView(data) {
  const [status, text] = [asked("status"), asked("text").toLowerCase()];
  const wanted = { "": MISSED, all: STATUSES }[status] ?? [status];
  const mutants = data.mutants
    .filter((it) => wanted.includes(it.status) && isInChosenFile(it))
    .filter((it) =>
      `${it.id} ${it.owner} ${it.edit} ${it.why?.[0] ?? ""}`.toLowerCase().includes(text),
    )
    .sort((a, b) => wanted.indexOf(a.status) - wanted.indexOf(b.status));
  const [shown, pager] = paged(mutants, "mutant", "page", PAGE.mutants);
  const search = make("input", { id: "search", type: "search", value: asked("text") });
  search.onchange = () => go({ text: search.value, page: 0 });
  const statuses = [["", "not detected"], ...[...STATUSES, "all"].map((it) => [it, it])];
  const controls = [choice("Status", "status", statuses), fileChoice(data)];
  const heading = ["Status", "Place", "Function", "Edit", "Why"];
  /** @param {Mutant} it */
  const cells = (it) => {
    const killers = testsIn(data, it.killed).length;
    const detection = killers ? `detected by ${counted(killers, "test")}` : "";
    const why = it.why?.[0] ?? [detection, it.detail].filter(Boolean).join(": ");
    return [
      tag(it.status),
      linkTo(data, it),
      make("code", {}, [it.owner]),
      make("code", {}, [it.edit]),
      why,
    ];
  };
  return [
    make("div", { className: "bar" }, [...controls, make("label", {}, ["Search ", search]), pager]),
    table(
      "list",
      heading.map((it) => make("th", { scope: "col" }, [it])),
      shown.map((it) => cells(it).map((cell) => make("td", {}, [cell]))),
    ),
  ];
}

/** @param {Data} data */
function matrixView(data) {
  const mutants = data.mutants.filter((it) => VIABLE.includes(it.status) && isInChosenFile(it));
  const [rows, rowPager] = paged(mutants, "mutant", "page", PAGE.rows);
  const reaching = [...new Set(rows.flatMap((it) => testsIn(data, it.reached)))].sort(
    (a, b) => a - b,
  );
  const [columns, columnPager] = paged(reaching, "test", "columns", PAGE.columns);
  /** @param {Mutant} it */
  const cells = (it) => {
    const [reached, killed] = [it.reached, it.killed].map((set) => new Set(testsIn(data, set)));
    const unmeasured = new Set(testsIn(data, it.unmeasured));
    /** @param {number} test */
    const cell = (test) => {
      if (unmeasured.has(test)) {
        const title = `not measured with ${data.tests[test]}`;
        return make("td", { className: "unmeasured", title }, ["?"]);
      }
      const [className, sign] = killed.has(test) ? ["killed", "×"] : ["survived", "·"];
      return reached.has(test)
        ? make("td", { className, title: data.tests[test] }, [sign])
        : make("td");
    };
    const name = make("th", { className: "name", scope: "row" }, [linkTo(data, it), ` ${it.edit}`]);
    return [name, make("td", {}, [tag(it.status)]), ...columns.map(cell)];
  };
  const heading = [
    ...["Mutant", "Status"].map((it) => make("th", { className: "name", scope: "col" }, [it])),
    ...columns
      .map((it) => data.tests[it])
      .map((title) =>
        make("th", { className: "test", scope: "col", title }, [make("span", {}, [title])]),
      ),
  ];
  return [
    template("matrix"),
    make("h3", {}, ["Cell by cell"]),
    make("p", {}, [
      "× is a kill, and · a pass. The columns are the tests that reach one of these mutants.",
    ]),
    make("div", { className: "bar" }, [fileChoice(data), rowPager, columnPager]),
    table("grid", heading, rows.map(cells)),
  ];
}

/**
 * A long list is folded, and made only when it is opened.
 * @param {Data} data @param {string} verb @param {number[]} tests
 */
function testList(data, verb, tests) {
  const [title, names] = [
    `${verb} ${counted(tests.length, "test")}`,
    tests.map((it) => data.tests[it]),
  ];
  if (tests.length < FOLDED_FROM) {
    return make("p", { hidden: tests.length === 0 }, [
      `${title}: `,
      make("code", {}, [names.join(", ")]),
    ]);
  }
  const details = make("details", {}, [make("summary", {}, [title])]);
  const fill = () =>
    details.append(
      make(
        "ul",
        {},
        names.map((it) => make("li", {}, [it])),
      ),
    );
  details.addEventListener("toggle", fill, { once: true });
  return details;
}

/** @param {Data} data @param {Mutant} it @param {string} code its first line */
function mutantPanel(data, it, code) {
  const [reached, killed, differed] = [it.reached, it.killed, it.differed].map((set) =>
    testsIn(data, set),
  );
  const [characters, original] = [[...code], [...it.original]];
  const before = characters
    .slice(0, it.column - 1)
    .join("")
    .trimStart();
  const after = characters.slice(it.column - 1 + original.length).join("");
  const diff = [
    `- ${before}`,
    make("del", {}, [it.original]),
    `${after}\n`,
    `+ ${before}`,
    make("ins", {}, [it.replacement]),
    after,
  ];
  const unmeasured = testsIn(data, it.unmeasured);
  const named = new Set([...killed, ...differed, ...unmeasured]);
  const why = it.why?.join("; ") ?? it.detail;
  const className = it.id === asked("mutant") ? "mutant chosen" : "mutant";
  return make("div", { className, tabIndex: -1 }, [
    make("p", {}, [
      tag(it.status),
      why ? `${why}. ` : " ",
      make("code", { className: "small" }, [`lab mutants --id ${it.id}`]),
    ]),
    make("pre", {}, it.original ? diff : [it.replacement]),
    testList(data, "Detected by", killed),
    testList(data, "Its value differed in", differed),
    testList(data, "Not measured with", unmeasured),
    testList(
      data,
      named.size ? "Also reached by" : "Reached by",
      reached.filter((test) => !named.has(test)),
    ),
  ]);
}

/** @param {Child[]} cells the number, the states, the tests, the code and the mutants */
function lineCells(cells) {
  return cells.map((it, at) =>
    make(at === 3 ? "code" : "span", { className: at < 3 ? "figure" : "" }, [it]),
  );
}

/** @param {Data} data @param {number} number @param {string} code @param {Line | undefined} line @param {Mutant[]} mutants */
function sourceLine(data, number, code, line, mutants) {
  if (!line && mutants.length === 0) {
    return make("div", { className: "line" }, lineCells([`${number}`, "", "", code]));
  }
  const tests = line ? testsIn(data, line.tests) : [];
  const states = line ? `${line.states ?? "?"}${line.states === data.cap ? "+" : ""}` : "";
  /** @param {string[]} statuses */
  const count = (...statuses) => mutants.filter((it) => statuses.includes(it.status)).length;
  const tags = Object.entries({
    survived: count("survived"),
    uncovered: count("uncovered"),
    killed: count("killed", "timeout"),
  })
    .filter(([, many]) => many > 0)
    .map(([status, many]) => tag(status, `${many} ${status === "killed" ? "detected" : status}`));
  const shade = count("survived") ? "weak" : line?.states === 0 ? "cold" : "";
  const cells = lineCells([
    `${number}`,
    states,
    line ? `${tests.length}` : "",
    code,
    make("span", {}, tags),
  ]);
  const details = make("details", {}, [make("summary", { className: `line ${shade}` }, cells)]);
  const fill = () => {
    const ordered = [...mutants].sort(
      (a, b) => STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status),
    );
    const runs = testList(
      data,
      `It runs in ${states} distinct state${states === "1" ? "" : "s"}, in`,
      tests,
    );
    const unseen =
      line?.states === null
        ? "This line is not measured. It counts as not covered, though a test may run it."
        : "No test runs this line.";
    const about = line && !line.states ? make("p", {}, [unseen]) : runs;
    details.append(
      make("div", { className: "about" }, [
        about,
        ...ordered.map((it) => mutantPanel(data, it, code)),
      ]),
    );
  };
  if (mutants.some((it) => it.id === asked("mutant"))) {
    details.open = true;
    fill();
  } else {
    details.addEventListener("toggle", fill, { once: true });
  }
  return details;
}

/** @param {Data} data */
function sourceView(data) {
  const number = data.files[Number(asked("file"))] ? Number(asked("file")) : 0;
  const file = data.files[number];
  const mutants = Map.groupBy(
    data.mutants.filter((it) => it.file === number),
    (it) => it.line,
  );
  const lines = new Map(file.lines.map((it) => [it.number, it]));
  const last = [...lines.keys(), ...mutants.keys()].reduce((a, b) => Math.max(a, b), 0);
  const code = file.source?.replace(/\n$/, "").split("\n") ?? Array(last).fill("");
  const missed = data.mutants.filter((it) => it.why);
  /** @param {string} text @param {number} step */
  const jump = (text, step) => {
    const order = step > 0 ? data.mutants : [...data.mutants].reverse();
    const chosen = order.findIndex((it) => it.id === asked("mutant"));
    const start =
      chosen >= 0
        ? chosen + 1
        : Math.max(
            order.findIndex((it) => it.file === number),
            0,
          );
    const next = [...order.slice(start), ...order].find((it) => it.why);
    const onclick = () => next && go({ file: next.file, mutant: next.id });
    return make("button", { id: `missed-${text}`, disabled: !next, onclick }, [
      `${text} not detected`,
    ]);
  };
  const perFile = Map.groupBy(missed, (it) => it.file);
  const files = data.files.map((it, at) => [
    `${at}`,
    `${it.path} (${perFile.get(at)?.length ?? 0} not detected)`,
  ]);
  return [
    make("div", { className: "bar" }, [
      choice("File", "file", files, `${number}`),
      jump("Previous", -1),
      jump("Next", 1),
      make("div", { className: "line" }, lineCells(["line", "states", "tests", ""])),
    ]),
    make("p", { className: "caveat", hidden: file.source !== null }, [
      "The measurement does not hold this file's text.",
    ]),
    ...code.map((text, at) =>
      sourceLine(data, at + 1, text, lines.get(at + 1), mutants.get(at + 1) ?? []),
    ),
  ];
}

/** @param {string} view */
function template(view) {
  const ids = [`${view}-${subjects.selectedIndex}`, view, "unmeasured"];
  const found = ids.map(byId).find((it) => it instanceof HTMLTemplateElement);
  return /** @type {HTMLTemplateElement} */ (found).content.cloneNode(true);
}

/** @param {string} view @returns {Node[]} */
function content(view) {
  const build = { mutants: mutantsView, source: sourceView, matrix: matrixView }[view];
  const [subject, script] = [subjects.selectedIndex, byId(`data-${subjects.selectedIndex}`)];
  if (!build || !script) {
    return view === "overview" ? [] : [template(view)];
  }
  const data = parsed.get(subject) ?? JSON.parse(script.textContent ?? "");
  parsed.set(subject, data);
  return build(data);
}

function show() {
  const links = [...document.querySelectorAll("nav a")].filter(
    (it) => it instanceof HTMLAnchorElement,
  );
  const current = links.find((it) => it.dataset.view === asked("view")) ?? links[0];
  const view = current.dataset.view ?? "";
  const isForAll = ["overview", "gaps"].includes(view);
  const focused = document.activeElement?.id ?? "";
  subjects.selectedIndex = subjects.options[Number(asked("subject"))]
    ? Number(asked("subject"))
    : 0;
  for (const link of links) {
    link.href = address({ view: link.dataset.view ?? "" });
    link.ariaCurrent = link === current ? "page" : null;
  }
  byId("subjects").hidden = isForAll || subjects.length < 2;
  byId("title").textContent = `${current.text}${isForAll ? "" : `: ${subjects.value}`}`;
  byId("overview").hidden = view !== "overview";
  byId("view").replaceChildren(make("div", {}, content(view)));
  // A control that was used keeps the focus, though it is made anew.
  const chosen = /** @type {HTMLElement | null} */ (document.querySelector(".chosen"));
  const control = focused === "title" ? null : byId(focused || "none");
  (control ?? chosen ?? byId("title")).focus({ preventScroll: true });
  if (chosen) {
    chosen.closest("details")?.scrollIntoView({ block: "start" });
    chosen.scrollIntoView({ block: "nearest" });
  } else if (!control) {
    scrollTo(0, 0);
  }
}

/** @param {Event} event */
function savePlot({ target }) {
  const svg =
    target instanceof HTMLElement &&
    target.dataset.save &&
    target.parentElement?.querySelector("svg");
  if (svg) {
    const href = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}`;
    make("a", { href, download: `${target.dataset.save}.svg` }).click();
  }
}

subjects.onchange = () => (location.hash = address({ view: asked("view") }));
scheme.onchange = () => (document.documentElement.style.colorScheme = scheme.value);
addEventListener("hashchange", show);
addEventListener("click", savePlot);
show();
