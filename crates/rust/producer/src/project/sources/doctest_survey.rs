//! What the text of the sources says of doctests. Asking rustdoc takes longer than many a
//! measurement, so it is asked only where there may be one to run.

use std::collections::HashSet;
use std::path::Path;

use cargo_metadata::Target;
use lab_model::{Omission, Omitted};
use lab_syntax::{Documentation, IncludePath, words};

use crate::project::members::Member;
use crate::project::sources::{SourceFile, Sources};

#[derive(Default)]
pub(crate) struct Survey {
    /// The positions of the members whose doctests are in the pool, and that may have one.
    members: Vec<usize>,
    /// The words in the code of those doctests.
    words: HashSet<String>,
    /// The doctests that are not in the pool, by file.
    pub left_out: Vec<Omission>,
}

impl Survey {
    pub fn new(members: &[Member], sources: &Sources) -> Self {
        let mut survey = Self::default();
        for (index, member) in members.iter().enumerate() {
            let mut targets = member.package.targets.iter();
            let library = targets
                .find(|target| target.is_lib() || target.is_rlib() || target.is_proc_macro());
            if let Some(library) = library.filter(|_| member.is_tested) {
                survey.add(index, members, library, sources);
            }
        }
        survey
    }

    /// The positions of the members for which rustdoc must run.
    pub fn members_to_build(&self) -> impl Iterator<Item = usize> {
        self.members.iter().copied()
    }

    /// Whether the code of a doctest in the pool holds this word.
    pub fn mentions(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    /// Whether a doctest in the pool may compile in the text of a source file.
    pub fn may_include_sources(&self) -> bool {
        self.mentions("rs") && (self.mentions("include_str") || self.mentions("include_bytes"))
    }

    fn add(&mut self, index: usize, members: &[Member], library: &Target, sources: &Sources) {
        let member = &members[index];
        let reason = if !library.doctest {
            Some("it is a doctest of a package with `doctest = false`")
        } else if !member.selection.takes_doctests() {
            Some("it is a doctest; add --doctests")
        } else {
            None
        };
        let is_parsed = |path: &Path| sources.files.iter().any(|file| file.path == path);
        let mut may_have_one = !is_parsed(library.src_path.as_ref());
        let files = sources.files.iter().filter(|file| file.member == index);
        for file in files.filter(|file| may_be_in_library(file, member, library)) {
            let read =
                |path: &IncludePath| std::fs::read_to_string(file.resolve(path, members)?).ok();
            let documentation = Documentation::read(&file.source.text, read);
            may_have_one |= documentation.is_partial || !documentation.blocks.is_empty();
            let mut running = documentation.blocks.iter().filter(|block| block.runs);
            match reason {
                Some(reason) => {
                    if let Some(first) = running.next() {
                        let omission = Omission::new(Omitted::Test, "doctests", reason);
                        let count = 1 + running.count() as u32;
                        self.left_out
                            .push(omission.at(&file.name, first.line, count));
                    }
                }
                None => {
                    for block in documentation
                        .blocks
                        .iter()
                        .filter(|block| !block.is_ignored)
                    {
                        self.words.extend(words(&block.code).map(String::from));
                    }
                }
            }
        }
        if reason.is_none() && (may_have_one || sources.has_unparsed_file) {
            self.members.push(index);
        }
    }
}

/// A module under `cfg(doctest)` counts as test code, so it is told by its folder.
fn may_be_in_library(file: &SourceFile, member: &Member, library: &Target) -> bool {
    let mut others = member
        .package
        .targets
        .iter()
        .filter(|target| *target != library);
    let is_other_root = others.any(|target| target.src_path == file.path);
    file.path == library.src_path
        || !is_other_root
            && (!file.is_test_only || file.path.starts_with(library.src_path.with_file_name("")))
}
