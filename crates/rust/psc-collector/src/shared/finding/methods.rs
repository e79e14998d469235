//! What the methods of the standard library do to their receivers, by their names.

use crate::shared::found::Effect;

/// The methods that change their receiver, and return no borrow of it.
#[rustfmt::skip]
const UPDATING: [&str; 50] = [
    "append", "clone_from", "copy_from_slice", "clone_from_slice", "dedup", "dedup_by",
    "dedup_by_key", "extend", "extend_from_slice", "fill", "flush", "insert", "insert_str", "next",
    "next_back", "next_if", "next_if_eq", "nth", "pop", "pop_back", "pop_first", "pop_front",
    "pop_if", "pop_last", "push", "push_back", "push_front", "push_str", "read_exact", "remove",
    "remove_entry", "resize", "resize_with", "retain", "reverse", "rotate_left", "rotate_right",
    "sort", "sort_by", "sort_by_key", "sort_unstable", "sort_unstable_by", "sort_unstable_by_key",
    "split_off", "swap", "swap_remove", "truncate", "write_all", "write_fmt", "write_str",
];
/// The methods that return a mutable borrow of their receiver, besides those with `mut` in the name.
#[rustfmt::skip]
const LENDING: [&str; 10] = [
    "by_ref", "drain", "entry", "extract_if", "first_entry", "get_or_insert",
    "get_or_insert_default", "get_or_insert_with", "last_entry", "splice",
];
/// The methods that give the guard of a lock as it is, out of a `Result` or an `Option`.
const UNWRAPPING: [&str; 5] = ["unwrap", "expect", "unwrap_or_else", "ok", "map_err"];
/// The methods that call a closure for their caller, at once or for each item.
#[rustfmt::skip]
const ADAPTORS: [&str; 38] = [
    "all", "and_modify", "and_then", "any", "catch_unwind", "filter", "filter_map", "find",
    "find_map", "flat_map", "fold", "for_each", "from_fn", "inspect", "is_none_or", "is_some_and",
    "map", "map_err", "map_or", "map_or_else", "map_while", "max_by_key", "min_by_key",
    "ok_or_else", "or_else", "or_insert_with", "position", "repeat_with", "retain", "scan",
    "skip_while", "sort_by", "sort_by_key", "successors", "take_while", "then", "unwrap_or_else",
    "with",
];

/// What a method with so many arguments does to a receiver that is no cell.
pub(super) fn effect_on_value(method: &str, arguments: usize) -> Effect {
    match (method, arguments) {
        ("clear", 0) => Effect::OVERWRITE,
        // A string's `replace` and an iterator's `take` have one argument more, and change nothing.
        ("take", 0) | ("replace", 1) => Effect::UPDATE,
        _ if UPDATING.contains(&method) => Effect::UPDATE,
        _ if LENDING.contains(&method) || method.split('_').any(|word| word == "mut") => {
            Effect::LEND
        }
        _ => Effect::READ,
    }
}

/// What a method does to a cell, a lock or an atomic, if it is one of theirs. `later` is what the
/// code does with the result.
pub(super) fn effect_on_cell(method: &str, later: Effect) -> Option<Effect> {
    let guard = |reads, writes| Effect {
        reads,
        writes,
        is_complete: false,
        waits: true,
    };
    Some(match method {
        "get" | "load" | "with_borrow" => Effect::READ,
        "set" | "store" => Effect::OVERWRITE,
        "swap" | "update" => Effect::UPDATE,
        // A `RefCell` has these too, and its bytes also hold the count of its borrows.
        "take" | "replace" | "replace_with" => Effect::LEND,
        "get_mut" | "get_or_init" | "with_borrow_mut" => Effect::LEND,
        "borrow" | "try_borrow" | "read" | "try_read" => guard(true, false),
        "borrow_mut" | "try_borrow_mut" | "write" | "try_write" => guard(later.reads, true),
        "lock" | "try_lock" => guard(later.reads, later.writes),
        _ if method.starts_with("fetch_") || method.starts_with("compare_") => Effect::UPDATE,
        _ => return None,
    })
}

pub(super) fn is_unwrapping(method: &str) -> bool {
    UNWRAPPING.contains(&method)
}

pub(super) fn is_adaptor(method: &str) -> bool {
    ADAPTORS.contains(&method)
}
