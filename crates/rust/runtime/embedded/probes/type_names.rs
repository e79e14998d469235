//! Judges by a type's name whether its `Debug` runs nothing but std's code, and allocates nothing.

/// The modules whose types print only themselves and their type arguments, except for [`HIDING`].
#[rustfmt::skip]
const PLAIN: [&str; 16] = [
    "core::", "alloc::", "std::collections::", "std::ffi::", "std::hash::", "std::path::",
    "std::sync::", "std::time::", "std::io::", "std::env::VarError", "std::fs::FileType",
    "std::fs::Metadata", "std::fs::OpenOptions", "std::fs::Permissions", "std::process::Exit",
    "std::process::Output",
];
/// The ends of the paths of types that hold code or values which their own name does not show.
#[rustfmt::skip]
const HIDING: [&str; 7] = [
    "::io::error::Error", "::IntoInnerError", "::fmt::Arguments", "::fmt::builders::FromFn",
    "::PanicInfo", "::PanicMessage", "::error::Request",
];
/// The iterators that print an item which they have taken from an inner one.
#[rustfmt::skip]
const HOLDING_ITEMS: [&str; 7] = [
    "::Peekable", "::Flatten", "::FlatMap", "::Intersperse", "::IntersperseWith", "::ArrayChunks",
    "::MapWindows",
];
/// The words in a type's name that are not paths. A name with any other, such as `dyn`, is refused.
#[rustfmt::skip]
const BUILT_IN: [&str; 24] = [
    "bool", "char", "str", "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64",
    "i128", "isize", "f32", "f64", "mut", "const", "fn", "unsafe", "true", "false", "_",
];
const CLOSURE: &str = "{{closure}}";

/// Whether the type with this `type_name` has a `Debug` that runs only std's code, and is safe to
/// call.
///
/// The name is read from its end, since only the end of a closure's path tells what it is.
pub fn has_plain_debug(type_name: &str) -> bool {
    let (mut holds_items, mut has_unnamed_items) = (false, false);
    let mut rest = type_name;
    while !rest.is_empty() {
        if rest.ends_with(CLOSURE) {
            has_unnamed_items = true;
            rest = before_argument(rest);
            continue;
        }
        let before = rest.trim_end_matches(|c: char| c.is_alphanumeric() || "_:".contains(c));
        let path = &rest[before.len()..];
        if path.is_empty() {
            let mut characters = rest.chars();
            characters.next_back();
            rest = characters.as_str();
            continue;
        }
        if !is_plain(path) {
            return false;
        }
        holds_items |= HOLDING_ITEMS.iter().any(|name| path.ends_with(name));
        // The iterators of `io` yield its errors.
        has_unnamed_items |= path.contains("::io::");
        rest = before;
    }
    !(holds_items && has_unnamed_items)
}

fn is_plain(path: &str) -> bool {
    if PLAIN.iter().any(|module| path.starts_with(module)) {
        return !HIDING.iter().any(|name| path.ends_with(name));
    }
    BUILT_IN.contains(&path) || path.bytes().all(|byte| byte.is_ascii_digit())
}

/// Cuts off the generic argument or tuple element with which this part of a type's name ends.
fn before_argument(text: &str) -> &str {
    let bytes = text.as_bytes();
    let mut depth = 0_usize;
    for (at, byte) in bytes.iter().enumerate().rev() {
        match byte {
            b'>' if at > 0 && bytes[at - 1] == b'-' => {}
            b'>' | b')' | b']' => depth += 1,
            b'<' | b'(' | b'[' | b',' | b'=' if depth == 0 => return &text[..at],
            b'<' | b'(' | b'[' => depth -= 1,
            _ => {}
        }
    }
    ""
}

#[cfg(test)]
mod tests {
    use std::any::type_name_of_val;

    use super::has_plain_debug;

    #[derive(Debug)]
    struct Own<T>(T);

    impl<T> Own<T> {
        fn closure(&self) -> impl Fn(u8) -> u8 + use<T> {
            |n| n
        }
    }

    #[track_caller]
    fn check<T: ?Sized>(value: &T, expected: bool) {
        let name = type_name_of_val(value);
        assert_eq!(has_plain_debug(name), expected, "{name}");
    }

    #[test]
    fn types_made_of_those_of_std_are_plain_whatever_their_closures() {
        check(&[[1_u8; 2]].iter().enumerate().peekable(), true);
        check(&"a b".split(' '), true);
        check(std::path::Path::new("a"), true);
        check(&std::io::ErrorKind::Other, true);
        check(&(0..1).map(Own((1, Own(2))).closure()).zip(0..1), true);
    }

    #[test]
    fn a_type_that_names_or_hides_a_foreign_one_is_not() {
        check(&std::iter::once(Own(1)), false);
        check(&std::iter::once(Own(1)).map(|_| 1), false);
        check(&(0..1).map(|n| n + 1).zip([Own(1)]), false);
        check(&(0..1).map(Own).peekable(), false);
        check(&(0..1).map(|n| [Own(n)]).rev().flatten(), false);
        check(&1 as &dyn std::fmt::Debug, false);
        check(&std::iter::once(std::io::Error::other("a")), false);
        check(&std::io::BufRead::lines(&b"a"[..]).peekable(), false);
        check(&std::iter::once(format_args!("a")), false);
        check(&std::fmt::from_fn(|_| Ok(())), false);
    }
}
