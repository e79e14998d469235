//! Writes the instrumented text of the sources into the copy, and takes it out again.

use std::ops::Range;
use std::path::Path;

use lab_producer::{Error, files};
use lab_syntax::Rewrite;

use super::pristine::PristineCopies;
use crate::project::Project;
use crate::project::sources::{SourceFile, Sources};

/// The line that is added to a crate root. It links the runtime, makes `::__lab` a valid path in
/// every edition, and draws one warning, which shows that the crate is compiled.
///
/// One root may `include!` another, and then holds both lines. So each root has a module of its own,
/// and the name comes by a glob import, which may be repeated.
pub(crate) fn link(root: &Path) -> String {
    let hash = blake3::hash(root.as_os_str().as_encoded_bytes()).to_hex();
    let module = format!("__lab_link_{}", &hash[..12]);
    format!(
        "\nmod {module} {{ pub extern crate __lab; }} use self::{module}::*; \
         const _: () = ::__lab::COMPILED;\n"
    )
}

/// What has been written into one source file.
pub(super) struct Written {
    /// The slots of shared memory that its instrumentation uses.
    pub slots: Range<u32>,
    /// Whether cargo will see that it has changed.
    pub is_new: bool,
}

/// Writes the source files with their first `units` pieces of code instrumented, counted through
/// all files.
pub(super) fn write(
    project: &Project,
    pristine_copies: &mut PristineCopies,
    rewrites: &mut [impl Rewrite],
    mut units: usize,
) -> Result<Vec<Written>, Error> {
    let (mut written, mut next_slot) = (Vec::new(), 0);
    for (file, rewrite) in project.sources.files.iter().zip(rewrites) {
        if !project.used_while_building.is_empty() {
            // A new file has cargo run the build scripts again, which shows what they call.
            files::remove(&file.path)?;
        }
        let first_slot = next_slot;
        let text = rewrite.render(units, &mut next_slot);
        let text = complete(project, pristine_copies, file, text);
        written.push(Written {
            slots: first_slot..next_slot,
            is_new: !files::read(&file.path).is_ok_and(|old| old == text.as_bytes()),
        });
        files::write(&file.path, text)?;
        units = units.saturating_sub(rewrite.units());
    }
    pristine_copies.write(project)?;
    for root in &project.sources.roots {
        let (text, line) = (files::read(root)?, link(root));
        if !text.ends_with(line.as_bytes()) {
            files::write(root, [&text, line.as_bytes()].concat())?;
        }
    }
    Ok(written)
}

/// The text that a file gets for its `rendered` instrumentation.
pub(super) fn complete(
    project: &Project,
    pristine_copies: &mut PristineCopies,
    file: &SourceFile,
    rendered: String,
) -> String {
    let mut text = pristine_copies.redirect(project, file, rendered);
    if project.sources.roots.contains(&file.path) {
        text += &link(&file.path);
    }
    text
}

/// Does some work while the sources of an instrumented copy hold their unchanged text. A copy that
/// is not instrumented is left as it is, with any mutant's edit in it.
pub(super) fn while_unchanged<T>(
    sources: &Sources,
    work: impl FnOnce() -> Result<T, Error>,
) -> Result<T, Error> {
    let mut texts = Vec::new();
    for file in &sources.files {
        texts.push(files::read(&file.path)?);
    }
    let mut written = sources.files.iter().zip(&texts);
    if !written.any(|(file, text)| text.ends_with(link(&file.path).as_bytes())) {
        return work();
    }
    write_unchanged(sources)?;
    let result = work();
    for (file, text) in sources.files.iter().zip(texts) {
        files::write(&file.path, text)?;
    }
    result
}

/// Takes all instrumentation out of the copy, also from the crate roots that could not be parsed.
pub(super) fn restore_sources(sources: &Sources) -> Result<(), Error> {
    write_unchanged(sources)?;
    for root in &sources.roots {
        if let Some(text) = files::read(root)?.strip_suffix(link(root).as_bytes()) {
            files::write(root, text)?;
        }
    }
    Ok(())
}

/// Gives each parsed file of the copy its unchanged text.
pub(super) fn write_unchanged(sources: &Sources) -> Result<(), Error> {
    for file in &sources.files {
        files::write_anew(&file.path, &file.source.text)?;
    }
    Ok(())
}
