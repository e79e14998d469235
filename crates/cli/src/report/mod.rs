//! The results of a study as text.

mod faults;
mod rivals;
mod sweep;
mod table_three;

use lab_analysis::{Bounds, Comparison};

pub use faults::faults;
pub use sweep::sweep;

use crate::terminal::decimal;

/// Table III, and then what goes beyond the paper.
pub fn comparison(it: &Comparison) -> String {
    let parts = [
        table_three::table(it),
        rivals::contrast(it),
        rivals::criteria(it, false),
        rivals::criteria(it, true),
        table_three::repeats(it),
    ];
    sections(parts)
}

/// Those that are not empty, with a blank line between.
pub fn sections(parts: impl IntoIterator<Item = String>) -> String {
    let parts = parts.into_iter().filter(|it| !it.is_empty());
    Vec::from_iter(parts.map(|it| it.trim_end().to_owned())).join("\n\n")
}

/// Such as `0.35 [0.10, 0.56]`.
fn with_interval(value: Option<f64>, bounds: Bounds) -> String {
    format!("{} {}", decimal(value, 2), interval(bounds))
        .trim_end()
        .into()
}

fn interval(bounds: Bounds) -> String {
    let ends = bounds.ci_low.zip(bounds.ci_high);
    ends.map_or(String::new(), |(low, high)| {
        format!("[{low:.2}, {high:.2}]")
    })
}

fn p_value(p: f64) -> String {
    match p < 0.001 {
        true => "p<0.001".into(),
        false => format!("p={p:.3}"),
    }
}

fn scope(within_size: bool) -> &'static str {
    match within_size {
        true => "within size",
        false => "with the sizes pooled",
    }
}

/// A row's name, with the number of subjects behind it if some are missing.
fn of_some(name: &str, subjects: usize, all: usize) -> String {
    match (1..all).contains(&subjects) {
        true => format!("{name} ({subjects} of {all})"),
        false => name.into(),
    }
}

/// What a figure over so many subjects is.
fn over(subjects: usize) -> String {
    match subjects {
        1 => String::new(),
        _ => format!("; means over {subjects} subjects"),
    }
}
