//! Builds the library with the instrumentation that guides a search.

use std::collections::BTreeMap;
use std::path::PathBuf;

use lab_model::{Omission, Omitted};
use lab_producer::Error;
use lab_psc_collector::{Probe, Probes};
use lab_rust_producer::Builder;

use crate::compile::environment::build_with_placeholders;
use crate::compile::index::{FunctionIndex, IndexedFunction};
use crate::compile::linker::Linker;
use crate::fitness::graph::{FunctionGraph, MarkGraph};

/// A build of the library that reports the branches that a run takes, and their distances.
pub struct InstrumentedBuild {
    pub driver: PathBuf,
    pub graph: MarkGraph,
    /// The control-flow graph of each instrumented function, by its number in the
    /// [`FunctionIndex`].
    pub functions: BTreeMap<usize, FunctionGraph>,
    /// The probes that record program states, each with the index of its file.
    pub probes: Vec<(usize, Probe)>,
    /// How many entries of shared memory the state and branch instrumentation uses.
    pub slots: u32,
    pub omissions: Vec<Omission>,
}

impl InstrumentedBuild {
    /// Builds the instrumented library and the program that calls it, and adds the calls to
    /// `index`.
    pub fn new(
        builder: &Builder,
        index: &mut FunctionIndex,
        reads_states: bool,
    ) -> Result<Self, Error> {
        let files = &builder.sources.files;
        let prepare = || {
            let (mut rewrites, mut first) = (Vec::new(), 0);
            for file in files {
                let functions = file.functions().map(|(function, flow, _)| (function, flow));
                let probes = Probes::new(&file.source, &file.macros, functions.collect());
                rewrites.push(probes.for_search(first, reads_states));
                first += file.functions().count();
            }
            Ok(rewrites)
        };
        let (built, rewrites) = build_with_placeholders(builder, "gauges", prepare)?;
        let mut build = Self {
            driver: index.list_calls(builder, &Linker::new(builder, &built.artifacts)?)?,
            graph: MarkGraph::default(),
            functions: BTreeMap::new(),
            probes: Vec::new(),
            slots: built.slots,
            omissions: [&builder.sources.omissions[..], &built.omissions].concat(),
        };
        for (at, (file, probes)) in files.iter().zip(&rewrites).enumerate() {
            let (all_marked, unmarked) = probes.marked(&file.name);
            for marked in all_marked {
                let is_same =
                    |indexed: &IndexedFunction| std::ptr::eq(indexed.function, marked.function);
                if let Some(number) = index.functions.iter().position(is_same) {
                    let is_callable = !index.functions[number].calls.is_empty();
                    let graph = build.graph.add(&marked, &file.macros, is_callable);
                    build.functions.insert(number, graph);
                }
            }
            for part in &unmarked {
                let mut functions = file.functions();
                if functions.any(|(function, _, selected)| selected && function.name == part.name) {
                    build.omissions.push(Omission {
                        kind: Omitted::Flow,
                        ..file.omission(part)
                    });
                }
            }
            let placed = probes.placed().into_iter();
            build.probes.extend(placed.map(|probe| (at, probe)));
        }
        Ok(build)
    }
}
