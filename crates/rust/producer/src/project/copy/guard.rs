//! Keeps the builds of a project with bulky parts from writing through a link, and sees what they read.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use lab_process::{Activity, Policy, Sandbox, Tier};
use lab_producer::Error;
use lab_producer::inputs::Reads;
use lab_producer::isolation::LinkedCopy;

use super::bulk::Bulk;
use crate::cargo::Run;

impl Bulk {
    /// Calls `build` with a function that runs commands in a sandbox. If a command writes through a
    /// link to one of the user's big files or folders, or could tell it from a copy, the link is
    /// replaced and `build` is called again.
    pub fn guard<T>(&self, mut build: impl FnMut(Run) -> Result<T, Error>) -> Result<T, Error> {
        loop {
            let Some(links) = self.links().filter(|_| self.is_supervised) else {
                return build(&lab_process::output_with);
            };
            let (of_cargo, of_others) = (RefCell::default(), RefCell::default());
            let result = build(&|command, descriptors| {
                let is_build_tool = command.get_program() == "cargo";
                let mut policy = Policy {
                    kept: vec!["/".into()],
                    shares: true,
                    signals: true,
                    traces_reads: true,
                    links: links.clone(),
                    ..Policy::strict(Tier::Seccomp, &self.scratch)
                };
                policy.links.is_build_tool = is_build_tool;
                let (output, activity) =
                    Sandbox::output(command, &policy, descriptors, Duration::MAX, |_, _| {
                        Ok(false)
                    })?;
                let so_far = if is_build_tool { &of_cargo } else { &of_others };
                Activity::merge(&mut so_far.borrow_mut(), activity);
                Ok(output)
            });
            let (of_cargo, of_others) = (of_cargo.take(), of_others.take());
            self.note_build(&of_others);
            let reads = self.reads(&of_cargo);
            self.state().read_by_cargo.merge(reads);
            self.save(&self.state())?;
            if !self.replace(&[of_cargo.obstacles(), of_others.obstacles()].concat())? {
                return result;
            }
            tracing::debug!("building again, as a link to a big file or folder was replaced");
        }
    }

    /// Notes what a build of doctests or of one mutant has read in the project's big
    /// files and folders.
    pub fn note_build(&self, activity: &Activity) {
        let reads = self.reads(activity);
        self.state().read_by_others.merge(reads);
    }

    /// What cargo's builds have read in the project's big files and folders, whether
    /// copied or linked.
    pub fn read_by_cargo(&self) -> Reads {
        self.state().read_by_cargo.clone()
    }

    /// What the builds of doctests and single mutants have read in the project's big
    /// files and folders.
    pub fn read_by_others(&self) -> Reads {
        self.state().read_by_others.clone()
    }

    /// What a sandboxed command read in the project's big files and folders, by the user's paths.
    fn reads(&self, activity: &Activity) -> Reads {
        let in_bulk = |paths: &BTreeSet<PathBuf>| {
            let resolved = paths.iter().map(|path| self.resolve(path));
            resolved.filter(|path| self.holds(path)).collect()
        };
        Reads {
            contents: in_bulk(&activity.opened),
            entries: in_bulk(&activity.looked_up),
            ..Reads::default()
        }
    }
}
