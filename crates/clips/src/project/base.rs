//! A rule base with its tests, and the choice of the rules that are measured.

use std::collections::HashMap;
use std::path::Path;

use lab_model::text::abridged;
use lab_model::{Omission, Omitted};
use lab_producer::{Context, Error, FileFilter, Selection, Subject, globs};

use super::folder::{Folder, Role, is_hidden, stem};
use super::program;
use super::suite::{self, Test};
use crate::syntax::actions::{self, is_procedure};
use crate::syntax::form::Form;
use crate::syntax::rule::{Rule, rules_of};
use crate::syntax::source::Source;

const NO_RULE: &str = "only rules have lines and mutants, and functions and handlers have none";
const REDEFINED: &str = "a later rule of the same name replaces it";
const MAX_NAMED: usize = 3;

/// The program of a subject, and its selected tests.
pub struct RuleBase {
    pub folder: Folder,
    /// The files of the program, in the order in which they are loaded.
    pub program: Vec<Source>,
    pub tests: Vec<Test>,
    /// The other files of the folder that the program or a test loads or runs by name.
    pub helpers: Vec<Source>,
}

/// The rules of a rule base, by whether they are measured.
pub struct Rules<'a> {
    /// The selected rules of the program, in the order in which they are loaded.
    pub measured: Vec<Rule<'a>>,
    /// The program's other rules, and those of the tests. They count as input to the measured ones.
    pub others: Vec<Rule<'a>>,
    /// The selected code that is not measured.
    pub omissions: Vec<Omission>,
}

impl RuleBase {
    /// Reads the program and the tests of a subject.
    pub fn read(context: &Context, subject: &Subject) -> Result<Self, Error> {
        let (folder, selection) = (Folder::of(context, subject)?, &subject.selection);
        let is_test = |name: &str| suite::is_test_file(&folder, name);
        let program = program::read(&folder, &selection.packages, is_test)?;
        for source in &program {
            source.check_commands()?;
        }
        // A fault in the program is told even if there is no test yet.
        rules_of(&program)?;
        let is_loaded = |name: &str| program.iter().any(|source| source.name == name);
        let tests = suite::read(&folder, selection, |name| is_test(name) && !is_loaded(name))?;
        let mut unused = Vec::from_iter(folder.files.keys().cloned());
        unused.retain(|name| {
            Role::of(name) == Some(Role::Constructs)
                && !(is_test(name) || is_loaded(name) || is_hidden(name))
        });
        if selection.packages.is_empty() && !unused.is_empty() {
            context.progress.remark(&format!(
                "these are neither tests nor part of the program, whose files -p can name: {}",
                abridged(unused, MAX_NAMED).join(", ")
            ));
        }
        let mut base = Self {
            folder,
            program,
            tests,
            helpers: Vec::new(),
        };
        while let Some(name) = base.next_helper() {
            let helper = base.folder.source(&name)?;
            helper.check_commands()?;
            base.helpers.push(helper);
        }
        Ok(base)
    }

    /// The name of a file of the folder that is loaded, and is not yet known.
    fn next_helper(&self) -> Option<String> {
        let forms = self.all_sources().flat_map(|source| &source.forms);
        let mut calls = forms.flat_map(actions::of_top_level);
        calls.find_map(|call| {
            let path = call
                .loaded_path()
                .filter(|_| self.loaded_by(call).is_none())?;
            let name = path.strip_prefix(".").unwrap_or(&path).to_str()?;
            self.folder.files.contains_key(name).then(|| name.into())
        })
    }

    /// The files of the program, the constructs and commands of all tests, and their helpers.
    pub fn all_sources(&self) -> impl Iterator<Item = &Source> {
        let scripts = self.tests.iter().flat_map(|test| &test.scripts);
        self.program.iter().chain(scripts).chain(&self.helpers)
    }

    /// The file of the program, or the helper, that a call loads or runs.
    pub fn loaded_by(&self, call: &Form) -> Option<&Source> {
        let path = call.loaded_path()?;
        let path = path.strip_prefix(".").unwrap_or(&path);
        let mut sources = self.program.iter().chain(&self.helpers);
        let exact = sources.find(|source| Path::new(&source.name) == path);
        let is_in_folder = path
            .to_str()
            .is_some_and(|name| self.folder.files.contains_key(name));
        let is_namesake =
            |source: &&Source| Path::new(&source.name).file_name() == path.file_name();
        exact.or(self
            .program
            .iter()
            .find(is_namesake)
            .filter(|_| !is_in_folder))
    }

    pub fn is_of_program(&self, source: &Source) -> bool {
        self.program.iter().any(|own| own.name == source.name)
    }

    /// The files of the program that no other of them loads.
    pub fn roots(&self) -> impl Iterator<Item = &Source> {
        let commands = self.program.iter().flat_map(Source::commands);
        let loaded = commands.filter_map(|command| self.loaded_by(command));
        let loaded = Vec::from_iter(loaded.map(|source| &source.name));
        let sources = self.program.iter();
        sources.filter(move |source| !loaded.contains(&&source.name))
    }

    /// Sorts the rules by the selection. Fails if none is left, or if the files hold several programs.
    pub fn rules(&self, selection: &Selection) -> Result<Rules<'_>, Error> {
        let files = Vec::from_iter(self.program.iter().map(|source| source.name.clone()));
        globs::check(&selection.files, &files, "file of the program")?;
        let filter = FileFilter::new(selection, &self.folder.root, Path::new(""))?;
        let takes = |file: &str, name: &str| filter.takes(file) && selection.takes_function(name);
        let (mut measured, mut others, mut omissions) = (Vec::new(), Vec::new(), Vec::new());
        let mut omit = |source: &Source, form: &Form, name: &str, reason: &str| {
            if takes(&source.name, name) {
                let omission = Omission::new(Omitted::Code, name, reason);
                omissions.push(omission.at(&source.name, form.line, source.height(form)));
            }
        };
        let mut defined_later = HashMap::new();
        for rule in rules_of(&self.program)?.into_iter().rev() {
            let file = &rule.source.name;
            match defined_later.insert(rule.name.clone(), file) {
                Some(other) if other != file && selection.packages.is_empty() => {
                    return Err(several_programs(&rule, other, &files));
                }
                Some(_) => omit(rule.source, rule.form, &rule.name, REDEFINED),
                None if takes(file, &rule.name) => measured.push(rule),
                None => others.push(rule),
            }
        }
        measured.reverse();
        for source in &self.program {
            for form in source.forms.iter().filter(|form| is_procedure(form)) {
                omit(source, form, form.defined_name(), NO_RULE);
            }
        }
        for test in &self.tests {
            others.extend(rules_of(&test.scripts)?);
        }
        others.extend(rules_of(&self.helpers)?);
        if measured.is_empty() {
            return Err(Error::Unusable(
                "it has no rule among those selected; name the files of its rules with -p, and \
                 check --file and --function"
                    .into(),
            ));
        }
        Ok(Rules {
            measured,
            others,
            omissions,
        })
    }
}

fn several_programs(rule: &Rule, other: &str, files: &[String]) -> Error {
    let stems = Vec::from_iter(files.iter().map(|file| stem(file)));
    Error::Input(format!(
        "{} and {other} both define the rule `{}`, so they are not of one program. Name the files \
         of one, in the order in which they load, each with -p; there are {}",
        rule.source.name,
        rule.name,
        stems.join(", ")
    ))
}

#[cfg(test)]
impl RuleBase {
    /// A rule base of one file, with one test of these commands.
    pub fn of(program: &str, commands: &str) -> Self {
        Self {
            folder: Folder {
                root: "/".into(),
                files: Default::default(),
                test_places: Vec::new(),
            },
            program: vec![Source::of("a.clp", program)],
            helpers: Vec::new(),
            tests: vec![Test {
                scripts: vec![Source::of("t.bat", commands)],
                ..Test::default()
            }],
        }
    }
}
