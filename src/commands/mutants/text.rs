//! The text that `lab mutants` prints.

use clap::ArgMatches;
use lab_model::{MutantId, Status};
use lab_producer::Effort;
use lab_report::counted;
use lab_report::mutants::{MutantReport, describe};

use super::args::Args;
use super::json::status;
use crate::flags::hints::about_same_mutants;
use crate::print::terminal;

pub fn to_text(results: &MutantReport, arguments: &Args, given: &ArgMatches) -> String {
    let (matrix, screen) = (results.matrix, terminal::screen());
    let line = |id: MutantId, label| describe(&matrix.mutants[id.0 as usize], label);
    if matrix.mutants.is_empty() && results.is_partial() {
        return results.totals().join("\n");
    } else if matrix.mutants.is_empty() && arguments.extent().has_only_changed_lines {
        let of_shard = if arguments.shard.is_some() {
            " of this shard"
        } else {
            ""
        };
        return format!("No mutant{of_shard} lies on a changed line.");
    } else if arguments.list {
        let label = |id| status(matrix, id, Effort::List).map_or("viable", Status::name);
        let lines: String = matrix.mutant_ids().map(|id| line(id, label(id))).collect();
        let all = counted(matrix.mutants.len(), "mutant");
        return format!("{lines}\n{all}, {} viable", matrix.score().denominator);
    } else if arguments.id.is_some() {
        return results.diagnostic(MutantId(0), screen);
    }
    let mut parts = Vec::new();
    // Survivors come last, where they are seen first.
    for status in [Status::Uncovered, Status::Survived] {
        let ids = results.missed().filter(|id| matrix.status(*id) == status);
        if arguments.brief {
            parts.push(ids.map(|id| line(id, status.name())).collect());
        } else {
            parts.extend(ids.map(|id| results.diagnostic(id, screen)));
        }
    }
    parts.push(results.outdated_entries());
    if arguments.matrix {
        parts.push(terminal::plain(&[results.by_test()]));
    }
    parts.push(terminal::plain(&[results.by_file()]));
    if matrix.score().denominator == 0 {
        parts.push(results.totals().join("\n"));
    } else if results.missed().next().is_some() && !arguments.brief {
        parts.push(format!(
            "`{} --id ID` reruns one, and --patch prints it. `{}` shows all in their source.",
            about_same_mutants("mutants", given),
            about_same_mutants("report", given)
        ));
    }
    let parts = parts.iter().map(|part| part.trim_end());
    Vec::from_iter(parts.filter(|part| !part.is_empty())).join("\n\n")
}
