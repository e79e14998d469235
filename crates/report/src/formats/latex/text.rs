//! Text as LaTeX, and how wide it is set.

use crate::one_line;

/// A word of running text that is wider than this, in points, may be broken anywhere.
const WIDEST_WORD: f64 = 130.0;

/// Escapes a text, so that it is set as it is.
pub fn escaped(text: &str) -> String {
    let mut result = String::new();
    for character in one_line(text).chars() {
        match character {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => result.extend(['\\', character]),
            // After the end of a row, these would be its options.
            '[' | '*' if result.is_empty() => result.extend(['{', character, '}']),
            // Two in a row would be a dash or a quote.
            '-' | '\'' | ',' if result.ends_with(character) => result.extend(['{', '}', character]),
            '\\' => result += "\\textbackslash{}",
            '~' => result += "\\textasciitilde{}",
            '^' => result += "\\textasciicircum{}",
            '`' => result += "\\textasciigrave{}",
            '<' => result += "\\textless{}",
            '>' => result += "\\textgreater{}",
            '|' => result += "\\textbar{}",
            '"' => result += "\\texttt{\\char34}",
            'τ' => result += "$\\tau$",
            '±' => result += "$\\pm$",
            '…' => result += "\\dots{}",
            '\u{fffd}' => result.push('?'),
            _ => result.push(character),
        }
    }
    result
}

/// Escapes running text, and lets LaTeX break its long words.
pub fn prose(text: &str) -> String {
    let word = |word: &str| {
        if width(word) <= WIDEST_WORD {
            return escaped(word);
        }
        let characters = Vec::from_iter(word.chars());
        let pieces = characters
            .chunks(4)
            .map(|piece| escaped(&String::from_iter(piece)));
        Vec::from_iter(pieces).join("\\allowbreak{}")
    };
    Vec::from_iter(text.split(' ').map(word)).join(" ")
}

/// Escapes a line of figures, and sets its minus signs and its p as mathematics.
pub fn figure(text: &str) -> String {
    let text = escaped(text);
    let mut parts = text.split('-');
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_sign = part.starts_with(|character: char| character.is_ascii_digit())
            && !result.ends_with(char::is_alphanumeric);
        result += if is_sign { "$-$" } else { "-" };
        result += part;
    }
    result
        .replace("p=0", "$p{=}$0")
        .replace("p=1", "$p{=}$1")
        .replace("p\\textless{}0", "$p{<}$0")
}

/// A name for a file and a label, in small letters, digits and hyphens.
pub fn identifier(name: &str) -> String {
    let words = name.split(|character: char| !character.is_ascii_alphanumeric());
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    words.join("-").to_ascii_lowercase()
}

/// An upper bound on the width of a text in points, in Computer Modern at 8 points. Times and
/// Libertine, the fonts of IEEEtran and acmart, are narrower.
pub fn width(text: &str) -> f64 {
    let mut total = 0.0;
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        total += match character {
            '-' if characters.peek().is_some_and(char::is_ascii_digit) => 6.7,
            '.' | ',' | ':' | ';' | '!' | '\'' | '[' | ']' | 'i' | 'l' | '|' => 2.4,
            ' ' | '-' | 'f' | 'j' => 2.9,
            '(' | ')' | 'r' | 's' | 't' => 3.4,
            'c' | 'e' | 'z' | 'I' => 3.8,
            '0'..='9' | 'a' | 'g' | 'o' | '/' => 4.3,
            'm' | 'w' | '%' | '#' | '_' => 7.1,
            'a'..='z' | 'τ' | 'S' | 'J' => 4.8,
            'M' | 'W' => 8.8,
            _ if character.is_ascii() => 6.7,
            _ => 9.0,
        };
    }
    total
}

/// Breaks a text into lines of at most this width, after spaces and signs where it can.
pub fn wrapped(text: &str, most: f64) -> Vec<String> {
    let mut lines = vec![String::new()];
    for word in text.split_inclusive([' ', '-', '_', '/', ':', '+']) {
        let pieces = if width(word.trim_end()) > most {
            Vec::from_iter(word.chars().map(String::from))
        } else {
            vec![word.into()]
        };
        for piece in pieces {
            match lines.last_mut() {
                Some(line)
                    if line.is_empty() || width(format!("{line}{piece}").trim_end()) <= most =>
                {
                    *line += &piece;
                }
                _ => lines.push(piece),
            }
        }
    }
    Vec::from_iter(lines.iter().map(|line| line.trim().to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_get_minus_signs_and_escapes() {
        assert_eq!(figure("-0.5 x-1"), "$-$0.5 x-1");
        assert_eq!(figure("[5%, a_b]"), r"{[}5\%, a\_b]");
        assert_eq!(figure("a--b (p<0.001)"), "a-{}-b ($p{<}$0.001)");
    }

    #[test]
    fn a_name_breaks_after_a_sign_or_else_anywhere() {
        assert_eq!(
            wrapped("src/parse/date.rs", 40.0),
            ["src/parse/", "date.rs"]
        );
        assert_eq!(wrapped("aaaaa", 9.0), ["aa", "aa", "a"]);
    }
}
