//! Matches the library's public functions with those of the source, and lists the calls.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use crate::calls::{Call, CallBuilder, Declaration, Library, Signature};
use lab_syntax::{Function, Span};

use crate::Place;
use crate::linker::{self, Linker, Product};
use lab_producer::Error;
use lab_rust_producer::Builder;
use lab_rust_producer::SourceFile;

const MAX_EXAMPLE_BYTES: usize = 80;
const NOT_COMPILED: &str = "no call with simple types compiles";

/// The functions of the source, and the calls that lead to them.
pub(crate) struct Catalogue<'a> {
    pub library: Library,
    /// By the number with which each tells that it is entered.
    pub functions: Vec<Entry<'a>>,
    pub calls: Vec<Call>,
    /// For each call, its body in the driver. One that does not compile has none.
    bodies: Vec<Option<String>>,
}

pub(crate) struct Entry<'a> {
    pub file: &'a SourceFile,
    pub function: &'a Function,
    pub is_selected: bool,
    is_excluded: bool,
    /// The calls that name it.
    pub calls: Vec<usize>,
    /// Why a public function has none.
    pub obstacle: Option<String>,
}

impl<'a> Catalogue<'a> {
    /// The copy must still be unchanged.
    pub fn read(project: &'a Builder) -> Result<Self, Error> {
        project.progress.phase("reading the public functions", None);
        let json = project.document(linker::package(project)?)?;
        let unreadable = "lab cannot read what this rustdoc writes; use Rust 1.95";
        let entries = |file: &'a SourceFile| {
            let all = file.functions().zip(file.exclusions());
            all.map(move |((function, _, is_selected), is_excluded)| Entry {
                is_excluded,
                calls: Vec::new(),
                obstacle: None,
                file,
                function,
                is_selected,
            })
        };
        Ok(Self {
            library: Library::parse(&json).ok_or_else(|| Error::Unusable(unreadable.into()))?,
            functions: project.sources.files.iter().flat_map(entries).collect(),
            calls: Vec::new(),
            bodies: Vec::new(),
        })
    }

    /// Finds the calls of the selected functions, and of the callers of those that have none.
    /// Returns their driver.
    pub fn list_calls(&mut self, project: &Builder, linker: &Linker) -> Result<PathBuf, Error> {
        project.progress.phase("building the calls", None);
        let mut offers = Vec::new();
        for declaration in self.library.declarations() {
            let sources = sources_of(&declaration, &self.functions, project);
            if sources.is_empty() || sources.iter().any(|it| !self.functions[*it].is_excluded) {
                offers.push((sources, self.library.signatures(&declaration)));
            }
        }
        let signatures = offers.iter().flat_map(|it| it.1.iter().flatten());
        let mut checks = Vec::from_iter(signatures.map(|it| Some(it.check())));
        linker.settle(("check", Product::Check), &mut checks, &[])?;
        let mut checks = checks.iter();
        for signatures in offers.iter_mut().flat_map(|it| &mut it.1) {
            signatures.retain(|_| checks.next().is_some_and(Option::is_some));
        }
        let viable: Vec<Signature> = offers
            .iter()
            .flat_map(|it| it.1.iter().flatten())
            .cloned()
            .collect();
        let (mut builder, mut calls) = (CallBuilder::new(&self.library, &viable), Vec::new());
        for (sources, signatures) in offers.into_iter().filter(|it| !it.0.is_empty()) {
            let tried = signatures.and_then(|all| {
                let calls = all.iter().map(|it| builder.call(it));
                calls.reduce(Result::or).unwrap_or(Err(NOT_COMPILED.into()))
            });
            match tried {
                Ok(call) => calls.push((sources, call)),
                Err(reason) => (sources.iter())
                    .for_each(|it| self.functions[*it].obstacle = Some(reason.clone())),
            }
        }
        let wanted = self.wanted(&calls.iter().flat_map(|it| &it.0).copied().collect());
        calls.retain(|it| it.0.iter().any(|it| wanted.contains(it)));
        self.bodies = calls.iter().map(|it| Some(it.1.body())).collect();
        let excluded = self.excluded();
        let driver = linker.settle(("guided", Product::Driver), &mut self.bodies, &excluded)?;
        for (number, (sources, call)) in calls.into_iter().enumerate() {
            for source in sources {
                match self.bodies[number] {
                    Some(_) => self.functions[source].calls.push(number),
                    None => self.functions[source].obstacle = Some(NOT_COMPILED.into()),
                }
            }
            self.calls.push(call);
        }
        Ok(driver)
    }

    /// The same calls, on another build of the library.
    pub fn driver(&self, name: &str, linker: &Linker) -> Result<PathBuf, Error> {
        let source = crate::calls::driver(&self.bodies, &self.excluded());
        (linker.compile(name, &source, Product::Driver)?).map_err(|_| {
            Error::Instrumentation("the driver compiles with only one of two builds".into())
        })
    }

    /// The positions of those that compile.
    pub fn viable_calls(&self) -> impl Iterator<Item = usize> {
        (0..self.calls.len()).filter(|it| self.bodies[*it].is_some())
    }

    fn excluded(&self) -> Vec<u32> {
        let numbered = self.functions.iter().zip(0..);
        numbered
            .filter(|it| it.0.is_excluded)
            .map(|it| it.1)
            .collect()
    }

    /// The selected functions and, by name, the callers of each that is not `callable`.
    fn wanted(&self, callable: &HashSet<usize>) -> HashSet<usize> {
        let all = || {
            self.functions
                .iter()
                .enumerate()
                .filter(|it| !it.1.is_excluded)
        };
        let mut callers: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (number, it) in all() {
            for (name, _) in lab_psc_collector::callees(it.function, &it.file.macros) {
                callers.entry(name).or_default().push(number);
            }
        }
        let mut pending = Vec::from_iter(all().filter(|it| it.1.is_selected).map(|it| it.0));
        let mut wanted = HashSet::new();
        while let Some(number) = pending.pop() {
            if wanted.insert(number) && !callable.contains(&number) {
                let name = self.functions[number].function.signature.ident.to_string();
                pending.extend(callers.remove(&name).unwrap_or_default());
            }
        }
        wanted
    }
}

impl Entry<'_> {
    pub fn place(&self, offset: usize) -> Place {
        Place {
            file: self.file.name.clone(),
            line: self.file.source.line(offset),
            column: self.file.source.column(offset),
            function: self.function.name.clone(),
        }
    }

    pub fn is_unsafe(&self) -> bool {
        let start = &self.file.source.text[self.function.span.start..];
        (lab_syntax::words(start).take_while(|it| *it != "fn")).any(|it| it == "unsafe")
    }
}

/// The strings in tests, docs and constants, which show what valid input looks like.
pub(crate) fn examples(project: &Builder) -> Vec<String> {
    let mut found = BTreeSet::new();
    for file in &project.sources.files {
        let mut text = file.source.text.clone().into_bytes();
        let bodies = file.functions().map(|it| it.0.inside.clone());
        bodies.for_each(|it: Span| text[it].fill(b'\n'));
        for line in String::from_utf8_lossy(&text).lines() {
            let is_attribute = line.trim_start().starts_with('#');
            let quoted = line
                .split('"')
                .skip(1)
                .step_by(2)
                .take(line.matches('"').count() / 2);
            let plain = quoted
                .filter(|it| !is_attribute && it.len() <= MAX_EXAMPLE_BYTES && !it.contains('\\'));
            found.extend(plain.map(String::from));
        }
    }
    found.into_iter().collect()
}

/// The function at a declaration's place. Rustdoc places one from a macro at the macro's call, and
/// then it may be any of that name in a macro.
fn sources_of(declaration: &Declaration, functions: &[Entry], project: &Builder) -> Vec<usize> {
    let named = functions.iter().enumerate().filter(|(_, it)| {
        let name = it.function.signature.ident.to_string();
        let is_metavariable = lab_syntax::print(&it.function.signature.ident).starts_with('$');
        !declaration.is_derived
            && (name.trim_start_matches("r#") == declaration.name || is_metavariable)
    });
    let path = project
        .workspace
        .join(declaration.file)
        .canonicalize()
        .unwrap_or_default();
    let is_here = |it: &Entry| {
        let [first, last] =
            [it.function.span.start, it.function.span.end].map(|at| it.file.source.line(at));
        it.file.path == path && (first..=last).contains(&declaration.line)
    };
    match named.clone().find(|it| is_here(it.1)) {
        Some((number, _)) => vec![number],
        None => named
            .filter(|it| it.1.function.is_in_macro)
            .map(|it| it.0)
            .collect(),
    }
}
