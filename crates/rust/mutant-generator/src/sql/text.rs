//! The value of string literals, with the place in the source of each character.

use lab_syntax::Span;

/// Stands in a value for text that is not known here, such as a `{}` of `format!`. SQLite's dialect
/// takes it for a letter, so it can be a name or a part of one.
pub(super) const HOLE: char = '\u{e000}';

/// The value of one literal, or of all that a `concat!` joins.
#[derive(Default)]
pub(super) struct Text {
    pub value: String,
    /// For each byte of the value, the source of its character.
    origins: Vec<Span>,
    raw_literals: Vec<Span>,
}

impl Text {
    /// Reads the expressions at these spans of a file. Each that is no string literal gives a hole,
    /// and in a template so does each `{…}`.
    pub fn read(file: &str, parts: &[Span], is_template: bool) -> Self {
        let mut text = Self::default();
        for part in parts {
            text.add_part(file, part, is_template);
        }
        text
    }

    /// The source of a part of the value, which must not be empty.
    pub fn origin(&self, part: &Span) -> Span {
        self.origins[part.start].start..self.origins[part.end - 1].end
    }

    /// The source of the part `shown`, with the part `replaced` inside it giving way to `new`. Line
    /// breaks stay, and so does all that lies between two characters, such as the end of a literal.
    pub fn edited_source(&self, file: &str, shown: &Span, replaced: &Span, new: &str) -> String {
        let (mut edited, mut copied_to) = (String::new(), self.origin(shown).start);
        for (offset, _) in self.value[replaced.clone()].char_indices() {
            let origin = &self.origins[replaced.start + offset];
            edited += &file[copied_to..origin.start];
            if offset == 0 {
                edited += &self.escaped(new, origin.start);
            }
            let is_line_break = file[origin.clone()].ends_with('\n');
            copied_to = if is_line_break {
                origin.start
            } else {
                origin.end
            };
        }
        edited + &file[copied_to..self.origin(shown).end]
    }

    fn escaped(&self, new: &str, offset: usize) -> String {
        if self.raw_literals.iter().any(|raw| raw.contains(&offset)) {
            return new.into();
        }
        new.replace('\\', "\\\\").replace('"', "\\\"")
    }

    fn add_part(&mut self, file: &str, part: &Span, is_template: bool) {
        let Some((inside, is_raw)) = inside_quotes(file, part) else {
            return self.push(HOLE, part.clone());
        };
        self.raw_literals.extend(is_raw.then(|| part.clone()));
        let mut offset = inside.start;
        while offset < inside.end {
            let rest = &file[offset..inside.end];
            let (character, length) = match rest.as_bytes() {
                [b'\r', b'\n', ..] => (Some('\n'), 2),
                [b'\\', ..] if !is_raw => unescape(rest),
                [b'{', b'{', ..] if is_template => (Some('{'), 2),
                [b'}', b'}', ..] if is_template => (Some('}'), 2),
                [b'{', ..] if is_template && let Some(end) = rest.find('}') => {
                    (Some(HOLE), end + 1)
                }
                _ => {
                    let first = rest.chars().next();
                    (first, first.map_or(1, char::len_utf8))
                }
            };
            if let Some(character) = character {
                self.push(character, offset..offset + length);
            }
            offset += length;
        }
    }

    fn push(&mut self, character: char, origin: Span) {
        self.value.push(character);
        self.origins.resize(self.value.len(), origin);
    }
}

/// What lies between the quotes of a string literal, and whether that is raw. `None` for other code.
fn inside_quotes(file: &str, part: &Span) -> Option<(Span, bool)> {
    let code = &file[part.clone()];
    let (open, close) = (code.find('"')?, code.rfind('"')?);
    let prefix = code[..open].trim_end_matches('#');
    let is_literal = ["", "r", "b", "br", "c", "cr"].contains(&prefix) && open < close;
    let inside = part.start + open + 1..part.start + close;
    is_literal.then_some((inside, prefix.ends_with('r')))
}

/// The character and the length of the escape that starts `rest`. A line continuation has no character.
fn unescape(rest: &str) -> (Option<char>, usize) {
    let coded = |digits: Option<&str>| {
        let code = u32::from_str_radix(&digits?.replace('_', ""), 16).ok()?;
        char::from_u32(code)
    };
    match rest[1..].chars().next() {
        Some('\n' | '\r') => {
            let after = rest[1..].trim_start_matches([' ', '\t', '\n', '\r']);
            (None, rest.len() - after.len())
        }
        Some('x') if rest.is_char_boundary(4) => (coded(rest.get(2..4)), 4),
        Some('u') if let Some(end) = rest.find('}') => (coded(rest.get(3..end)), end + 1),
        Some('n') => (Some('\n'), 2),
        Some('r') => (Some('\r'), 2),
        Some('t') => (Some('\t'), 2),
        Some('0') => (Some('\0'), 2),
        other => (other, 1 + other.map_or(0, char::len_utf8)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(literal: &str, is_template: bool) -> String {
        let text = Text::read(
            literal,
            std::slice::from_ref(&(0..literal.len())),
            is_template,
        );
        text.value.replace(HOLE, "_")
    }

    #[test]
    fn a_literal_has_the_value_that_the_compiler_gives_it() {
        assert_eq!(value(r#""a\n\"\x41\u{e9}\\""#, false), "a\n\"Aé\\");
        assert_eq!(value("\"a \\\r\n   b\r\nc\"", false), "a b\nc");
        assert_eq!(value(r###"r#"a\n"{}"#"###, false), r#"a\n"{}"#);
    }

    #[test]
    fn each_argument_of_a_template_is_a_hole() {
        assert_eq!(value(r#""{} {a:>3} {{b}} \u{41}""#, true), "_ _ {b} A");
    }
}
