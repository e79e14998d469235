//! Finds real faults: it puts the old code of each fix back, and runs the fixed version's tests.

mod product;
mod search;
mod tester;
mod trial;

use std::collections::BTreeSet;

use lab_model::{ChangedItem, Dismissal, DismissedChange, Omission, Omitted};
use lab_model::{RealFault, RealFaults, Trigger};
use lab_producer::{Error, ProductCode, pool};
use lab_syntax::{ChangeSet, ChangedPlace, Changes, Layout};
use tracing::info;

pub(crate) use self::product::product_code;
use self::search::Search;
use self::tester::Tester;
use self::trial::Failures;
use crate::build::Builder;
use crate::cargo::Purpose;
use crate::project::Project;
use crate::project::digest::Digester;
use crate::project::sources::SourceFile;

const NOT_NEEDED: &str = "the fixed version has no such function, and no old code misses it";

/// The differences between a project and its old version.
struct Comparison<'a> {
    project: &'a Project<'a>,
    /// The project's files, in the order by which the changes name them.
    files: &'a [&'a SourceFile],
    changes: &'a Changes<'a>,
}

/// Finds the faults that were fixed between the `old` code and the project's.
pub(crate) fn find(project: &Project, old: &ProductCode) -> Result<RealFaults, Error> {
    let (fixed, files) = (product_code(project), product::source_files(project));
    let changes = Changes::between(&texts(&fixed), &texts(old));
    let comparison = Comparison {
        project,
        files: &files,
        changes: &changes,
    };
    let mut found = comparison.try_changes()?;
    for part in &changes.unrestorable {
        if comparison.is_selected(&part.place) {
            let item = comparison.item(&part.place);
            found.dismissed.push(unmeasured(item, part.reason));
        }
    }
    for (name, file) in fixed.others.iter().chain(&old.others) {
        if fixed.others.get(name) != old.others.get(name) {
            let item = ChangedItem {
                file: name.clone(),
                line: 1,
                end_line: 1,
                name: name.clone(),
            };
            found.dismissed.push(unmeasured(item, file.role));
        }
    }
    found.dismissed.sort();
    found.dismissed.dedup();
    Ok(found)
}

impl Comparison<'_> {
    /// Builds and tests the old code of each selected change.
    fn try_changes(&self) -> Result<RealFaults, Error> {
        let (list, progress) = (&self.changes.list, self.project.progress);
        let selected = (0..list.len()).filter(|&id| self.is_selected(&list[id].place));
        let (candidates, others): (Vec<_>, Vec<_>) = selected.partition(|&id| list[id].may_be_fix);
        let mut removed = others;
        removed.retain(|&id| list[id].is_removed_function());
        let mut found = RealFaults::default();
        if !candidates.is_empty() {
            let builder = Builder::new(self.project, Purpose::Mutants)?;
            let tester = Tester::new(&builder, self.changes, self.files)?;
            progress.phase("trying old code", Some(candidates.len() as u64));
            let mut search = Search::new(|set: &ChangeSet| {
                let names = Vec::from_iter(set.iter().map(|&id| &list[id].place.name));
                info!("putting back the old code of {names:?}");
                let trial = tester.try_undoing(set)?;
                progress.advance(u64::from(set.len() == 1));
                Ok(trial)
            });
            let mut findings = search.run(&candidates)?;
            removed.retain(|&id| !search.has_tried(id));
            if findings.is_unchecked {
                progress.remark(
                    "the old code does not compile all at once, so a fault may be half of a refactoring",
                );
            }
            let triggers = findings.faults.iter().flat_map(|(_, tests)| tests.keys());
            let flaky = tester.flaky_among(&BTreeSet::from_iter(triggers))?;
            for (set, mut triggers) in findings.faults {
                triggers.retain(|test, _| !flaky.contains(test));
                if !triggers.is_empty() {
                    findings.dismissals.retain(|id, _| !set.contains(id));
                    found.faults.push(self.fault(&set, triggers));
                }
            }
            for (id, (status, reason)) in findings.dismissals {
                let item = self.item(&list[id].place);
                found.dismissed.push(DismissedChange {
                    item,
                    status,
                    reason,
                });
            }
            found.tests = Vec::from_iter(tester.pool().iter().map(|(test, _)| test.name.clone()));
            found.tests.retain(|test| !flaky.contains(test));
            found.omissions = tester.omissions();
            let omission = |test| Omission::new(Omitted::Test, test, pool::FLAKY);
            found.omissions.extend(flaky.iter().map(omission));
            found.omissions.sort();
        }
        let not_needed = |id: usize| unmeasured(self.item(&list[id].place), NOT_NEEDED);
        found.dismissed.extend(removed.into_iter().map(not_needed));
        Ok(found)
    }

    fn fault(&self, set: &ChangeSet, triggers: Failures) -> RealFault {
        let mut changes = Vec::from_iter(set.iter().map(|&id| &self.changes.list[id]));
        changes.retain(|change| !change.is_import());
        changes.sort_by_key(|change| change.rank());
        let mut patch = String::new();
        for (file, text) in self.changes.undo(set, Layout::AsWritten) {
            patch += &self.files[file].patch_to(&text);
        }
        let trigger = |(test, outcome)| Trigger { test, outcome };
        RealFault {
            id: format!("{:012x}", Digester::default().and(&patch).short() >> 16),
            changes: Vec::from_iter(changes.iter().map(|change| self.item(&change.place))),
            triggers: triggers.into_iter().map(trigger).collect(),
            patch,
        }
    }

    fn is_selected(&self, place: &ChangedPlace) -> bool {
        let file = self.files[place.file];
        let member = &self.project.members[file.member];
        member.files.takes(&file.name) && member.selection.takes_function(&place.name)
    }

    fn item(&self, place: &ChangedPlace) -> ChangedItem {
        ChangedItem {
            file: self.files[place.file].name.clone(),
            line: *place.lines.start(),
            end_line: *place.lines.end(),
            name: place.name.clone(),
        }
    }
}

fn unmeasured(item: ChangedItem, reason: &str) -> DismissedChange {
    DismissedChange {
        item,
        status: Dismissal::Unmeasured,
        reason: reason.into(),
    }
}

fn texts(code: &ProductCode) -> Vec<(&str, &str)> {
    let files = code.files.iter();
    files.map(|(name, text)| (&**name, &**text)).collect()
}
