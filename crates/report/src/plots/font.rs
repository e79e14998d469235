//! The font by which text is measured, and which each PDF embeds.

use std::sync::LazyLock;

use ttf_parser::{Face, GlyphId};

use crate::one_line;

pub const FILE: &[u8] = notosans::REGULAR_TTF;
pub static FACE: LazyLock<Face> =
    LazyLock::new(|| Face::parse(FILE, 0).expect("the built-in font is valid"));

/// How much wider a text may be in the font that a viewer of SVG picks.
const LEEWAY: f64 = 1.1;

/// The glyph of a character, or the box that stands for one which the font lacks.
pub fn glyph(character: char) -> GlyphId {
    FACE.glyph_index(character).unwrap_or_default()
}

/// The width of a glyph, as a share of the font's size.
pub fn advance(glyph: GlyphId) -> f64 {
    f64::from(FACE.glyph_hor_advance(glyph).unwrap_or(0)) / f64::from(FACE.units_per_em())
}

/// The room that a text needs. A character that the font lacks counts as a square.
pub fn room(text: &str, size: f64) -> f64 {
    let width = |character| FACE.glyph_index(character).map_or(1.0, advance);
    text.chars().map(width).sum::<f64>() * size * LEEWAY
}

/// Breaks a text into at most `most` lines of this width. If it is too long, the last line is its
/// end, as that is what tells most long names apart.
pub fn wrapped(text: &str, size: f64, width: f64, most: usize) -> Vec<String> {
    let text = one_line(text);
    let (mut lines, mut rest) = (Vec::new(), text.trim());
    while !rest.is_empty() {
        let fitting = longest_start(rest, size, width);
        if fitting.len() < rest.len() && lines.len() + 1 == most {
            lines.push(cut_to_fit(rest, size, width, most == 1));
            break;
        }
        let after_sign = fitting.rfind([' ', '-', '_', '/']).map(|at| at + 1);
        let is_whole = fitting.len() == rest.len() || rest[fitting.len()..].starts_with(' ');
        let end = after_sign.filter(|_| !is_whole).unwrap_or(fitting.len());
        lines.push(rest[..end].trim_end().into());
        rest = rest[end..].trim_start();
    }
    lines
}

/// The longest start of a text that fits the width. It has one character at least.
fn longest_start(text: &str, size: f64, width: f64) -> &str {
    let mut used = 0.0;
    for (at, character) in text.char_indices() {
        used += room(character.encode_utf8(&mut [0; 4]), size);
        if used > width && at > 0 {
            return &text[..at];
        }
    }
    text
}

/// The end of a text after `…`, and before that its start if `keeps_start`.
fn cut_to_fit(text: &str, size: f64, width: f64, keeps_start: bool) -> String {
    let start = if keeps_start {
        longest_start(text, size, width / 2.0)
    } else {
        ""
    };
    let left = width - room(start, size) - room("…", size);
    let reversed = String::from_iter(text.chars().rev());
    let end = String::from_iter(longest_start(&reversed, size, left).chars().rev());
    format!("{start}…{end}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_breaks_after_words_and_keeps_its_end() {
        let width = room("one two th", 10.0);
        assert_eq!(
            wrapped("one two three", 10.0, width, 2),
            ["one two", "three"]
        );
        for most in [1, 2] {
            let lines = wrapped(&format!("{}-7", "long".repeat(20)), 10.0, width, most);
            assert!(lines.len() == most && lines[most - 1].ends_with("-7"));
            assert!(lines.iter().all(|line| room(line, 10.0) <= width));
        }
    }
}
