//! Measures a Cargo project: its states and its kill matrix.
