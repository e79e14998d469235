//! Tables as GitHub's Markdown.

use crate::table::joined;
use crate::{Table, visible};

/// Each with its title in bold above it.
pub fn tables(tables: &[Table]) -> String {
    super::apart(tables, |table| {
        let row = |cells: &Vec<String>| {
            let cells = Vec::from_iter(cells.iter().map(|it| escaped(it)));
            format!("| {} |\n", cells.join(" | "))
        };
        let mut text = match table.title.is_empty() {
            true => String::new(),
            false => format!("**{}**\n\n", escaped(&table.title)),
        };
        let figures = table.heading.len() - table.labels;
        text += &row(&table.heading);
        text += &format!(
            "|{}{}\n",
            "---|".repeat(table.labels),
            "--:|".repeat(figures)
        );
        text.extend(table.rows.iter().map(row));
        text.extend(
            table
                .notes
                .iter()
                .map(|it| format!("\n{}\n", paragraph(it))),
        );
        text
    })
}

/// A block of code, whose fence the code cannot close.
pub(crate) fn fenced(code: &str) -> String {
    let longest = code.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{}\n{fence}", visible(code))
}

/// At the start of a line, more can open a block.
fn paragraph(text: &str) -> String {
    let mut text = escaped(text);
    let digits = text.len()
        - text
            .trim_start_matches(|it: char| it.is_ascii_digit())
            .len();
    if text[digits..].starts_with(['-', '+', '=', '.', ')', '[']) {
        text.insert(digits, '\\');
    }
    text
}

/// What cannot be markup where it stands is left, so that `ms_raw` and intervals stay readable.
pub(crate) fn escaped(text: &str) -> String {
    let (text, mut result) = (joined(text), String::new());
    for (at, it) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + it.len_utf8()..]);
        let is_markup = match it {
            '\\' | '`' | '*' | '<' | '>' | '&' | '|' | '~' | '$' | '#' | '!' | '@' => true,
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            '(' => before.ends_with(']'),
            ':' => after.starts_with("//"),
            '.' => before.ends_with("www"),
            _ => false,
        };
        result.extend(is_markup.then_some('\\'));
        result.push(it);
    }
    result
}
