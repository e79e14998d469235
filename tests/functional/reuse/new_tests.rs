//! A new test costs only its own pairs, a narrow run keeps what a wide one learnt, and either ends
//! as a cold run does.

use serde_json::Value;

use crate::fixture::{Fixture, list, mutant, package};

const MATRIX: &str = "mutants --matrix --operators pit";

const LIBRARY: &str = "/// ```
/// assert!(demo::is_big(9));
/// ```
pub fn is_big(n: u8) -> bool { n > 5 }
#[cfg(test)]
mod tests {
    use super::*;
    fn small() -> u8 { 2 }
    #[test] fn first() { assert!(!is_big(small())) }
    // middle
    #[test] fn last() { assert_eq!(double(3), 6) }
    // end
}
// module
/// ```
/// assert_eq!(demo::double(1), 2);
/// ```
pub fn double(n: u8) -> u8 { n * 2 }
";

const STARTING: &str = "use std::process::Command;
fn tool() -> Command { Command::new(env!(\"CARGO_BIN_EXE_demo\")) }
#[test] fn prints() { assert_eq!(tool().output().unwrap().stdout, b\"8\\n\") }
";

struct Run {
    report: Value,
    notes: String,
}

impl Run {
    #[track_caller]
    fn of(fixture: &Fixture, arguments: &str) -> Self {
        Self::in_folder(fixture, "", arguments)
    }

    #[track_caller]
    fn in_folder(fixture: &Fixture, folder: &str, arguments: &str) -> Self {
        let mut command = fixture.command(&format!("{arguments} --format json"));
        let output = command.current_dir(fixture.path(folder)).output().unwrap();
        let notes = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(output.status.success(), "{notes}");
        let report = serde_json::from_slice(&output.stdout).unwrap();
        Self { report, notes }
    }

    /// How many pairs were kept, and how many there are.
    #[track_caller]
    fn kept(&self) -> (usize, usize) {
        let (start, _) = self.notes.split_once(" pairs are kept").expect(&self.notes);
        let mut numbers = start.rsplit(' ').flat_map(str::parse);
        let all = numbers.next().unwrap();
        (numbers.next().unwrap(), all)
    }

    /// How many pairs the report holds.
    fn pairs(&self) -> usize {
        let mutants = list(&self.report["mutants"]).iter();
        mutants
            .map(|mutant| mutant["outcomes"].as_object().unwrap().len())
            .sum()
    }

    #[track_caller]
    fn check_against_cold_run(&self, fixture: &Fixture, arguments: &str) {
        let cold = Self::of(fixture, &format!("{arguments} --no-shortcut reuse"));
        assert_eq!(self.report, cold.report);
    }

    #[track_caller]
    fn check_note(&self, note: &str) {
        assert!(self.notes.contains(note), "{}", self.notes);
    }
}

#[track_caller]
fn replace(fixture: &Fixture, file: &str, from: &str, to: &str) {
    let text = String::from_utf8(fixture.read(file)).unwrap();
    assert!(text.contains(from));
    fixture.write(file, text.replacen(from, to, 1));
}

#[test]
fn tests_that_come_in_all_usual_ways_keep_every_earlier_pair() {
    let fixture = Fixture::library(LIBRARY)
        .with(
            "src/main.rs",
            "fn main() { println!(\"{}\", demo::double(4)) }",
        )
        .with("tests/cli.rs", STARTING);
    let before = Run::of(&fixture, MATRIX);
    for (from, to) in [
        ("// middle", "#[test]\n#[should_panic]\nfn at() { assert!(is_big(5)) }"),
        ("use super::*;", "use super::*;\nuse std::fmt::Write;\nuse std::iter::*;"),
        (
            "// end",
            "struct Text(String);
            impl Text { fn of(n: u8) -> Self { let mut text = String::new(); write!(text, \"{n}\").unwrap(); Self(text) } }
            macro_rules! check { ($n:expr, $text:expr) => { assert_eq!(Text::of($n).0, $text) } }
            /// With a helper.
            #[std::prelude::v1::test] fn written() { check!(double(once(4).sum()), \"8\") }",
        ),
        ("// module", "#[cfg(test)]\nmod more;"),
        ("/// ```", "/// ```\n/// assert!(demo::is_big(6));\n/// ```\n///\n/// ```"),
    ] {
        replace(&fixture, "src/lib.rs", from, to);
    }
    let namesakes =
        "fn small() -> u8 { 0 } #[test] fn first() { assert_eq!(crate::double(small()), 0) }";
    fixture.write("src/more/mod.rs", namesakes);
    let succeeds = "#[test] fn succeeds() { assert!(tool().status().unwrap().success()) }\n#[test]";
    replace(&fixture, "tests/cli.rs", "#[test]", succeeds);
    fixture.write("tests/other.rs", STARTING.replace("env!", "std::env!"));
    fixture.write("tests/snapshots/other__prints.snap", "8");
    let fixture = fixture
        .with_variable("TMUX_PANE", "%7")
        .with_variable("UNRELATED", "1");
    let after = Run::of(&fixture, MATRIX);
    assert_eq!(
        after.kept(),
        (before.pairs(), after.pairs()),
        "{}",
        after.notes
    );
    assert_eq!(mutant(&before.report, 4, ">", ">=")["status"], "survived");
    assert_eq!(mutant(&after.report, 8, ">", ">=")["status"], "killed");
    after.check_against_cold_run(&fixture, MATRIX);
}

/// Each edit makes one test strict by another way. Only that test reaches the function of its line.
#[test]
fn test_code_that_an_older_test_comes_to_use_runs_that_test_again() {
    let edits = [
        ("fn lax() -> bool { true }", "fn lax() -> bool { false }"),
        ("use super::yes::is_lax;", "use super::no::is_lax;"),
        ("/* shadow */", "fn is_lax() -> bool { false }"),
        (
            "/* inherent */",
            "impl Gate { fn is_lax(&self) -> bool { false } }",
        ),
        ("/* trait */", "use super::no::ByValue;"),
        ("($e:expr) => { true }", "($e:expr) => { false }"),
        ("#[test] fn sees_line", "\n#[test] fn sees_line"),
        ("#[test] fn lends_line", "\n#[test] fn lends_line"),
    ];
    let probes =
        (1..=edits.len()).map(|line| format!("pub fn probe{line}(n: u8) -> bool {{ n > 5 }}\n"));
    let tests = "
        fn yes() -> bool { true } fn lax() -> bool { true } fn indirect() -> bool { lax() }
        #[test] fn helper() { assert!(!probe1(5) || indirect()) }
        mod import { use super::yes::is_lax; #[test] fn it() { assert!(!crate::probe2(5) || is_lax()) } }
        mod glob { use super::yes::*; /* shadow */ #[test] fn it() { assert!(!crate::probe3(5) || is_lax()) } }
        mod method { use super::yes::Lax; struct Gate; /* inherent */ #[test] fn it() { assert!(!crate::probe4(5) || Gate.is_lax()) } }
        mod scope { use super::yes::Lax; /* trait */ #[test] fn it() { assert!(!crate::probe5(5) || 0_u8.is_lax()) } }
        macro_rules! inner { ($e:expr) => { true } }
        #[test] fn expands() { assert!(!probe6(5) || crate::outer!()) }
        #[test] fn sees_line() { assert!(!probe7(5) || line!() == 10) }
        #[test] fn lends_line() { assert!(!probe8(5) || lines::here() == 11) }
        mod yes { pub fn is_lax() -> bool { true } pub trait Lax { fn is_lax(&self) -> bool { true } } impl<T> Lax for T {} }
        mod no { pub fn is_lax() -> bool { false } pub trait ByValue: Sized { fn is_lax(self) -> bool { false } } impl ByValue for u8 {} }
        use crate::*;";
    let rest = "#[macro_export] macro_rules! outer { () => { inner!(1) } } #[cfg(test)] mod tests;";
    let here = "#[track_caller] pub fn here() -> u32 { std::panic::Location::caller().line() }";
    let fixture = Fixture::library(&(String::from_iter(probes) + rest))
        .with("src/tests.rs", tests)
        .with(
            "Cargo.toml",
            package("demo", "[dependencies]\nlines.path = \"../lines\""),
        )
        .with("../lines/Cargo.toml", package("lines", ""))
        .with("../lines/src/lib.rs", here);
    let before = Run::of(&fixture, MATRIX);
    let (in_place, moving) = edits.split_at(6);
    for (from, to) in in_place {
        replace(&fixture, "src/tests.rs", from, to);
    }
    let edited = Run::of(&fixture, MATRIX);
    edited.check_note("`fn lax` in src/tests.rs is new or has changed");
    for (from, to) in moving {
        replace(&fixture, "src/tests.rs", from, to);
    }
    let moved = Run::of(&fixture, MATRIX);
    moved.check_note("lines have moved, and lines can see their numbers");
    for line in 1..=edits.len() as u64 {
        let after = if line <= 6 { &edited } else { &moved };
        let statuses =
            [&before, after].map(|run| mutant(&run.report, line, ">", ">=")["status"].clone());
        assert_eq!(statuses, ["survived", "killed"], "probe{line}");
    }
    moved.check_against_cold_run(&fixture, MATRIX);
}

#[test]
fn a_new_test_that_leaves_state_for_another_runs_the_whole_binary_again() {
    let fixture = Fixture::library(
        "pub fn is_big(n: u8) -> bool { n > 5 }
        pub static STRICT: std::sync::OnceLock<()> = std::sync::OnceLock::new();
        #[test] fn checks() { assert!(!is_big(5) || STRICT.get().is_none()) }
        #[test] fn other() {} // new",
    );
    assert_eq!(
        mutant(&Run::of(&fixture, MATRIX).report, 1, ">", ">=")["status"],
        "survived"
    );
    replace(
        &fixture,
        "src/lib.rs",
        "// new",
        "#[test] fn arms() { STRICT.set(()).unwrap() }",
    );
    assert_eq!(
        mutant(&Run::of(&fixture, MATRIX).report, 1, ">", ">=")["status"],
        "killed"
    );
}

#[test]
fn a_mutant_of_a_constant_is_rebuilt_only_for_a_new_test_that_uses_the_constant() {
    let fixture = Fixture::library(
        "const fn flipped(on: bool) -> bool { !on }
        const RARE: bool = flipped(true);
        pub fn pick(key: char) -> bool { match key { 'r' => RARE, _ => key.is_numeric() } }
        #[test] fn plain() { assert!(pick('1')) } // new",
    );
    let first_kill = "mutants --operators cargo-mutants --function flipped";
    assert_eq!(Run::of(&fixture, first_kill).report["score"], 0.0);
    replace(
        &fixture,
        "src/lib.rs",
        "// new",
        "#[test] fn letter() { assert!(!pick('a')) } // new",
    );
    let elsewhere = Run::of(&fixture, first_kill);
    assert!(
        !elsewhere.notes.contains("rebuilding"),
        "{}",
        elsewhere.notes
    );
    elsewhere.check_against_cold_run(&fixture, first_kill);
    replace(
        &fixture,
        "src/lib.rs",
        "// new",
        "#[test] fn rare() { assert!(!pick('r')) }",
    );
    let using = Run::of(&fixture, first_kill);
    assert_eq!(mutant(&using.report, 1, "!on", "true")["status"], "killed");
    using.check_against_cold_run(&fixture, first_kill);
}

fn workspace() -> Fixture {
    let user = "pub fn twice(n: u8) -> u8 { base::next(n) * 2 }
        #[test] fn it() { assert_eq!(twice(1), 4) }";
    let base = "pub fn next(n: u8) -> u8 { n + 1 }
        pub fn is_big(n: u8) -> bool { n > 5 }
        #[test] fn counts() { assert_eq!(next(1), 2) }
        #[test] fn compares() { assert!(is_big(9)) }";
    Fixture::empty()
        .with(
            "Cargo.toml",
            "[workspace]\nmembers = [\"base\", \"user\"]\nresolver = \"2\"",
        )
        .with("base/Cargo.toml", package("base", ""))
        .with("base/src/lib.rs", base)
        .with(
            "user/Cargo.toml",
            package("user", "[dependencies]\nbase.path = \"../base\""),
        )
        .with("user/src/lib.rs", user)
}

#[test]
fn narrow_runs_and_wide_ones_use_what_the_others_learnt() {
    let fixture = workspace();
    let narrow = Run::of(&fixture, &format!("{MATRIX} --function is_big"));
    let wide = Run::of(&fixture, MATRIX);
    assert_eq!(wide.kept(), (narrow.pairs(), wide.pairs()));
    for flags in [
        "--matrix -p user",
        "--file base/src/lib.rs --test counts --lib",
    ] {
        let (kept, all) = Run::of(&fixture, &format!("mutants --operators pit {flags}")).kept();
        assert_eq!(kept, all, "{flags}");
    }
    assert!(Run::of(&fixture, "mutants --operators all").kept().0 > 0);
    let again = Run::of(&fixture, MATRIX);
    assert_eq!(
        (again.kept(), &again.report),
        ((wide.pairs(), wide.pairs()), &wide.report)
    );
    again.check_against_cold_run(&fixture, MATRIX);
}

#[test]
fn a_run_of_one_package_sees_an_edit_of_another_and_notes_name_what_changed() {
    let (fixture, narrow) = (workspace(), format!("{MATRIX} -p user"));
    Run::of(&fixture, &narrow);
    replace(&fixture, "base/src/lib.rs", "n + 1", "1 + n");
    let edited = Run::of(&fixture, &narrow);
    edited.check_note("are not kept, as `fn next` in base/src/lib.rs has changed");
    assert!(!edited.notes.contains("pairs are kept"), "{}", edited.notes);
    replace(
        &fixture,
        "base/src/lib.rs",
        "pub fn is_big",
        "pub struct Added; pub fn is_big",
    );
    let listed = || Run::of(&fixture, "mutants --list -p user");
    listed().check_note("no earlier result is kept, as `struct Added` in base/src/lib.rs is new");
    fixture.write("notes.txt", "");
    listed().check_note("no earlier result is kept, as notes.txt is new");
}

#[test]
fn a_mutant_has_one_id_from_any_folder_of_its_workspace() {
    let fixture = workspace();
    let id = |folder, flags| {
        let run = Run::in_folder(&fixture, folder, &format!("mutants --list {flags}"));
        mutant(&run.report, 2, ">", ">=")["id"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let from_root = id("", "");
    assert_eq!(id("base/src", ""), from_root);
    assert_eq!(id("", "-p base"), from_root);
    let patch = fixture.text(&format!(
        "mutants --manifest-path base/Cargo.toml --patch --id {from_root}"
    ));
    assert!(patch.contains("n >= 5"), "{patch}");
}

/// Insta does both for each snapshot.
#[test]
fn a_test_that_asks_cargo_for_metadata_and_resolves_its_own_path_keeps_its_pairs() {
    let test = "#[test] fn old() {
            let mut cargo = std::process::Command::new(env!(\"CARGO\"));
            cargo.args([\"metadata\", \"--no-deps\"]).output().unwrap();
            std::fs::canonicalize(file!()).unwrap();
            assert!(demo::is_big(9))
        } // new";
    let fixture =
        Fixture::library("pub fn is_big(n: u8) -> bool { n > 5 }").with("tests/it.rs", test);
    let command = "mutants --operators cargo-mutants";
    let before = Run::of(&fixture, command);
    assert!(!before.notes.contains("rebuilding"), "{}", before.notes);
    replace(&fixture, "tests/it.rs", "// new", "#[test] fn added() {}");
    let (kept, all) = Run::of(&fixture, command).kept();
    assert_eq!(kept, all);
}
