//! Coverage as text, and in the formats of other tools.

mod by_file;
mod cobertura;
mod graph;
mod lcov;
mod missing;
mod text;
mod unmet;

pub use cobertura::cobertura;
pub use graph::{GraphJson, dot, graph_json, graph_summary, graph_text, paths_table};
pub use lcov::lcov;
pub use missing::MissingLines;
pub use text::{listing, summary, table};
pub use unmet::{UnmetGoalJson, unmet_json, unmet_table, unmet_text};
