//! A finished plot or figure, and the name of its file.

use super::drawing::Drawing;
use super::{pdf, svg};

/// A plot of the page, with its title and its legend.
pub struct Plot {
    /// The name of the plot's file without `.svg`, made of its kind, subject and columns.
    pub name: String,
    /// A sentence on what the plot shows, for screen readers.
    pub description: String,
    /// The plot as an `svg` element.
    pub svg: String,
}

/// A figure for a paper. It has the width of a column, and no title.
pub struct Figure {
    /// The name of the figure's files without their extension.
    pub name: String,
    /// What a caption should say of the figure.
    pub caption: String,
    pub(super) drawing: Drawing,
}

impl Plot {
    /// The text of an SVG file of the plot. `source` says what it was made from.
    pub fn document(&self, source: &str) -> String {
        svg::document(&self.svg, source)
    }
}

impl Figure {
    /// The text of an SVG file of the figure. `source` says what it was made from.
    pub fn svg(&self, source: &str) -> String {
        svg::document(&svg::render(&self.drawing), source)
    }

    /// The bytes of a PDF file of the figure. `source` says what it was made from.
    pub fn pdf(&self, source: &str) -> Vec<u8> {
        pdf::render(&self.drawing, source)
    }
}

/// Joins parts to a file name of letters, digits and a few signs, which leads to no other folder.
pub(super) fn file_name(parts: &[&str]) -> String {
    let is_odd = |character: char| !(character.is_alphanumeric() || "-_.@".contains(character));
    let part = |part: &&str| String::from_iter(part.replace(is_odd, "_").chars().take(20));
    Vec::from_iter(parts.iter().map(part)).join("-")
}

/// Splits the rows or panels of a figure into parts of about equal length, with at most `most` each.
pub(super) fn parts<T>(items: &[T], most: usize) -> std::slice::Chunks<'_, T> {
    let count = items.len().div_ceil(most).max(1);
    items.chunks(items.len().div_ceil(count).max(1))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_file_name_leads_to_no_other_folder() {
        let check = |text, expected: &str| assert_eq!(super::file_name(&["gaps", text]), expected);
        check("../a b", "gaps-.._a_b");
    }
}
