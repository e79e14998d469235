//! The last resort for a type of the standard library: a hash of its `Debug` text.
//!
//! Brackets give the depth. Addresses and clock readings are masked, and the entries of a map or
//! a set count in any order.

use std::fmt::{self, Debug, Write};

use crate::probes::hasher::{Hasher, mix};
use crate::probes::type_names::has_plain_debug;

const MAX_TEXT: usize = 4096;
/// Parts of the names of iterators whose `Debug` text follows the order of a hash table.
const HASH_ITERATORS: [&str; 8] = [
    "Iter",
    "Keys",
    "Values",
    "Drain",
    "Union",
    "Intersection",
    "Difference",
    "Extract",
];
/// The types whose `Debug` text differs from run to run.
const UNREPEATABLE: [&[u8]; 2] = [b"Instant", b"SystemTime"];

/// Hashes a value by its `Debug` text. The value is opaque if its `Debug` might run code from
/// outside std.
#[inline(never)]
pub fn hash(value: &dyn Debug, type_name: &str, hasher: &mut Hasher) {
    let is_hash_iterator = type_name.contains("::hash::")
        && HASH_ITERATORS.iter().any(|name| type_name.contains(name));
    if !hasher.may_format || is_hash_iterator || !has_plain_debug(type_name) {
        return hasher.opaque();
    }
    let mut text = Bounded {
        bytes: [0; MAX_TEXT],
        length: 0,
    };
    // An error only means that the text is cut short.
    let _ = write!(text, "{value:?}");
    let mut reader = Reader {
        rest: &text.bytes[..text.length],
        masked: false,
        shown: false,
    };
    let hash = reader.group(i64::from(hasher.levels_left), false);
    if reader.shown {
        hasher.word(hash);
    }
    if reader.masked || !reader.shown {
        hasher.opaque();
    }
}

/// A buffer for text that lies on the stack, as the allocator may be the subject's.
struct Bounded {
    bytes: [u8; MAX_TEXT],
    length: usize,
}

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let taken = text.len().min(MAX_TEXT - self.length);
        self.bytes[self.length..][..taken].copy_from_slice(&text.as_bytes()[..taken]);
        self.length += taken;
        if taken < text.len() {
            Err(fmt::Error)
        } else {
            Ok(())
        }
    }
}

struct Reader<'a> {
    rest: &'a [u8],
    masked: bool,
    shown: bool,
}

impl<'a> Reader<'a> {
    /// Hashes the comma-separated entries up to a closing bracket.
    fn group(&mut self, levels_left: i64, is_unordered: bool) -> u64 {
        let (mut all, mut entry, mut entries) = (0_u64, 0, 0);
        let mut name: &[u8] = b"";
        loop {
            let token = self.token();
            match token {
                b"" if is_unordered => return 0, // Which entries fitted is chance.
                b"" | b"," | b")" | b"]" | b"}" => {
                    all = if is_unordered {
                        all.wrapping_add(mix(entry, 0))
                    } else {
                        mix(all, entry)
                    };
                    entries += u64::from(entry != 0);
                    entry = 0;
                    if token != b"," {
                        return if levels_left < 0 { entries } else { all };
                    }
                }
                b"(" | b"[" | b"{" => {
                    let is_map = token == b"{" && !name.first().is_some_and(u8::is_ascii_uppercase);
                    let inner = self.group(levels_left - 1, is_map);
                    let is_masked = UNREPEATABLE.contains(&name);
                    self.masked |= is_masked;
                    entry = mix(entry, if is_masked { 0 } else { inner });
                }
                [b'0', b'x', digits @ ..] if digits.len() >= 10 => self.masked = true,
                _ => {
                    // Two dots stand for fields that the impl does not show.
                    self.masked |= token == b"." && self.rest.starts_with(b". }");
                    self.shown = true;
                    entry = token
                        .iter()
                        .fold(entry, |hash, &byte| mix(hash, byte.into()));
                }
            }
            name = token;
        }
    }

    /// Takes the next word, quoted text or other byte. The token is empty at the end of the text.
    fn token(&mut self) -> &'a [u8] {
        let text = self.rest.trim_ascii_start();
        let length = match text {
            [] => 0,
            [quote @ (b'"' | b'\''), inside @ ..] => {
                let mut escaped = false;
                let end = inside.iter().position(|byte| {
                    let ends = byte == quote && !escaped;
                    escaped = *byte == b'\\' && !escaped;
                    ends
                });
                end.map_or(1, |end| end + 2)
            }
            _ => text
                .iter()
                .take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_')
                .count()
                .max(1),
        };
        let token;
        (token, self.rest) = text.split_at(length);
        token
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(one: &str, other: &str, are_alike: bool) {
        let hash = |text: &str| {
            let mut reader = Reader {
                rest: text.as_bytes(),
                masked: false,
                shown: false,
            };
            reader.group(2, false)
        };
        assert_eq!(hash(one) == hash(other), are_alike);
    }

    #[test]
    fn only_the_entries_of_a_map_or_a_set_count_in_any_order() {
        check("{1: 2, 3: 4}", "{3: 4, 1: 2}", true);
        check("[1, 2]", "[2, 1]", false);
        check(r#"{"a, b"}"#, r#"{"b, a"}"#, false);
    }

    #[test]
    fn addresses_clock_readings_and_deep_values_are_masked() {
        check("A(0x7f0000000010)", "A(0x7f0000000020)", true);
        check("Instant { tv_sec: 1 }", "Instant { tv_sec: 2 }", true);
        check("[[[1]]]", "[[[2]]]", true);
        check("[[1]]", "[[2]]", false);
    }
}
