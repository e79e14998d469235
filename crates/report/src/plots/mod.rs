//! Plots as SVG. This is the only module that knows plotters.

mod canvas;
mod curves;
mod forest;
mod matrix;
mod plot;
mod scatter;

pub use curves::curves;
pub use forest::forests;
pub use matrix::matrix;
pub use plot::Plot;
pub use scatter::scatters;
