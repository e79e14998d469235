//! `lab clean`.

use indicatif::HumanBytes;
use serde_json::json;

use crate::failure::Failure;
use crate::format::Format;
use crate::{laboratory, terminal};

pub fn run(format: Format) -> Result<(), Failure> {
    let (cache, bytes) = laboratory::with_producer("the cache", &[], |it| {
        Ok((
            it.workshop.cache.display().to_string(),
            lab_workshop::cache::clean(&it.workshop)?,
        ))
    })?;
    match format {
        Format::Json => terminal::print_json(&json!({ "cache": cache, "freed_bytes": bytes })),
        _ => terminal::print(&format!("Freed {} in {cache}", HumanBytes(bytes))),
    }
}
