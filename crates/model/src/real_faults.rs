//! Real faults: the old code of fixes, put back into the fixed version, and the tests that notice.

use strum::{EnumString, IntoStaticStr};

use crate::{Inputs, Omission, Outcome};

/// What became of each change between an old version of a subject and its fixed version.
///
/// The faults are further columns of the fixed version's kill matrix. They are in no mutation score.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RealFaults {
    /// The faults, in the order of the source.
    pub faults: Vec<RealFault>,
    /// The changes that are part of no fault, in the order of the source.
    pub dismissed: Vec<DismissedChange>,
    /// The names of the tests that pass on the fixed version, sorted. It is empty if none was run.
    pub tests: Vec<String>,
    /// The tests that were left out, each with the reason.
    pub omissions: Vec<Omission>,
    /// What the build and the tests read outside the subject.
    pub inputs: Inputs,
}

/// The fixed version with the old code of one fix, on which some test fails.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RealFault {
    /// A hash of the patch.
    pub id: String,
    /// The functions and other items whose old code is put back. There is one at least.
    pub changes: Vec<ChangedItem>,
    /// The tests that pass on the fixed version and always fail on the fault, sorted by name.
    pub triggers: Vec<Trigger>,
    /// The unified diff that turns the fixed version into the fault.
    pub patch: String,
}

/// A test that shows a real fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trigger {
    /// The name of the test.
    pub test: String,
    /// How the test ends on the fault.
    pub outcome: Outcome,
}

/// A function or another item that differs between two versions, with its place in the fixed one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ChangedItem {
    /// The path of the file, relative to the subject's root.
    pub file: String,
    /// The first line, counted from 1.
    pub line: u32,
    /// The last line.
    pub end_line: u32,
    /// The item's name within its file.
    pub name: String,
}

/// A change that is part of no fault.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DismissedChange {
    /// What has changed.
    pub item: ChangedItem,
    /// Why the change is no fault.
    pub status: Dismissal,
    /// The compiler's error, or else a clause for the user.
    pub reason: String,
}

/// Why a change is no fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Dismissal {
    /// The old code no longer compiles, or a test does not compile with it.
    Unviable,
    /// No test fails on the old code.
    Unnoticed,
    /// The old code cannot be put back, or cannot be run.
    Unmeasured,
}

impl RealFault {
    /// The name of the first item whose old code is put back, by which the fault is known.
    pub fn name(&self) -> &str {
        self.changes.first().map_or("", |item| &item.name)
    }
}

impl Dismissal {
    /// Every dismissal, in the order in which reports list them.
    pub const ALL: [Self; 3] = [Self::Unviable, Self::Unnoticed, Self::Unmeasured];

    /// The name of this variant in stored files and in reports.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
