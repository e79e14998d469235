//! Finds the text of a string literal in a statement that a program has put together, and swaps it.

/// The most ways in which one statement is matched. Only a template has more than a few.
const MAX_MATCHES: usize = 64;

/// A statement in which some pieces have been swapped for others.
pub struct Substitution {
    pub text: Vec<u8>,
    /// Where the last of the new pieces ends.
    pub end: usize,
}

/// Each way to find the pieces `old` in a text, in their order, and to put `new` in their places.
/// Blanks are not compared, as a macro may indent a string anew.
pub fn substitutions(text: &[u8], old: &[String], new: &[String]) -> Vec<Substitution> {
    let mut found = Vec::new();
    extend(&[], text, old, new, &mut found);
    found
}

/// Goes on with a match, whose result so far is `done`, in the `rest` of the text.
fn extend(done: &[u8], rest: &[u8], old: &[String], new: &[String], found: &mut Vec<Substitution>) {
    let (Some(piece), Some(other)) = (old.first(), new.first()) else {
        let (text, end) = ([done, rest].concat(), done.len());
        return found.push(Substitution { text, end });
    };
    for start in 0..rest.len() {
        let Some(length) = length_of(piece.as_bytes(), &rest[start..]) else {
            continue;
        };
        let done = [done, &rest[..start], other.as_bytes()].concat();
        let before = found.len();
        extend(&done, &rest[start + length..], &old[1..], &new[1..], found);
        // If the other pieces do not follow this place, they follow no later one.
        if found.len() == before || found.len() >= MAX_MATCHES {
            return;
        }
    }
}

/// How many bytes a piece takes at the very start of a text, if it stands there.
fn length_of(piece: &[u8], text: &[u8]) -> Option<usize> {
    let mut length = 0;
    for byte in piece.iter().filter(|byte| !byte.is_ascii_whitespace()) {
        while length > 0 && text.get(length)?.is_ascii_whitespace() {
            length += 1;
        }
        if text.get(length)? != byte {
            return None;
        }
        length += 1;
    }
    Some(length)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A `_` parts the pieces of `old` and of `new`.
    #[track_caller]
    fn check(text: &str, old: &str, new: &str, expected: &[&str]) {
        let [old, new] = [old, new].map(|all| Vec::from_iter(all.split('_').map(String::from)));
        let found = substitutions(text.as_bytes(), &old, &new).into_iter();
        let texts = found.map(|found| String::from_utf8(found.text).unwrap());
        assert_eq!(Vec::from_iter(texts), expected);
    }

    #[test]
    fn a_piece_is_found_whatever_its_blanks_and_its_surroundings() {
        check("x a\n  < b y", "a < b", "a > b", &["x a > b y"]);
        check("a <= b", "a < b", "a > b", &[]);
    }

    #[test]
    fn what_lies_between_the_pieces_stays_and_may_hold_a_piece_too() {
        check("f(1&2&3)", "f(_&_)", "g(_|_)", &["g(1|2&3)", "g(1&2|3)"]);
    }
}
