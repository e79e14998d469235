//! What can be known about a macro call without expanding it.

pub(crate) mod embeds;
pub(crate) mod entry_points;
pub(crate) mod fragments;
pub(crate) mod hidden_items;
pub(crate) mod includes;
pub(crate) mod items;
pub(crate) mod rules;
pub(crate) mod standard;
