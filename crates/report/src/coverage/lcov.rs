//! Coverage as an LCOV tracefile.

use std::collections::HashMap;
use std::path::Path;

use lab_model::{Coverage, Ratio};

use super::by_file::{FileCoverage, by_file};
use crate::words::one_line;

/// Renders the coverage of functions, branches and lines as LCOV. Each count is a number of tests.
/// `root` is put before each path.
pub fn lcov(coverage: &Coverage, root: &Path) -> String {
    let mut text = String::new();
    for (path, file) in by_file(coverage) {
        text += &format!("TN:\nSF:{}\n", one_line(&root.join(path).to_string_lossy()));
        text += &functions(&file);
        text += &branches(&file);
        for (line, tests) in &file.lines {
            text += &format!("DA:{line},{tests}\n");
        }
        text += &totals("L", file.line_coverage());
        text += "end_of_record\n";
    }
    text
}

fn functions(file: &FileCoverage) -> String {
    let (mut places, mut counts) = (String::new(), String::new());
    let mut namesakes = HashMap::new();
    for function in &file.functions {
        // A name identifies a function within its file, and ends at a comma.
        let mut name = one_line(function.name).replace(',', ";");
        let number = namesakes.entry(name.clone()).or_insert(0);
        *number += 1;
        if *number > 1 {
            name += &format!(" #{number}");
        }
        places += &format!("FN:{},{name}\n", function.line);
        counts += &format!("FNDA:{},{name}\n", function.tests);
    }
    places + &counts + &totals("FN", file.function_coverage())
}

fn branches(file: &FileCoverage) -> String {
    let mut text = String::new();
    for (line, decisions) in &file.decisions {
        for (block, branches) in decisions.iter().enumerate() {
            let is_reached = branches.iter().any(|tests| *tests > 0);
            for (branch, tests) in branches.iter().enumerate() {
                let taken = if is_reached { &tests.to_string() } else { "-" };
                text += &format!("BRDA:{line},{block},{branch},{taken}\n");
            }
        }
    }
    text + &totals("BR", file.branch_coverage())
}

/// The two lines that say how many goals of one kind were found, and how many were hit.
fn totals(kind: &str, covered: Ratio) -> String {
    let (found, hit) = (covered.denominator, covered.numerator);
    format!("{kind}F:{found}\n{kind}H:{hit}\n")
}
