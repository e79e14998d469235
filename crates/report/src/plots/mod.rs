//! Plots as SVG. This is the only module that knows plotters.

mod curves;
mod forest;
mod matrix;
mod scatter;
mod sheet;

pub use curves::curves;
pub use forest::forests;
pub use matrix::matrix;
pub use scatter::scatters;

/// A whole figure, with its title and its legend.
pub struct Plot {
    /// Its kind, subject and columns, for the name of a file.
    pub name: String,
    /// What it shows, for those who cannot see it.
    pub description: String,
    /// The root element.
    pub svg: String,
}

impl Plot {
    /// The text of a file.
    pub fn document(&self) -> String {
        format!("{}\n{}", crate::SIGNATURE, self.svg)
    }
}

/// Of letters, digits and a few signs, so that it leads to no other folder.
fn file_name(parts: &[&str]) -> String {
    let is_odd = |it: char| !(it.is_alphanumeric() || "-_.@".contains(it));
    let part = |it: &&str| String::from_iter(it.replace(is_odd, "_").chars().take(20));
    Vec::from_iter(parts.iter().map(part)).join("-")
}
