//! Code in which marks are hard to place. They must compile, and change nothing.

use crate::fixture::{Fixture, PACKAGE, counts, omitted};

/// Every test must pass, and every function have marks. Returns the outcomes that were taken, and
/// all.
#[track_caller]
fn decisions(edition: &str, source: &str) -> (u64, u64) {
    let fixture = Fixture::library(source).with("Cargo.toml", PACKAGE.replace("2021", edition));
    let report = fixture.json("coverage");
    for kind in ["test", "flow", "states"] {
        assert_eq!(omitted(&report, kind), []);
    }
    counts(&report, "decision")
}

#[test]
fn only_compiled_code_has_decisions() {
    let source = r#"
pub fn f(n: u8) -> u8 {
    #[cfg(any())]
    if n == 7 { return 7; }
    #[cfg(all())]
    let Some(n) = n.checked_sub(1) else { return 0 };
    #[cfg(any())]
    let Some(n) = missing(|| if true { 1 } else { 2 }) else { return 0 };
    match n { #[cfg(any())] 0 => 5, 1 => 1, _ => 2 }
}
#[cfg(any())]
fn absent(a: bool) { if a {} }
pub fn dead(a: bool) { return; if a {} }
#[test] fn all() { f(0); f(1); f(2); dead(true); }
"#;
    assert_eq!(decisions("2021", source), (4, 4));
    let report = Fixture::library(source).json("coverage");
    assert_eq!(
        [counts(&report, "paths"), counts(&report, "function")],
        [(4, 4), (2, 2)]
    );
}

#[test]
fn let_chains_const_functions_and_futures_take_marks() {
    let source = r#"
use std::task::{Context, Poll, Waker};
pub const fn sign(n: i8) -> i8 { if n < 0 && n != -9 { -1 } else { 1 } }
const SIGN: i8 = sign(-1);
pub fn chained(n: Option<u8>) -> u8 { if let Some(n) = n && n > 1 { n } else { 0 } }
pub async fn total(items: Vec<u8>) -> Option<u8> {
    let mut sum = 0_u8;
    for item in items { sum = async { sum.checked_add(item) }.await?; }
    Some(sum)
}
fn poll<T>(future: impl Future<Output = T> + Send) -> Poll<T> {
    std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop()))
}
#[test] fn all() {
    assert_eq!((SIGN, sign(1), chained(Some(2)), chained(None)), (-1, 1, 2, 0));
    assert_eq!(poll(total(vec![1, 2])), Poll::Ready(Some(3)));
}
"#;
    // The compiler's own call of `sign` is no coverage.
    assert_eq!(decisions("2024", source), (1 + 2 + 3, 8));
}

#[test]
fn temporaries_live_and_die_as_without_marks() {
    let source = r#"
use std::cell::RefCell;
pub struct Loud<'a>(&'a RefCell<String>, char);
impl Drop for Loud<'_> { fn drop(&mut self) { self.0.borrow_mut().push(self.1); } }
impl Loud<'_> { fn some(&self) -> Option<u8> { Some(1) } }
pub fn order(log: &RefCell<String>) -> Option<u8> {
    let kept = if log.borrow().is_empty() { &Loud(log, 'z') } else { &Loud(log, 'y') };
    for _ in Loud(log, 'b').some() { Loud(log, 'a'); }
    let _ = Loud(log, 'd').some()? + Loud(log, 'c').some()?;
    if let Some(_) = Loud(log, 'f').some() { Loud(log, 'e'); }
    let _ = Loud(log, 'g').some().is_some() && Loud(log, 'h').some().is_some();
    kept.some()
}
#[test] fn all() { let log = RefCell::default(); order(&log); assert_eq!(*log.borrow(), "abcdefghz"); }
"#;
    assert_eq!(decisions("2021", source), (6, 10));
}

#[test]
fn macros_of_the_crate_and_the_old_try_take_marks() {
    let source = r#"
macro_rules! bail { ($error:expr) => { return Err($error) } }
macro_rules! clamp { ($($name:ident)*) => {$( pub fn $name(n: u8) -> u8 { if n > 9 { 9 } else { n } } )*} }
clamp!(one other);
pub fn parse(text: &str) -> Result<u8, String> {
    let n = try!(text.parse::<u8>().map_err(|it| it.to_string()));
    if n == 0 { bail!(format!("{}", if text.len() > 1 { "zeros" } else { "zero" })); }
    Ok(n)
}
#[test] fn all() { one(10); other(1); assert!(parse("x").is_err() && parse("0").is_err()); }
"#;
    // What the input of `bail!` holds is not measured.
    assert_eq!(decisions("2015", source), (2 + 2 + 1, 6));
}

#[test]
fn formatting_a_state_is_no_coverage() {
    let source = r#"
use std::fmt::{Debug, Formatter, Result};
pub struct Own(bool);
impl Debug for Own {
    fn fmt(&self, out: &mut Formatter) -> Result { if self.0 { out.write_str("y") } else { Ok(()) } }
}
pub fn look(value: &dyn Debug) -> usize { size_of_val(value) }
#[test] fn all() { look(&Own(true)); }
"#;
    assert_eq!(decisions("2021", source), (0, 2));
}

#[test]
fn what_takes_no_mark_keeps_its_lines_and_is_named() {
    let source = r#"
pub fn guarded(n: u8) -> u8 { match n { n if let Some(less) = n.checked_sub(1) => less, _ => 0 } }
macro_rules! ladder { ($($n:literal)*) => {
    pub fn ladder(n: u8) -> u8 { $(if n == $n { $n } else)* { 0 } }
} }
ladder!(1 2);
pub fn digit(n: Option<u8>, k: u8) -> u8 { let m = matches!(n, Some(n) if n > 0 && n < 9); k + m as u8 }
macro_rules! stop { () => { break } }
pub fn hidden(a: bool) -> u8 { loop { stop!() } if a { 1 } else { 2 } }
#[test] fn more() { digit(None, 1); hidden(true); }
#[test] fn all() { assert_eq!((guarded(2), guarded(0), ladder(2)), (1, 0, 2)); }
"#;
    let report = Fixture::library(source).json("coverage");
    let expected = [
        (
            "hidden",
            "a macro may leave the loop here, and what follows is not seen",
        ),
        (
            "ladder!::ladder",
            "a macro repeats an `if` without its `else`",
        ),
        ("guarded", "it is an `if let` guard"),
        ("digit", "it is the guard of `matches!`"),
    ];
    assert_eq!(omitted(&report, "flow"), expected);
    assert_eq!(
        (counts(&report, "decision"), &report["lc"]),
        ((3, 4), &1.0.into())
    );
}
