//! What the text of the sources says of doctests. Asking rustdoc takes longer than many a
//! measurement, so it is asked only where there may be one to run.

use std::collections::HashSet;

use cargo_metadata::Target;
use lab_model::{Omission, Omitted};
use lab_syntax::{Documentation, IncludePath, words};

use super::file::{SourceFile, Sources};
use crate::project::members::Member;

/// Which of the selected packages may have doctests, going by the text of their doc comments.
#[derive(Default)]
pub(crate) struct DoctestSurvey {
    /// The indices of the members whose doctests are selected, and that may have one.
    members: Vec<usize>,
    /// The words in the code of the selected doctests.
    words: HashSet<String>,
    /// An entry for reports on each file whose doctests are not selected.
    pub left_out: Vec<Omission>,
}

impl DoctestSurvey {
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

    /// The indices of the members for which rustdoc must run.
    pub fn members_to_build(&self) -> impl Iterator<Item = usize> {
        self.members.iter().copied()
    }

    /// Whether the code of a selected doctest holds this word.
    pub fn mentions(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    /// Whether a selected doctest may read a source file with `include_str!` or `include_bytes!`.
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
        let mut may_have_one = sources.file_at(library.src_path.as_ref()).is_none();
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
                        let omission = omission.at(&file.name, first.line, count);
                        self.left_out.push(omission);
                    }
                }
                None => {
                    for block in &documentation.blocks {
                        if !block.is_ignored {
                            self.words.extend(words(&block.code).map(String::from));
                        }
                    }
                }
            }
        }
        if reason.is_none() && (may_have_one || sources.has_unparsed_file) {
            self.members.push(index);
        }
    }
}

/// Whether a file may be a module of the library. One under `cfg(doctest)` counts as test code, so
/// it is recognised by its folder.
fn may_be_in_library(file: &SourceFile, member: &Member, library: &Target) -> bool {
    let mut targets = member.package.targets.iter();
    let is_other_root = targets.any(|target| target != library && target.src_path == file.path);
    file.path == library.src_path
        || !is_other_root
            && (!file.is_test_only || file.path.starts_with(library.src_path.with_file_name("")))
}
