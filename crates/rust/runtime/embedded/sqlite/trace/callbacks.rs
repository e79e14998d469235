//! Keeps the queries of the tracer from the subject's callbacks and functions.

use std::collections::BTreeSet;
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::Mutex;

use super::log::{is_on, lock};
use super::query;
use crate::sqlite::library::{Callback, Context, Db, is_nested, real, string, within};

/// The names, in lower case, of the SQL functions that the subject has defined on any connection.
static FUNCTIONS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// The address of each [`Relayed`] that stands in for a pointer of the subject.
static RELAYS: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

/// A callback of the subject, and the pointer that it expects.
type Relayed = (Callback, Context);

/// Whether the subject has defined any of these functions.
pub fn defines_any(functions: &BTreeSet<String>) -> bool {
    !lock(&FUNCTIONS).is_disjoint(functions)
}

/// What to register in the place of a subject's callback. The few bytes are never freed.
fn relayed(relay: Callback, callback: Callback, context: Context) -> Relayed {
    if callback.is_null() || !is_on() {
        return (callback, context);
    }
    let own = Box::into_raw(Box::new((callback, context)));
    lock(&RELAYS).insert(own as usize);
    (relay, own.cast())
}

/// The pointer that the subject had registered, from the one that SQLite returns as the previous.
unsafe fn unwrapped(previous: Context) -> Context {
    if lock(&RELAYS).contains(&(previous as usize)) {
        return (*previous.cast::<Relayed>()).1;
    }
    previous
}

/// Defines functions that pass a call on to the subject, except during a query of ours. They then
/// return 0, if anything.
macro_rules! relays {
    ($(fn $name:ident($($before:ident: $first:ty)?; $($parameter:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        unsafe extern "C" fn $name($($before: $first,)? context: Context $(, $parameter: $type)*) $(-> $result)? {
            if query::is_running() {
                return Default::default();
            }
            let (callback, context) = *context.cast::<Relayed>();
            let callback = std::mem::transmute::<Callback, unsafe extern "C" fn($($first,)? Context $(, $type)*) $(-> $result)?>(callback);
            callback($($before,)? context $(, $parameter)*)
        }
    )*};
}

relays! {
    fn authorize(; action: c_int, first: *const c_char, second: *const c_char, database: *const c_char, trigger: *const c_char) -> c_int;
    fn on_busy(; attempts: c_int) -> c_int;
    fn on_progress(;) -> c_int;
    fn on_event(kind: c_uint; subject: *mut c_void, detail: *mut c_void) -> c_int;
    fn on_statement(; sql: *const c_char);
    fn on_timing(; sql: *const c_char, nanoseconds: u64);
}

wrap! { "--wrap=sqlite3_set_authorizer",
    fn set_authorizer(db: Db, callback: Callback, context: Context) -> c_int {
        let (callback, context) = relayed(authorize as Callback, callback, context);
        real::set_authorizer(db, callback, context)
    }
}

wrap! { "--wrap=sqlite3_busy_handler",
    fn busy_handler(db: Db, callback: Callback, context: Context) -> c_int {
        // A bundled SQLite sets its own handler this way for a timeout, which our queries need.
        if is_nested() {
            return real::busy_handler(db, callback, context);
        }
        let (callback, context) = relayed(on_busy as Callback, callback, context);
        real::busy_handler(db, callback, context)
    }
}

wrap! { "--wrap=sqlite3_busy_timeout", fn busy_timeout(db: Db, milliseconds: c_int) -> c_int {
    within(|| real::busy_timeout(db, milliseconds))
}}

wrap! { "--wrap=sqlite3_progress_handler",
    fn progress_handler(db: Db, period: c_int, callback: Callback, context: Context) {
        let (callback, context) = relayed(on_progress as Callback, callback, context);
        real::progress_handler(db, period, callback, context)
    }
}

wrap! { "--wrap=sqlite3_trace_v2",
    fn trace_v2(db: Db, kinds: c_uint, callback: Callback, context: Context) -> c_int {
        let (callback, context) = relayed(on_event as Callback, callback, context);
        real::trace_v2(db, kinds, callback, context)
    }
}

wrap! { "--wrap=sqlite3_trace", fn trace(db: Db, callback: Callback, context: Context) -> Context {
    let (callback, context) = relayed(on_statement as Callback, callback, context);
    unwrapped(real::trace(db, callback, context))
}}

wrap! { "--wrap=sqlite3_profile", fn profile(db: Db, callback: Callback, context: Context) -> Context {
    let (callback, context) = relayed(on_timing as Callback, callback, context);
    unwrapped(real::profile(db, callback, context))
}}

/// Wraps functions that define an SQL function, to learn its name.
macro_rules! wrap_definers {
    ($($option:literal $name:ident($($callback:ident),*);)*) => {$(
        wrap! { $option,
            fn $name(db: Db, name: *const c_char, count: c_int, flags: c_int, context: Context $(, $callback: Callback)*) -> c_int {
                // The extensions that come with a bundled SQLite define theirs inside `sqlite3_open`.
                if is_on() && !is_nested() {
                    lock(&FUNCTIONS).insert(string(name).to_ascii_lowercase());
                }
                real::$name(db, name, count, flags, context $(, $callback)*)
            }
        }
    )*};
}

wrap_definers! {
    "--wrap=sqlite3_create_function" create_function(call, step, end);
    "--wrap=sqlite3_create_function_v2" create_function_v2(call, step, end, free);
    "--wrap=sqlite3_create_window_function" create_window_function(step, end, value, inverse, free);
}
