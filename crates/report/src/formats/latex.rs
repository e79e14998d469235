//! Tables as LaTeX, for the package booktabs.

use crate::{Table, one_line};

/// So many characters in a row fit the text of a plain article at the larger size.
const WIDEST: usize = 70;

/// Each is a float, with its title as the caption.
pub fn tables(tables: &[Table]) -> String {
    let floats = super::apart(tables, |table| {
        let row = |cells: &Vec<String>| {
            let cell = |(index, it): (usize, &String)| stacked(it, index >= table.labels);
            let cells = Vec::from_iter(cells.iter().enumerate().map(cell));
            format!("    {} \\\\\n", cells.join(" & "))
        };
        let caption = (!table.title.is_empty()).then(|| escaped(&table.title));
        let longest = |column: usize| {
            let cells = table
                .rows
                .iter()
                .chain([&table.heading])
                .map(|it| &it[column]);
            cells
                .flat_map(|it| it.lines())
                .map(|it| it.chars().count())
                .max()
        };
        let width: usize = (0..table.heading.len()).filter_map(longest).sum();
        let size = if width > WIDEST {
            "scriptsize"
        } else {
            "footnotesize"
        };
        let figures = table.heading.len() - table.labels;
        let note = |it: &String| format!("  \\par\\smallskip {}\n", escaped(it));
        format!(
            "\\begin{{table}}[htbp]\n  \\centering\\{size}\\setlength{{\\tabcolsep}}{{3pt}}\n{}  \\begin{{tabular}}{{@{{}}{}{}@{{}}}}\n    \
             \\toprule\n{}    \\midrule\n{}    \\bottomrule\n  \\end{{tabular}}\n{}\\end{{table}}",
            caption.map_or(String::new(), |it| format!("  \\caption{{{it}}}\n")),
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
    let line = |it: &str| match is_figure {
        true => with_minus_signs(&escaped(it)),
        false => escaped(it),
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
        let is_sign = part.starts_with(|it: char| it.is_ascii_digit())
            && !result.ends_with(char::is_alphanumeric);
        result += if is_sign { "$-$" } else { "-" };
        result += part;
    }
    result
}

fn escaped(text: &str) -> String {
    let mut result = String::new();
    for it in one_line(text).chars() {
        match it {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => result.extend(['\\', it]),
            // After the end of a row, these would be its options.
            '[' | '*' if result.is_empty() => result.extend(['{', it, '}']),
            // Two in a row would be a dash or a quote.
            '-' | '\'' | ',' if result.ends_with(it) => result.extend(['{', '}', it]),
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
            _ => result.push(it),
        }
    }
    result
}
