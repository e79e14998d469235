//! What `lab mutants` shows before it has finished.

use lab_experiment::Failure;
use lab_producer::Subject;
use lab_producer::interruption::with_last_step;
use lab_report::baseline::Baseline;
use lab_report::mutants::MutantReport;

use super::args::Args;
use crate::host::HOST;
use crate::print::{live, terminal};

/// Calls `measure`, and prints on stderr the survivors that the baseline lacks when they are found. If
/// the command is interrupted meanwhile, `print` gets the partial result.
pub fn while_measuring<T>(
    subject: &Subject,
    arguments: &Args,
    baseline: Option<Baseline>,
    print: impl FnOnce(&MutantReport) -> Result<(), Failure> + Send,
    measure: impl FnOnce(Option<Baseline>) -> T,
) -> T {
    // What is known meanwhile is not rescored yet.
    if arguments.list || arguments.id.is_some() || arguments.scoring.are_set() {
        return measure(baseline);
    }
    let accepted = baseline.iter().filter(|_| arguments.baseline.is_some());
    let entries = accepted.flat_map(|baseline| &baseline.entries);
    let lists_all = arguments.brief || terminal::is_long();
    live::watch(entries.map(|entry| entry.id.clone()).collect(), lists_all);
    let print_partial = || {
        let mut known = live::known();
        if let Some(shard) = arguments.shard {
            shard.narrow(&mut known.matrix);
        }
        let omissions = &known.matrix.omissions;
        HOST.reporter.omissions(&subject.name, omissions);
        let results = MutantReport::new(&subject.name, &known.matrix, &known.sources);
        if let Err(failure) = print(&results.interrupted(&known.untested)) {
            terminal::error(&failure.message);
        }
    };
    with_last_step(print_partial, || measure(baseline))
}
