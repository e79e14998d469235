//! `lab faults`.

use std::path::PathBuf;

use lab_experiment::Failure;
use lab_experiment::definition::Experiment;
use lab_experiment::measure::Measurer;
use lab_model::{ChangedItem, Dismissal, DismissedChange, RealFault};
use lab_report::omissions::{self, OmissionJson};
use serde::Serialize;

use crate::flags::{Select, Shortcuts};
use crate::host::HOST;
use crate::print::json::Object;
use crate::print::{Format, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// The version with the fixes, whose tests are run: a subject, a git revision, or FOLDER#REVISION
    /// [default: the enclosing project]
    fixed: Option<String>,
    /// The version before the fixes: a subject, or a version or git revision of FIXED
    #[arg(long, value_name = "OLD")]
    from: String,
    /// The folder in which the faults are stored, so that `lab sample` scores suites on them
    #[arg(long, default_value = "results", value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    shortcuts: Shortcuts,
    #[command(flatten)]
    select: Select,
}

#[derive(Serialize)]
struct FaultsJson<'a> {
    subject: &'a str,
    from: &'a str,
    faults: Vec<FaultJson<'a>>,
    /// The changes that are no fault, in one list for each cause.
    #[serde(flatten)]
    dismissed: Object<'a, Vec<DismissedJson<'a>>>,
    tests: &'a [String],
    omissions: Vec<OmissionJson>,
    folder: &'a str,
}

#[derive(Serialize)]
struct FaultJson<'a> {
    id: &'a str,
    #[serde(flatten)]
    first: Option<ItemJson<'a>>,
    changes: Vec<ItemJson<'a>>,
    triggers: Vec<&'a str>,
    outcomes: Object<'a, &'a str>,
    patch: &'a str,
}

#[derive(Serialize)]
struct DismissedJson<'a> {
    #[serde(flatten)]
    item: ItemJson<'a>,
    reason: &'a str,
}

#[derive(Serialize)]
struct ItemJson<'a> {
    function: &'a str,
    file: &'a str,
    line: u32,
    end_line: u32,
}

pub fn run(arguments: &Args, format: Format) -> Result<(), Failure> {
    format.check(Format::BASIC)?;
    let versions = arguments
        .select
        .versions(&arguments.fixed, &arguments.from)?;
    let without = arguments.shortcuts.turned_off();
    let measurer = Measurer::saving(&HOST, &Experiment::default(), &arguments.out, without)?;
    let found = measurer.find_faults(&versions, None)?;
    let (subject, all) = (&versions.fixed.name, &found.faults);
    HOST.reporter.omissions(subject, &all.omissions);
    if format != Format::Json {
        let text = lab_report::real_faults::text(all, subject, &found.from, terminal::is_long());
        return terminal::print(&text);
    }
    let with_status = |status: Dismissal| {
        let own = all
            .dismissed
            .iter()
            .filter(|change| change.status == status);
        (status.name(), own.map(DismissedJson::from).collect())
    };
    let json = FaultsJson {
        from: &found.from,
        faults: all.faults.iter().map(FaultJson::from).collect(),
        dismissed: Object(Dismissal::ALL.map(with_status).into()),
        tests: &all.tests,
        omissions: omissions::to_json(&all.omissions),
        folder: &found.stored.folder,
        subject,
    };
    terminal::print_traced_json(json, &found.provenance)
}

impl<'a> From<&'a RealFault> for FaultJson<'a> {
    fn from(fault: &'a RealFault) -> Self {
        let triggers = fault.triggers.iter();
        let outcomes =
            Vec::from_iter(triggers.map(|trigger| (&*trigger.test, trigger.outcome.name())));
        Self {
            id: &fault.id,
            first: fault.changes.first().map(ItemJson::from),
            changes: fault.changes.iter().map(ItemJson::from).collect(),
            triggers: outcomes.iter().map(|&(test, _)| test).collect(),
            outcomes: Object(outcomes),
            patch: &fault.patch,
        }
    }
}

impl<'a> From<&'a DismissedChange> for DismissedJson<'a> {
    fn from(change: &'a DismissedChange) -> Self {
        Self {
            item: ItemJson::from(&change.item),
            reason: &change.reason,
        }
    }
}

impl<'a> From<&'a ChangedItem> for ItemJson<'a> {
    fn from(item: &'a ChangedItem) -> Self {
        Self {
            function: &item.name,
            file: &item.file,
            line: item.line,
            end_line: item.end_line,
        }
    }
}
