//! Coverage as Cobertura's XML, by version 4 of its document type.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;

use lab_model::{Coverage, Ratio};
use maud::{Markup, html};

use super::by_file::{FileCoverage, by_file, covered};
use crate::words::one_line;

/// A source file, with its path as the report gives it.
type Class<'a> = (String, FileCoverage<'a>);

/// Renders the coverage of lines, branches and functions as Cobertura's XML. A folder is a package,
/// and a file a class. `root` is put before each path, which then starts at the folder `source`.
pub fn cobertura(coverage: &Coverage, source: &Path, root: &Path, now: SystemTime) -> String {
    let mut packages: BTreeMap<String, Vec<Class>> = BTreeMap::new();
    for (path, file) in by_file(coverage) {
        let path = one_line(&root.join(path).to_string_lossy());
        let folder = path.rsplit_once('/').map_or(".", |(folder, _)| folder);
        let classes = packages.entry(folder.replace('/', ".")).or_default();
        classes.push((path, file));
    }
    let (lines, branches) = totals(packages.values().flatten());
    let since_epoch = now.duration_since(SystemTime::UNIX_EPOCH);
    let document = html! {
        coverage line-rate=(rate(lines)) branch-rate=(rate(branches))
            lines-covered=(lines.numerator) lines-valid=(lines.denominator)
            branches-covered=(branches.numerator) branches-valid=(branches.denominator)
            complexity="0" version=(env!("CARGO_PKG_VERSION"))
            timestamp=(since_epoch.unwrap_or_default().as_millis())
        {
            sources { source { (one_line(&source.to_string_lossy())) } }
            packages { @for (name, classes) in &packages { (package(name, classes)) } }
        }
    };
    let elements = document.into_string().replace("<line ", "\n<line ");
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{elements}\n")
}

fn package(name: &str, classes: &[Class]) -> Markup {
    let (lines, branches) = totals(classes.iter());
    html! {
        package name=(name) line-rate=(rate(lines)) branch-rate=(rate(branches)) complexity="0" {
            classes { @for (path, file) in classes { (class(path, file)) } }
        }
    }
}

fn class(path: &str, file: &FileCoverage) -> Markup {
    html! {
        class name=(path) filename=(path) line-rate=(rate(file.line_coverage()))
            branch-rate=(rate(file.branch_coverage())) complexity="0"
        {
            methods {
                @for function in &file.functions {
                    @let is_entered = u8::from(function.tests > 0);
                    // Readers tell methods of one name apart by their signatures.
                    method name=(one_line(function.name)) signature={ "(line " (function.line) ")" }
                        line-rate=(is_entered) branch-rate=(is_entered) complexity="0"
                    {
                        lines { line number=(function.line) hits=(function.tests) branch="false" {} }
                    }
                }
            }
            lines { @for (number, tests) in &file.lines { (line(file, *number, *tests)) } }
        }
    }
}

fn line(file: &FileCoverage, number: u32, tests: usize) -> Markup {
    let taken = file.decisions.get(&number).map(|decisions| {
        let branches = covered(decisions.iter().flatten());
        let (taken, all) = (branches.numerator, branches.denominator);
        format!("{}% ({taken}/{all})", 100 * taken / all.max(1))
    });
    html! {
        line number=(number) hits=(tests) branch=(taken.is_some()) condition-coverage=[taken] {}
    }
}

/// The line coverage and the branch coverage of several files together.
fn totals<'a>(classes: impl Iterator<Item = &'a Class<'a>> + Clone) -> (Ratio, Ratio) {
    let lines = classes.clone().flat_map(|(_, file)| file.lines.values());
    let decisions = classes.flat_map(|(_, file)| file.decisions.values().flatten());
    (covered(lines), covered(decisions.flatten()))
}

/// The format has no undefined rate, and its own tool counts none of none as full.
fn rate(covered: Ratio) -> f64 {
    covered.value().unwrap_or(1.0)
}
