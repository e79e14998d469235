//! Tables as GitHub's Markdown.

use lab_model::Provenance;

use crate::table::{joined, render_all};
use crate::{Table, visible};

/// The most rows that a table may have without being folded.
const UNFOLDED_ROWS: usize = 25;

/// Renders each table as Markdown, with its title in bold above it. A long one is folded.
pub fn tables(tables: &[Table]) -> String {
    render_all(tables, |table| {
        let row = |cells: &Vec<String>| {
            let cells = Vec::from_iter(cells.iter().map(|cell| escaped(cell)));
            format!("| {} |\n", cells.join(" | "))
        };
        let mut text = if table.title.is_empty() {
            String::new()
        } else {
            format!("**{}**\n\n", escaped(&table.title))
        };
        let figures = table.heading.len() - table.labels;
        let mut grid = row(&table.heading);
        grid += &format!(
            "|{}{}\n",
            "---|".repeat(table.labels),
            "--:|".repeat(figures)
        );
        grid.extend(table.rows.iter().map(row));
        if table.rows.len() > UNFOLDED_ROWS {
            grid = folded(&format!("{} rows", table.rows.len()), &grid) + "\n";
        }
        text += &grid;
        for note in &table.notes {
            text += &format!("\n{}\n", paragraph(note));
        }
        text
    })
}

/// Hides Markdown until its title is clicked. The title is taken for HTML, so it must be our own.
pub(crate) fn folded(title: &str, content: &str) -> String {
    let content = content.trim_end();
    format!("<details>\n<summary>{title}</summary>\n\n{content}\n\n</details>")
}

/// Renders a paragraph on what the results were made from.
pub fn source(provenance: &[Provenance]) -> String {
    paragraph(&Provenance::summary(provenance, usize::MAX))
}

/// Wraps code in a fenced block, with a fence so long that the code cannot close it.
pub(crate) fn fenced(code: &str) -> String {
    let backtick_runs = code.split(|character| character != '`');
    let longest = backtick_runs.map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{}\n{fence}", visible(code))
}

/// Escapes text that starts a line, where `-` or `1.` would also open a list.
pub fn paragraph(text: &str) -> String {
    let mut text = escaped(text);
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    if text[digits..].starts_with(['-', '+', '=', '.', ')', '[']) {
        text.insert(digits, '\\');
    }
    text
}

/// Escapes only what would be Markdown where it stands, so that `ms_raw` stays readable.
pub(crate) fn escaped(text: &str) -> String {
    let (text, mut result) = (joined(text), String::new());
    for (at, character) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
        let is_markup = match character {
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
        if is_markup {
            result.push('\\');
        }
        result.push(character);
    }
    result
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_would_be_markup_is_escaped() {
        let check = |text, expected: &str| assert_eq!(super::paragraph(text), expected);
        check("ms_raw [0.1, 0.2]", "ms_raw [0.1, 0.2]");
        check("_a_ [b](c)", r"\_a\_ [b]\(c)");
        check("12. a|b", r"12\. a\|b");
    }
}
