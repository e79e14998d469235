//! Matches the library's public functions with those of the source, and lists the calls.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use lab_producer::Error;
use lab_psc_collector::callees;
use lab_rust_producer::{Builder, SourceFile};
use lab_syntax::Function;
use tracing::debug;

use crate::calls::builder::CallBuilder;
use crate::calls::call::{Call, driver};
use crate::compile::linker::{self, Linker, Product};
use crate::results::Place;
use crate::rustdoc::declaration::Declaration;
use crate::rustdoc::library::Library;

const NOT_COMPILED: &str = "no call with simple types compiles";

/// All functions in the subject's source, and the calls of its public API that lead to them.
pub struct FunctionIndex<'a> {
    pub library: Library,
    /// The functions, at the numbers by which the instrumented code tells that each is entered.
    pub functions: Vec<IndexedFunction<'a>>,
    pub calls: Vec<Call>,
    /// For each call, the generated code that makes it, or `None` if that does not compile.
    bodies: Vec<Option<String>>,
}

pub struct IndexedFunction<'a> {
    pub file: &'a SourceFile,
    pub function: &'a Function,
    pub is_selected: bool,
    is_excluded: bool,
    pub calls: Vec<usize>,
    /// Why no call of the function can be generated, though it is public.
    pub uncallable_reason: Option<String>,
}

impl<'a> FunctionIndex<'a> {
    /// Lists the source's functions and reads rustdoc's JSON. The source must still be unchanged.
    pub fn read(builder: &'a Builder) -> Result<Self, Error> {
        builder.progress.phase("reading the public functions", None);
        let json = builder.document(linker::package(builder)?)?;
        let mut functions = Vec::new();
        for file in &builder.sources.files {
            for ((function, _, is_selected), is_excluded) in file.functions().zip(file.exclusions())
            {
                functions.push(IndexedFunction {
                    file,
                    function,
                    is_selected,
                    is_excluded,
                    calls: Vec::new(),
                    uncallable_reason: None,
                });
            }
        }
        Ok(Self {
            library: Library::parse(&json).map_err(Error::Unusable)?,
            functions,
            calls: Vec::new(),
            bodies: Vec::new(),
        })
    }

    /// Generates calls of the selected functions, and of the callers of those that cannot be
    /// called. Returns the path of the compiled program that makes these calls.
    pub fn list_calls(&mut self, builder: &Builder, linker: &Linker) -> Result<PathBuf, Error> {
        builder.progress.phase("building the calls", None);
        // Each public function, as the indices of its possible sources and its signatures.
        let mut public = Vec::new();
        for declaration in self.library.declarations() {
            let sources = sources_of(&declaration, &self.functions, builder);
            if sources.is_empty() || sources.iter().any(|at| !self.functions[*at].is_excluded) {
                public.push((sources, self.library.signatures(&declaration)));
            }
        }
        let signatures = public.iter().flat_map(|(_, all)| all.iter().flatten());
        let mut checks = Vec::from_iter(signatures.map(|signature| Some(signature.check())));
        linker.compile_and_withdraw("check", Product::Check, &mut checks, &[])?;
        let (mut checks, mut viable) = (checks.iter(), Vec::new());
        for signatures in public.iter_mut().flat_map(|(_, all)| all) {
            signatures.retain(|_| checks.next().is_some_and(Option::is_some));
            viable.extend_from_slice(signatures);
        }
        public.retain(|(sources, _)| !sources.is_empty());
        let (mut call_builder, mut calls) = (CallBuilder::new(&self.library, &viable), Vec::new());
        for (sources, signatures) in public {
            let tried = signatures.and_then(|all| {
                let calls = all.iter().map(|signature| call_builder.call(signature));
                calls.reduce(Result::or).unwrap_or(Err(NOT_COMPILED.into()))
            });
            match tried {
                Ok(call) => calls.push((sources, call)),
                Err(reason) => {
                    for source in sources {
                        self.functions[source].set_uncallable(&reason);
                    }
                }
            }
        }
        let callable = calls.iter().flat_map(|(sources, _)| sources);
        let wanted = self.wanted(&callable.copied().collect());
        calls.retain(|(sources, _)| sources.iter().any(|source| wanted.contains(source)));
        self.bodies = calls.iter().map(|(_, call)| Some(call.body())).collect();
        let excluded = self.excluded();
        let driver =
            linker.compile_and_withdraw("guided", Product::Driver, &mut self.bodies, &excluded)?;
        for (number, (sources, call)) in calls.into_iter().enumerate() {
            for source in sources {
                match self.bodies[number] {
                    Some(_) => self.functions[source].calls.push(number),
                    None => self.functions[source].set_uncallable(NOT_COMPILED),
                }
            }
            self.calls.push(call);
        }
        Ok(driver)
    }

    /// Compiles the program that makes the generated calls against another build of the library.
    pub fn driver(&self, name: &str, linker: &Linker) -> Result<PathBuf, Error> {
        let source = driver(&self.bodies, &self.excluded());
        let message = "the driver compiles with only one of two builds";
        let compiled = linker.compile(name, &source, Product::Driver)?;
        compiled.map_err(|_| Error::Instrumentation(message.into()))
    }

    pub fn compiling_calls(&self) -> impl Iterator<Item = usize> {
        (0..self.calls.len()).filter(|call| self.bodies[*call].is_some())
    }

    fn excluded(&self) -> Vec<u32> {
        let is_excluded = |number: &u32| self.functions[*number as usize].is_excluded;
        Vec::from_iter((0..self.functions.len() as u32).filter(is_excluded))
    }

    /// Finds the selected functions and, by name, the callers of each that is not `callable`.
    fn wanted(&self, callable: &HashSet<usize>) -> HashSet<usize> {
        let mut callers: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        let mut pending = Vec::new();
        for (number, indexed) in self.functions.iter().enumerate() {
            if indexed.is_excluded {
                continue;
            }
            for (name, _) in callees(indexed.function, &indexed.file.macros) {
                callers.entry(name).or_default().push(number);
            }
            if indexed.is_selected {
                pending.push(number);
            }
        }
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

impl IndexedFunction<'_> {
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
        let mut qualifiers = lab_syntax::words(start).take_while(|word| *word != "fn");
        qualifiers.any(|word| word == "unsafe")
    }

    fn set_uncallable(&mut self, reason: &str) {
        debug!(function = self.function.name, reason, "withdrew a call");
        self.uncallable_reason = Some(reason.into());
    }
}

/// Finds the indices of the functions that a declaration may stand for. That is the one at its
/// line, or any of that name in a macro, as rustdoc places those at the macro's call.
fn sources_of(
    declaration: &Declaration,
    functions: &[IndexedFunction],
    builder: &Builder,
) -> Vec<usize> {
    let path = builder.workspace.join(declaration.file);
    let path = path.canonicalize().unwrap_or_default();
    let mut in_macros = Vec::new();
    for (number, IndexedFunction { file, function, .. }) in functions.iter().enumerate() {
        let name = &function.signature.ident;
        let is_named = name.to_string().trim_start_matches("r#") == declaration.name
            || lab_syntax::print(name).starts_with('$');
        if declaration.is_derived || !is_named {
            continue;
        }
        let lines = file.source.line(function.span.start)..=file.source.line(function.span.end);
        if file.path == path && lines.contains(&declaration.line) {
            return vec![number];
        } else if function.is_in_macro {
            in_macros.push(number);
        }
    }
    in_macros
}
