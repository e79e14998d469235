//! The build with marks and gauges, and its map.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::fitness::{Chart, Map};
use lab_model::{Omission, Omitted};
use lab_psc_collector::{Probe, Probes};
use lab_runtime::layout::Header;

use crate::catalogue::Catalogue;
use crate::confinement::Confinement;
use crate::linker::Linker;
use crate::stand_ins::settle;
use crate::worker::Worker;
use lab_producer::{Error, StateSettings};
use lab_rust_producer::Builder;
use lab_rust_producer::Shape;

pub(crate) struct Guide {
    pub map: Map,
    /// Those of the functions that are compiled and have marks, by their numbers.
    pub charts: BTreeMap<usize, Chart>,
    /// Each with the position of its file.
    pub probes: Vec<(usize, Probe)>,
    pub slots: usize,
    pub omissions: Vec<Omission>,
}

impl Guide {
    /// Probes read states only if there are settings for that.
    pub fn build(
        project: &Builder,
        confinement: Rc<Confinement>,
        catalogue: &mut Catalogue,
        states: Option<&StateSettings>,
    ) -> Result<(Self, Worker), Error> {
        let files = &project.sources.files;
        let prepare = || {
            let mut count = 0;
            let probes = files.iter().map(|file| {
                let functions = Vec::from_iter(file.functions().map(|it| (it.0, it.1)));
                let first = count;
                count += functions.len();
                Probes::new(&file.source, &file.macros, functions)
                    .for_search(first, states.is_some())
            });
            Ok(probes.collect())
        };
        let (built, rewrites) = settle(project, "gauges", prepare)?;
        let driver = catalogue.list_calls(project, &Linker::new(project, &built.artifacts)?)?;
        let mut guide = Self {
            map: Map::default(),
            charts: BTreeMap::new(),
            probes: Vec::new(),
            slots: built.slots as usize,
            omissions: [&project.sources.omissions[..], &built.omissions].concat(),
        };
        for (at, (file, probes)) in files.iter().zip(&rewrites).enumerate() {
            let (marked, unmarked) = probes.marked(&file.name);
            for it in marked {
                let mut all = catalogue.functions.iter();
                let Some(number) = all.position(|entry| std::ptr::eq(entry.function, it.function))
                else {
                    continue;
                };
                let is_callable = !catalogue.functions[number].calls.is_empty();
                let (source, function) = (
                    (&file.source, &file.macros[..]),
                    (it.function, &it.branching),
                );
                (guide.charts).insert(
                    number,
                    guide.map.add(source, function, it.first_slot, is_callable),
                );
            }
            let is_selected = |name: &str| file.functions().any(|it| it.2 && it.0.name == name);
            let unmarked = unmarked.iter().filter(|it| is_selected(&it.name));
            guide.omissions.extend(unmarked.map(|part| Omission {
                kind: Omitted::Flow,
                ..file.omission(part)
            }));
            guide
                .probes
                .extend(probes.placed().into_iter().map(|it| (at, it)));
        }
        let shape = Shape {
            slots: built.slots,
            // A probe whose record is full falls asleep.
            cap: states.map_or(1, |it| it.cap),
            program: &[],
        };
        let worker = Worker::new(project, confinement, driver, shape)?;
        if let Some(settings) = states {
            worker.session.set(Header::Wakeful, 1);
            worker.session.set(Header::Depth, settings.depth.into());
        }
        Ok((guide, worker))
    }
}
