//! `lab clean`.

use indicatif::HumanBytes;
use serde_json::json;

use crate::failure::Failure;
use crate::format::Format;
use crate::{laboratory, terminal};

pub fn run(format: Format) -> Result<(), Failure> {
    let (cache, bytes) = laboratory::with_workshop("the cache", &[], |it| {
        Ok((it.cache.display().to_string(), it.clean()?))
    })?;
    match format {
        Format::Json => terminal::print_json(&json!({ "cache": cache, "freed_bytes": bytes })),
        _ => terminal::print(&format!("Freed {} in {cache}", HumanBytes(bytes))),
    }
}
