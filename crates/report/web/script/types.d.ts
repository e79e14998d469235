// The types that the page's script shares. `src/html/data.rs` writes the data.

/** A set of tests, as a position in `Measurement.sets`. */
type TestSet = number;

interface Measurement {
  /** The number of states at which a line stops counting. */
  cap: number;
  /** False if states were not read, so that `Line.states` only tells whether a line is measured. */
  hasStates: boolean;
  /** Whether a mutant may have more killers than are known, as in some imported results. */
  firstKills: boolean;
  tests: string[];
  /** A small set of tests that kills all that any test kills. */
  minimal: TestSet;
  files: SourceFile[];
  /** All mutants, in source order. */
  mutants: Mutant[];
  /** Each set has one bit for each test, in base 64. */
  sets: string[];
}

interface SourceFile {
  path: string;
  source: string | null;
  /** The executable lines. */
  lines: Line[];
}

interface Line {
  number: number;
  /** Null if the line is not measured. */
  states: number | null;
  tests: TestSet;
}

interface Mutant {
  id: string;
  /** A position in `Measurement.files`. */
  file: number;
  line: number;
  column: number;
  /** The function that holds the mutant. */
  owner: string;
  /** Empty for an edit of compiled code, whose replacement is then a description. */
  original: string;
  replacement: string;
  status: string;
  /** Why no test detects the mutant, and what would. Null for any other mutant. */
  why: [string, string] | null;
  detail: string | null;
  reached: TestSet;
  killed: TestSet;
  differed: TestSet;
  unmeasured: TestSet;
}

/** The ways in which a test can bear on a mutant. */
type Relation = "reached" | "killed" | "differed" | "unmeasured";

/** What one test runs and kills. */
interface TestRecord {
  /** A position in `Measurement.tests`. */
  number: number;
  name: string;
  role: "essential" | "kept" | "redundant" | "kills nothing" | "unknown";
  lines: number;
  reached: number;
  killed: number;
  /** The number of mutants that no other test kills. */
  alone: number;
  unmeasured: number;
}

/** The keys and values of an address. An empty value leaves its key out. */
type Place = Record<string, string | number>;

type Child = Node | string;

/** A run of text in a row. The search reads the same pieces that are shown. */
type Piece =
  | string
  | { text: string; tag?: "code" | "del" | "ins"; className?: string; place?: Place };

interface Column<Item> {
  heading: Child;
  className?: string;
  /** The direction in which the rows are sorted by this column, if they are. */
  sorted?: "ascending" | "descending";
  cell: (item: Item) => Piece[];
}

interface View {
  content: Node[];
  /** What is open within the view, for the window's title. */
  name?: string;
  /** Moves the focus to what the address names, when the reader first comes to it. */
  arrive?: () => void;
}
