//! A probe runs no code of the subject or of its dependencies. Each `//= N` is a count of states.

use crate::fixture::{Fixture, omitted, package};

/// A dependency whose types count each call of their code in `CALLS`.
const SPY: &str = r#"
use std::{borrow::Borrow, fmt, ops::Deref, sync::atomic::{AtomicU32, Ordering::Relaxed}};
static CALLS: AtomicU32 = AtomicU32::new(0);
pub fn count() { CALLS.fetch_add(1, Relaxed); }
pub fn calls() -> u32 { CALLS.load(Relaxed) }

pub struct Spy(pub u8);
impl fmt::Debug for Spy { fn fmt(&self, _: &mut fmt::Formatter) -> fmt::Result { count(); Ok(()) } }
impl fmt::Display for Spy { fn fmt(&self, _: &mut fmt::Formatter) -> fmt::Result { count(); Ok(()) } }
impl std::error::Error for Spy {}

pub struct Owned(pub Spy);
impl Borrow<Spy> for Owned { fn borrow(&self) -> &Spy { count(); &self.0 } }
impl ToOwned for Spy { type Owned = Owned; fn to_owned(&self) -> Owned { Owned(Spy(self.0)) } }

pub struct Pointer<T> { pub own: u8, pub target: T }
impl<T> Deref for Pointer<T> { type Target = T; fn deref(&self) -> &T { count(); &self.target } }
"#;

/// Checks the states, and that no test needed another run with fewer reads.
#[track_caller]
fn check(source: &str) -> serde_json::Value {
    let report = Fixture::library(source)
        .with(
            "Cargo.toml",
            package("demo", "[dependencies]\nspy.path = \"spy\""),
        )
        .with("spy/Cargo.toml", package("spy", ""))
        .with("spy/src/lib.rs", SPY)
        .check_states("src/lib.rs", "");
    assert_eq!(omitted(&report, "states"), []);
    assert_eq!(omitted(&report, "test"), []);
    report
}

#[test]
fn a_foreign_debug_is_never_called_even_inside_a_type_of_std() {
    check(
        r#"
use {spy::Spy, std::{borrow::Cow, io, iter}};
pub fn hidden<T>(_value: T) {
    () //= 1
}
pub fn error(_value: io::Error) {
    () //= 2
}
pub fn adapter<T>(_value: T) {
    () //= 2
}
#[test] fn test() {
    for n in 0..2 {
        hidden(Spy(n));
        hidden(iter::once(Spy(n)));
        hidden(&Spy(n) as &dyn std::fmt::Debug);
        hidden(format_args!("{}", Spy(n)));
        hidden(Cow::<Spy>::Owned(spy::Owned(Spy(n))));
        hidden(iter::once(io::Error::other(Spy(n))));
        let mut peeked = (n..9).map(|n| Spy(n)).peekable();
        peeked.peek();
        hidden(peeked);
        error(io::Error::new([io::ErrorKind::NotFound, io::ErrorKind::Other][n as usize], Spy(n)));
        adapter((n..9).map(|n| Spy(n)));
    }
    assert_eq!(spy::calls(), 0);
}
"#,
    );
}

#[test]
fn the_allocator_of_the_subject_is_never_called() {
    check(
        r#"
pub fn look(_path: &std::path::Path) {
    () //= 2
}
#[cfg(test)]
mod tests {
    use std::{alloc::{GlobalAlloc, Layout, System}, cell::Cell};
    thread_local!(static CALLS: Cell<u32> = const { Cell::new(0) });
    struct Counting;
    unsafe impl GlobalAlloc for Counting {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 { CALLS.set(CALLS.get() + 1); System.alloc(layout) }
        unsafe fn dealloc(&self, at: *mut u8, layout: Layout) { System.dealloc(at, layout) }
    }
    #[global_allocator] static ALLOCATOR: Counting = Counting;
    #[test] fn test() {
        let before = CALLS.get();
        for name in ["a", "b"] { super::look(name.as_ref()); }
        assert_eq!(CALLS.get(), before);
    }
}
"#,
    );
}

#[test]
fn a_captured_field_is_read_unless_an_overloaded_deref_leads_to_it() {
    let report = check(
        r#"
use {spy::Pointer, std::rc::Rc};
pub struct Inner { value: u8 }
pub struct Outer { pointer: Pointer<Inner> }
pub fn overloaded(outer: &Outer) -> u8 {
    (|| //= 1
        outer.pointer.value)() //= 1
}
pub fn own_field(pointer: &Pointer<Inner>) -> u8 {
    (|| //= 1
        pointer.own)() //= 2
}
pub fn shared(inner: &Rc<Box<Inner>>) -> u8 {
    (|| //= 2
        inner.value)() //= 2
}
#[test] fn test() {
    for value in 0..2 {
        let pointer = Pointer { own: value, target: Inner { value } };
        own_field(&pointer);
        overloaded(&Outer { pointer });
        shared(&Rc::new(Box::new(Inner { value })));
    }
    assert_eq!(spy::calls(), 2);
}
"#,
    );
    let reason = "it is moved, borrowed or out of reach there";
    assert!(omitted(&report, "variable").contains(&("outer.pointer.value", reason)));
}

#[test]
fn a_probe_makes_no_closure_capture_what_an_assignment_ignores() {
    check(
        r#"
pub fn size(pair: (u8, u64)) -> usize {
    let ignore = move || { //= 1
        _ = pair.1; //= 0
    };
    std::mem::size_of_val(&ignore) //= 1
}
#[test] fn test() { assert_eq!(size((1, 2)), 0); }
"#,
    );
}
