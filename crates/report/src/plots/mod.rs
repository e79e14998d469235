//! Plots for the page, and figures for a paper. Each is laid out once, and written as SVG or PDF.

mod axes;
mod curves;
mod drawing;
mod figures;
mod font;
mod forest;
mod graph;
mod heading;
mod markers;
mod matrix;
mod panels;
mod pdf;
mod plot;
mod scatter;
mod svg;

pub use curves::curves;
pub use figures::{figures, figures_as_latex};
pub use forest::forests;
pub use graph::{MAX_DRAWN_EDGES, graph};
pub use matrix::matrix;
pub use plot::{Figure, Plot};
pub use scatter::scatters;
