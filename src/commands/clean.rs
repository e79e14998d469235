//! `lab clean`.

use indicatif::HumanBytes;
use serde_json::json;

use crate::failure::Failure;
use crate::format::Format;
use crate::{laboratory, terminal};

pub fn run(format: Format) -> Result<(), Failure> {
    let folder = laboratory::cache();
    let bytes = lab_producer::cache::clean(&folder, &terminal::Bar::new("the cache"))?;
    let cache = folder.display().to_string();
    match format {
        Format::Json => terminal::print_json(&json!({ "cache": cache, "freed_bytes": bytes })),
        _ => terminal::print(&format!("Freed {} in {cache}", HumanBytes(bytes))),
    }
}
