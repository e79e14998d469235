//! Rust source as functions, observation points and byte edits.
