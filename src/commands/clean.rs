//! `lab clean`.

use indicatif::HumanBytes;
use lab_experiment::Failure;

use crate::host::HOST;
use crate::log;
use crate::print::{Bar, Format, terminal};

#[derive(serde::Serialize)]
struct CleanJson {
    cache: String,
    freed_bytes: u64,
}

pub fn run(format: Format) -> Result<(), Failure> {
    format.check(Format::BASIC)?;
    let builds = lab_producer::cache::clean(&HOST.cache, &Bar::new("the cache"))?;
    let freed_bytes = builds + log::clean(&HOST.cache);
    let cache = HOST.cache.display().to_string();
    match format {
        Format::Json => terminal::print_json(&CleanJson { cache, freed_bytes }),
        _ => terminal::print(&format!(
            "Freed {} in {cache}\nStored results are kept. The next run of each subject builds it again.",
            HumanBytes(freed_bytes)
        )),
    }
}
