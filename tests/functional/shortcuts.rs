//! Each way of saving time leaves the matrix as it is.

use serde_json::Value;

use crate::fixture::{Fixture, PACKAGE, SAMPLED, list, mutant, omitted, package};
use crate::machine::Machine;

/// Runs that leave something behind, end oddly, or tell how they are run.
const VARIED: &str = r#"
use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock};
static COUNT: AtomicU32 = AtomicU32::new(0);
static CACHE: OnceLock<Vec<u32>> = OnceLock::new();
pub struct Even(Cell<u32>);
impl Drop for Even { fn drop(&mut self) { assert!(self.0.get() % 2 == 0) } }
thread_local!(static LOCAL: Even = Even(Cell::new(0)));
pub fn count(n: u32) -> u32 { COUNT.fetch_add(n + 1, SeqCst) }
pub fn cached(n: u32) -> u32 { CACHE.get_or_init(|| vec![n * 3])[0] }
pub fn local(n: u32) { LOCAL.with(|it| it.0.set(it.0.get() + n * 2)) }
pub fn check(n: u32) -> u32 { if n > 3 { let next = n + 1; panic!("large {next}") } 6 / (n - 1) }
pub fn sum(n: u64) -> u64 { let (mut i, mut s) = (0, 0); while i < n { i += 1; s += i & 3 } s }
pub fn deep(n: u32) -> u32 { let frame = [n; 200]; if n == 0 { 0 } else { deep(n.wrapping_sub(2)) | frame[0] } }
pub fn large(n: usize) -> usize { vec![0_u8; (n - 1) * MEGA].len() }
pub fn mark(n: u32) -> bool { let path = std::env::temp_dir().join("x"); if n > 1 { std::fs::write(&path, "").unwrap(); return path.exists() } false }
pub fn set(n: u32) { if n < 2 { std::env::set_var("SET_BY_A_RUN", "") } }
pub fn timed(n: u32) { if n > 2 { std::thread::park_timeout(std::time::Duration::from_millis(SHORT)) } }
pub fn locked(lock: &Mutex<u32>) -> bool { lock.try_lock().is_ok() }
const MEGA: usize = 40 << 20;
const SHORT: u64 = 1;
#[test] fn statics() { assert_eq!((count(1), count(1) > 0), (0, true)); assert_eq!(cached(2), 6) }
#[test] fn thread_local() { local(3) }
#[test] #[should_panic] fn any_panic() { check(4); }
#[test] #[should_panic(expected = "large 5")] fn message() { check(4); }
#[test] fn result() -> Result<(), u32> { (check(3) == 3).then_some(()).ok_or(1) }
#[test] fn name() { assert_eq!(std::thread::current().name(), Some("name")); println!("{}", sum(2)) }
#[test] fn endless() { assert_eq!(sum(5), 7) }
#[test] fn stack() { deep(4); }
#[test] fn heap() { assert!(large(2) > 0) }
#[test] fn file() { assert!(!mark(1)) }
#[test] fn variable() { set(2); timed(2); assert!(std::env::var_os("SET_BY_A_RUN").is_none()) }
#[test] fn threads() { assert!(std::thread::spawn(|| sum(3) == 6 && locked(&Mutex::new(0))).join().unwrap()) }
"#;

/// Writes a byte for each start of the test binary, and another for each fork of it.
const LOGGED: &str = r#"
use std::io::Write;
extern "C" { fn pthread_atfork(before: extern "C" fn(), parent: usize, child: usize) -> i32; }
#[cfg(test)] fn log(what: &[u8]) { std::fs::File::options().append(true).open(LOG).unwrap().write_all(what).unwrap() }
#[cfg(test)] extern "C" fn forked() { log(b"f") }
#[cfg(test)] extern "C" fn started() { log(b"s"); unsafe { pthread_atfork(forked, 0, 0); } }
#[cfg(test)] #[used] #[link_section = ".preinit_array"] static START: extern "C" fn() = started;
pub fn mix(a: u32, b: u32) -> u32 { a * 7 + b * 5 + (a ^ b) + (a & 9) + (b | 4) }
#[test] fn mixes() { assert_eq!(mix(3, 2), 39) }
"#;

fn pairs(report: &Value) -> usize {
    let outcomes = list(&report["mutants"])
        .iter()
        .map(|mutant| mutant["outcomes"].as_object().unwrap().len());
    outcomes.sum()
}

#[test]
fn the_matrix_is_the_same_without_each_shortcut() {
    let fixture = Fixture::library(VARIED);
    let with_all = fixture.json("mutants --matrix --operators pit");
    assert_eq!(list(&with_all["tests"]).len(), 12);
    for (line, from, to, test, outcome) in [
        (12, "2", "3", "thread_local", "crashed"),
        (13, "+", "-", "any_panic", "passed"),
        (13, "+", "-", "message", "failed"),
        (13, "6", "7", "result", "passed"),
        (13, "/", "*", "result", "failed"),
        (14, "1", "0", "endless", "timeout"),
        (15, "2", "3", "stack", "crashed"),
        (16, "-", "+", "heap", "passed"),
        (17, ">", ">=", "file", "failed"),
        (18, "<", "<=", "variable", "failed"),
        (19, ">", ">=", "variable", "passed"),
    ] {
        let outcomes = &mutant(&with_all, line, from, to)["outcomes"];
        assert_eq!(
            outcomes[format!("demo::{test}")],
            outcome,
            "{from} to {to} on line {line}"
        );
    }
    for names in [
        "reach",
        "sleeping",
        "cycles",
        "rewinding",
        "rewinding,forking",
        "all",
    ] {
        let without = fixture.json(&format!(
            "mutants --matrix --operators pit --no-shortcut {names}"
        ));
        assert_eq!(without, with_all, "without {names}");
    }
    let first_kills = |options| fixture.json(&format!("mutants --operators pit {options}"));
    assert_eq!(
        first_kills("--no-shortcut reuse"),
        first_kills("--no-shortcut all")
    );
}

#[test]
fn the_states_are_the_same_without_each_shortcut() {
    let with_path = "pub fn folder() -> usize { let path = std::env::temp_dir();\n path.iter().count() } #[test] fn temporary() { folder(); }
        #[test] fn long() { classify(7); std::thread::sleep(std::time::Duration::from_millis(20)); classify(-70); }";
    let fixture = Fixture::library(&format!("{SAMPLED}{with_path}"));
    let with_all = fixture.json("coverage");
    assert!(
        list(&with_all["lines"])
            .iter()
            .any(|line| line["states"] == 10)
    );
    assert_eq!(omitted(&with_all, "states"), []);
    for names in ["sleeping", "forking", "stopping"] {
        assert_eq!(
            fixture.json(&format!("coverage --no-shortcut {names}")),
            with_all
        );
    }
}

#[test]
fn tests_that_share_a_server_have_their_own_arguments_and_folders() {
    let long = "long".repeat(80);
    let report = Fixture::library(&format!(
        "pub fn one() -> u8 {{ 1 }}
         #[cfg(test)] fn check() {{
             assert_eq!(std::env::args().last().as_deref(), std::thread::current().name());
             std::fs::File::create_new(std::env::temp_dir().join(\"x\")).unwrap();
             assert_eq!(one(), 1);
         }}
         #[test] fn a() {{ check() }} #[test] fn größer() {{ check() }} #[test] fn z() {{ check() }} #[test] fn {long}() {{ check() }}"
    ))
    .json("mutants --matrix --operators pit --jobs 1");
    assert_eq!(list(&mutant(&report, 1, "1", "0")["killed_by"]).len(), 4);
}

#[test]
fn rewinding_saves_the_forks_and_forking_the_starts() {
    let fixture = Fixture::library("");
    let log = fixture.path("../log");
    fixture.write("src/lib.rs", format!("const LOG: &str = {log:?};{LOGGED}"));
    let starts_and_forks = |options: &str| {
        std::fs::write(&log, "").unwrap();
        // Only there does the log outlast the runs.
        let mut command = fixture.command(&format!("mutants --matrix --unconfined {options}"));
        let pairs = pairs(&Machine::Old.report(&mut command).0);
        let log = std::fs::read_to_string(&log).unwrap();
        assert!(pairs > 20);
        ["s", "f"].map(|letter| log.matches(letter).count() >= pairs)
    };
    assert_eq!(starts_and_forks(""), [false, false]);
    assert_eq!(starts_and_forks("--no-shortcut rewinding"), [false, true]);
    assert_eq!(
        starts_and_forks("--no-shortcut rewinding,forking"),
        [true, true]
    );
}

#[test]
fn a_lock_that_its_own_thread_holds_is_a_timeout_either_way() {
    let fixture = Fixture::library(
        "pub fn relock(n: u8) { let lock = std::sync::Mutex::new(()); let _held = lock.lock(); if n == FIVE { let _again = lock.lock(); } }
         const FIVE: u8 = 5;
         #[test] fn four() { relock(4) }",
    );
    let report = fixture.json("mutants --operators pit");
    assert_eq!(
        mutant(&report, 1, "==", "!=")["outcomes"]["demo::four"],
        "timeout"
    );
    assert_eq!(
        report,
        fixture.json("mutants --operators pit --no-shortcut rewinding")
    );
}

#[test]
fn a_module_called_test_does_not_clash_with_the_rewinder() {
    let fixture = Fixture::library(
        "pub mod test { pub fn one() -> u8 { 1 } }
         #[cfg(test)] mod tests { use super::*; use test::one; #[test] fn it() { assert_eq!(one(), 1) } }",
    );
    assert_eq!(fixture.json("mutants")["score"], 1.0);
}

/// A project with the dev-dependencies `heavy` and `shared`, from a registry in a folder. `heavy`
/// leaves a mark when it is built, and turns on a feature of `shared` if asked.
fn with_dependencies(library: &str, heavy_features: &str) -> Fixture {
    let fixture = Fixture::library(library);
    let mark = fixture.path("../built");
    let needs =
        format!("[dependencies]\nshared = {{ version = \"0.1\", features = [{heavy_features}] }}");
    fixture
        .with("Cargo.toml", format!("{PACKAGE}[features]\nextra = []\n[dev-dependencies]\nheavy = \"0.1\"\nshared = \"0.1\""))
        .with(".cargo/config.toml", "[source.crates-io]\nreplace-with = \"local\"\n[source.local]\ndirectory = \"../vendor\"")
        .with("benches/speed.rs", "use heavy as _;")
        .with("../vendor/heavy/Cargo.toml", package("heavy", &needs))
        .with("../vendor/heavy/build.rs", format!("fn main() {{ std::fs::write({mark:?}, \"\").unwrap() }}"))
        .with("../vendor/heavy/src/lib.rs", "pub const ONE: u8 = 1;")
        .with("../vendor/heavy/.cargo-checksum.json", "{\"files\":{}}")
        .with("../vendor/shared/Cargo.toml", package("shared", "[features]\nstrict = []"))
        .with("../vendor/shared/src/lib.rs", "pub const STRICT: bool = cfg!(feature = \"strict\"); #[macro_export] macro_rules! hidden { () => { heavy::ONE } }")
        .with("../vendor/shared/.cargo-checksum.json", "{\"files\":{}}")
}

#[test]
fn a_dev_dependency_of_benchmarks_and_features_that_are_off_is_not_built() {
    let library = "pub fn one() -> u8 { 1 }
        #[cfg(feature = \"extra\")] #[test] fn extra() { assert_eq!(one(), heavy::ONE) }
        #[test] fn manifest() { assert!(!shared::STRICT && one() > 0 && std::fs::read_to_string(\"Cargo.toml\").unwrap().contains(\"heavy\")) }";
    let fixture = with_dependencies(library, "");
    let trimmed = fixture.json("mutants --matrix");
    assert!(!fixture.path("../built").exists());
    assert_eq!(
        trimmed,
        fixture.json("mutants --matrix --no-shortcut trimming")
    );
    assert!(fixture.path("../built").exists());
    assert_eq!(
        list(&fixture.json("mutants --features extra")["tests"]).len(),
        2
    );
}

#[test]
fn a_dev_dependency_stays_if_it_turns_on_a_feature_or_a_macro_names_it() {
    for (check, features) in [
        ("shared::STRICT", "\"strict\""),
        ("shared::hidden!() == 1", ""),
    ] {
        let library = format!(
            "pub fn one() -> u8 {{ 1 }} #[test] fn it() {{ assert!({check} && one() == 1) }}"
        );
        assert_eq!(
            with_dependencies(&library, features).json("mutants")["score"],
            1.0
        );
    }
}

#[test]
fn a_program_gets_its_library_path_whenever_it_wants_a_library_from_there() {
    let fixture = Fixture::library("")
        .with("Cargo.toml", format!("{PACKAGE}[lib]\ncrate-type = [\"cdylib\", \"rlib\"]"))
        .with(
            "src/main.rs",
            "unsafe extern \"C\" { fn dlopen(name: *const u8, flags: i32) -> usize; }
             fn main() { if std::env::args().count() > LIMIT { load() } }
             fn load() { assert!(unsafe { dlopen(NAME.as_ptr(), LAZY) } != NULL) }
             const NAME: &str = \"libdemo.so\\0\";
             const LIMIT: usize = usize::BITS as usize / usize::BITS as usize;
             const LAZY: i32 = true as i32;
             const NULL: usize = usize::MIN;",
        )
        .with(
            "tests/starts.rs",
            "#[test] fn plain() { assert!(std::process::Command::new(env!(\"CARGO_BIN_EXE_demo\")).status().unwrap().success()) }",
        );
    let options = "mutants --matrix --tests --no-rebuild --format json -v";
    let output = fixture.run(options);
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(mutant(&report, 2, ">", ">=")["status"], "survived");
    assert!(String::from_utf8_lossy(&output.stderr).contains("needs its library path"));
    let without = fixture.json("mutants --matrix --tests --no-rebuild --no-shortcut loading,reuse");
    assert_eq!(report, without);
}
