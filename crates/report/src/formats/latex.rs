//! Tables as LaTeX, for the package booktabs.

use crate::table::render_all;
use crate::{Table, one_line};

/// The most characters in a row that fit a plain article's text width in `\footnotesize`.
const WIDEST: usize = 70;

/// Renders each table as a LaTeX float, with its title as the caption.
pub fn tables(tables: &[Table]) -> String {
    let floats = render_all(tables, |table| {
        let row = |cells: &Vec<String>| {
            let cell = |(index, cell): (usize, &String)| stacked(cell, index >= table.labels);
            let cells = Vec::from_iter(cells.iter().enumerate().map(cell));
            format!("    {} \\\\\n", cells.join(" & "))
        };
        let caption = (!table.title.is_empty()).then(|| escaped(&table.title));
        let longest = |column: usize| {
            let rows = table.rows.iter().chain([&table.heading]);
            let lines = rows.flat_map(|row| row[column].lines());
            lines.map(|line| line.chars().count()).max()
        };
        let width: usize = (0..table.heading.len()).filter_map(longest).sum();
        let size = if width > WIDEST {
            "scriptsize"
        } else {
            "footnotesize"
        };
        let figures = table.heading.len() - table.labels;
        let note = |note: &String| format!("  \\par\\smallskip {}\n", escaped(note));
        format!(
            "\\begin{{table}}[htbp]\n  \\centering\\{size}\\setlength{{\\tabcolsep}}{{3pt}}\n{}  \\begin{{tabular}}{{@{{}}{}{}@{{}}}}\n    \
             \\toprule\n{}    \\midrule\n{}    \\bottomrule\n  \\end{{tabular}}\n{}\\end{{table}}",
            caption.map_or(String::new(), |text| format!("  \\caption{{{text}}}\n")),
            "l".repeat(table.labels),
            "r".repeat(figures),
            row(&table.heading),
            String::from_iter(table.rows.iter().map(row)),
            String::from_iter(table.notes.iter().map(note)),
        )
    });
    format!("% Needs \\usepackage{{booktabs}}\n{floats}")
}

fn stacked(cell: &str, is_figure: bool) -> String {
    let line = |line: &str| {
        if is_figure {
            with_minus_signs(&escaped(line))
        } else {
            escaped(line)
        }
    };
    let lines = Vec::from_iter(cell.trim().split('\n').map(line));
    match &lines[..] {
        [only] => only.clone(),
        _ => format!(
            "\\begin{{tabular}}[c]{{@{{}}r@{{}}}}{}\\end{{tabular}}",
            lines.join("\\\\")
        ),
    }
}

fn with_minus_signs(text: &str) -> String {
    let mut parts = text.split('-');
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_sign = part.starts_with(|character: char| character.is_ascii_digit())
            && !result.ends_with(char::is_alphanumeric);
        result += if is_sign { "$-$" } else { "-" };
        result += part;
    }
    result
}

fn escaped(text: &str) -> String {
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
            '\u{fffd}' => result.push('?'),
            _ => result.push(character),
        }
    }
    result
}

#[cfg(test)]
mod tests {
    #[test]
    fn figures_get_minus_signs_and_escapes() {
        let check = |text, expected: &str| assert_eq!(super::stacked(text, true), expected);
        check("-0.5 x-1", "$-$0.5 x-1");
        check("[5%, a_b]", r"{[}5\%, a\_b]");
        check("a--b", "a-{}-b");
    }
}
