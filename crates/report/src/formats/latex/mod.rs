//! Tables, figures and text as LaTeX that fits the columns of IEEEtran and acmart.

mod layout;
mod text;

use std::collections::HashSet;

use lab_model::Provenance;

use self::layout::{Cell, Part};
pub(crate) use self::text::identifier;
use self::text::{escaped, figure, prose};
use crate::{Table, WRITTEN_BY_LAB, names, one_line};

/// The width of the text in LaTeX's own `article`, in points. A wider table shrinks there.
const ARTICLE: f64 = 345.0;
/// LaTeX holds back only so many floats, so a long run of them is broken by a new page this often.
const FLOATS_IN_A_RUN: usize = 12;

/// Renders each table that has a row as floats, one after the other.
pub fn tables(tables: &[Table], provenance: &[Provenance]) -> String {
    let floats = named_floats(tables)
        .into_iter()
        .flat_map(|(_, floats)| floats);
    comments(Some("booktabs"), provenance) + &in_runs(floats)
}

/// Renders each table that has a row as a file of its own, and returns their names and texts.
pub fn files(tables: &[Table], provenance: &[Provenance]) -> Vec<(String, String)> {
    let comments = comments(Some("booktabs"), provenance);
    let file = |(name, floats)| {
        (
            format!("{name}.tex"),
            format!("{comments}{}", in_runs(floats)),
        )
    };
    named_floats(tables).into_iter().map(file).collect()
}

/// Renders a paragraph of running text.
pub fn paragraph(text: &str, provenance: &[Provenance]) -> String {
    let sentences = prose(text)
        .replace("et al. ", "et al.\\ ")
        .replace(". ", ".\n");
    let comments = comments(None, provenance);
    format!("{comments}\\begin{{sloppypar}}\n{sentences}\n\\end{{sloppypar}}\n")
}

/// Renders a float for each figure, which is given as the name of its PDF and its caption.
pub(crate) fn figures<'a>(
    figures: impl Iterator<Item = (&'a str, &'a str)>,
    provenance: &[Provenance],
) -> String {
    let float = |(name, caption)| {
        format!(
            "\\begin{{figure}}[tbp]\n  \\centering\\sloppy\n  \\includegraphics{{{name}}}\n  \
             \\caption{{{}}}\\label{{fig:{name}}}\n\\end{{figure}}\n",
            prose(caption)
        )
    };
    comments(Some("graphicx"), provenance) + &in_runs(figures.map(float))
}

/// Puts a line before the text of a file, which says that lab wrote it, and shows if it is edited.
pub fn sealed(text: &str) -> String {
    let hash = blake3::hash(text.replace('\r', "").as_bytes()).to_hex();
    format!(
        "% {WRITTEN_BY_LAB}, which replaces this file unless it is edited ({}).\n{text}",
        &hash[..8]
    )
}

/// Whether the text of a file is as [`sealed`] made it.
pub fn is_sealed(file: &str) -> bool {
    let file = lab_model::text::without_bom(file).replace('\r', "");
    file.split_once('\n')
        .is_some_and(|(_, text)| sealed(text) == file)
}

/// The lines at the top of a file, which say what it needs and what it was made from.
fn comments(package: Option<&str>, provenance: &[Provenance]) -> String {
    let mut text =
        String::from_iter(package.map(|package| format!("% Needs \\usepackage{{{package}}}\n")));
    for subject in provenance {
        let facts = subject
            .lines()
            .into_iter()
            .map(|(label, fact)| format!("{label}: {fact}"));
        text += &format!("% {}\n", one_line(&Vec::from_iter(facts).join("; ")));
    }
    text
}

fn in_runs(floats: impl IntoIterator<Item = String>) -> String {
    let floats = Vec::from_iter(floats);
    let runs = floats.chunks(FLOATS_IN_A_RUN).map(|run| run.join("\n"));
    Vec::from_iter(runs).join("\\clearpage\n")
}

/// The floats of each table that has a row, with a name that no other table has.
fn named_floats(tables: &[Table]) -> Vec<(String, Vec<String>)> {
    let (mut taken, mut named) = (HashSet::new(), Vec::new());
    for table in tables.iter().filter(|table| !table.rows.is_empty()) {
        let paper = table.paper.as_ref();
        let stem = identifier(paper.map_or("table", |paper| &paper.name));
        let caption = names::in_text(paper.map_or(&table.title, |paper| &paper.caption));
        let notes = paper.map_or(&table.notes, |paper| &paper.notes);
        let mut names = [stem.clone()]
            .into_iter()
            .chain((2..).map(|number| format!("{stem}-{number}")));
        let name = names
            .find(|name| taken.insert(name.clone()))
            .unwrap_or(stem.clone());
        let mut floats = Vec::new();
        for part in layout::parts(table, &caption, notes) {
            let caption = match floats.len() {
                0 => format!("\\caption{{{}}}\\label{{tab:{name}}}", prose(&caption)),
                earlier => format!(
                    "\\caption{{Table~\\ref{{tab:{name}}}, continued}}\\label{{tab:{name}:{}}}",
                    earlier + 1
                ),
            };
            floats.push(float(&part, table.labels, &caption));
        }
        named.push((name, floats));
    }
    named
}

fn float(part: &Part, labels: usize, caption: &str) -> String {
    let (environment, places) = if part.is_wide {
        ("table*", "tp")
    } else {
        ("table", "tbp")
    };
    let mut lines = vec![
        format!("\\sloppy{caption}"),
        format!(
            "\\centering\\footnotesize\\setlength{{\\tabcolsep}}{{{}pt}}",
            part.gap / 2.0
        ),
    ];
    if part.width > ARTICLE {
        lines.push(format!(
            "\\ifdim\\linewidth<{}pt \\scriptsize\\setlength{{\\tabcolsep}}{{1.5pt}}\\fi",
            part.width.ceil()
        ));
    }
    if !part.rows.is_empty() {
        lines.extend(tabular(part, labels));
    }
    if !part.notes.is_empty() {
        let width = if part.is_wide {
            "0.8\\linewidth"
        } else {
            "\\linewidth"
        };
        lines.push(format!(
            "\\par\\smallskip\\parbox{{{width}}}{{\\raggedright"
        ));
        lines.extend(part.notes.iter().map(|note| format!("  {}", prose(note))));
        lines.push("}".into());
    }
    let body = String::from_iter(lines.iter().map(|line| format!("  {line}\n")));
    format!("\\begin{{{environment}}}[{places}]\n{body}\\end{{{environment}}}\n")
}

/// The lines of a table itself. Each line of a cell is a row of LaTeX, so that rows share baselines.
fn tabular(part: &Part, labels: usize) -> Vec<String> {
    let alignment = "l".repeat(labels) + &"r".repeat(part.heading.len() - labels);
    let mut lines = vec![
        format!("\\begin{{tabular}}{{@{{}}{alignment}@{{}}}}"),
        "  \\toprule".into(),
    ];
    lines.extend(row(&part.heading, usize::MAX, true));
    lines.push("  \\midrule".into());
    let has_tall_rows = part.rows.iter().flatten().any(|cell| cell.len() > 1);
    for (index, cells) in part.rows.iter().enumerate() {
        if has_tall_rows && index > 0 {
            lines.push("  \\addlinespace[2pt]".into());
        }
        lines.extend(row(cells, labels, false));
    }
    lines.extend(["  \\bottomrule".into(), "\\end{tabular}".into()]);
    lines
}

/// The lines of a row whose first `labels` cells are names. Short cells stand at its top, or at its
/// bottom if `is_heading`.
fn row(cells: &[Cell], labels: usize, is_heading: bool) -> Vec<String> {
    let height = cells.iter().map(Vec::len).max().unwrap_or(1);
    let line = |number: usize| {
        let mut texts = Vec::new();
        for (index, cell) in cells.iter().enumerate() {
            let skipped = if is_heading { height - cell.len() } else { 0 };
            let text = number
                .checked_sub(skipped)
                .and_then(|number| cell.get(number));
            let text = text.map_or("", String::as_str);
            texts.push(if index < labels {
                escaped(text)
            } else {
                figure(text)
            });
        }
        format!("  {} \\\\", texts.join(" & "))
    };
    (0..height).map(line).collect()
}
