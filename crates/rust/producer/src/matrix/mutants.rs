//! Builds a project with all its mutants, and describes them.

use std::collections::HashSet;

use lab_model::{KillMatrix, Mutant, MutantId, Omission, Omitted, Viability};
use lab_mutant_generator::{Fate, Mutator, OperatorSet, Switch, Switches};

use crate::build::Builder;
use crate::build::{Compiled, compile_and_withdraw};
use crate::matrix::history::History;
use crate::project::changes::ChangedLines;
use crate::project::sources::SourceFile;
use lab_producer::Error;

/// All go into one build, and the compiler needs some kilobytes for each.
const MAX_MUTANTS: usize = 200_000;

pub(crate) struct Built {
    /// It has no tests yet.
    pub matrix: KillMatrix,
    /// Those of the viable mutants.
    pub switches: Vec<(MutantId, Switch)>,
    pub settled: Compiled,
}

/// Over the files so far.
#[derive(Default)]
struct Counts {
    functions: usize,
    mutants: usize,
}

/// With `changed`, only the functions on those lines get mutants.
pub(crate) fn build(
    project: &Builder,
    preset: OperatorSet,
    changed: Option<&ChangedLines>,
    history: &History,
) -> Result<Built, Error> {
    let (files, known) = (&project.sources.files, history.judgements());
    let prepare = || {
        let mut counts = Counts::default();
        let recalled = |file| {
            let mut rewrite = switches(file, preset, changed, &mut counts)?;
            rewrite.recall(&known);
            if project.cargo.runtime.is_stable() {
                rewrite.spare_const_functions();
            }
            Ok(rewrite)
        };
        files.iter().map(recalled).collect()
    };
    (project.cargo.is_incremental).set(!known.is_empty());
    let (settled, rewrites) = compile_and_withdraw(project, "mutants", prepare)?;
    let judgements = rewrites.iter().flat_map(Switches::judgements).collect();
    if !history.confirm(project, &settled, judgements) {
        return build(project, preset, changed, history);
    }
    let mut built = Built {
        settled,
        switches: Vec::new(),
        matrix: KillMatrix {
            omissions: project.sources.omissions.clone(),
            ..KillMatrix::default()
        },
    };
    for (file, rewrite) in files.iter().zip(&rewrites) {
        built.describe(file, rewrite);
    }
    (built.matrix.omissions).append(&mut built.settled.omissions);
    built.matrix.omissions.sort();
    built.matrix.inputs = lab_producer::inputs::record(&built.settled.reads);
    Ok(built)
}

fn switches<'a>(
    file: &'a SourceFile,
    preset: OperatorSet,
    changed: Option<&ChangedLines>,
    counts: &mut Counts,
) -> Result<Switches<'a>, Error> {
    let mutator = Mutator::new(&file.name, &file.source, &file.macros, preset);
    let mut functions = Vec::new();
    for (function, flow, is_measured) in file.functions() {
        let lines = file.source.line(function.span.start)..=file.source.line(function.span.end);
        let mutants = match &mutator {
            _ if !is_measured || changed.is_some_and(|it| !it.touch(&file.name, lines)) => {
                Vec::new()
            }
            Ok(mutator) => mutator.mutants(function, flow),
            Err(error) => return Err(Error::Input(format!("{}: {error}", file.name))),
        };
        counts.mutants += mutants.len();
        if counts.mutants > MAX_MUTANTS {
            let fix = "measure it in parts, with --package or --file";
            return Err(Error::Input(format!(
                "it has more mutants than the limit of {MAX_MUTANTS}; {fix}"
            )));
        }
        functions.push((function, flow, mutants));
    }
    let first_number = counts.functions;
    counts.functions += functions.len();
    Ok(Switches::new(&file.source, first_number, functions))
}

impl Built {
    fn describe(&mut self, file: &SourceFile, rewrite: &Switches) {
        let (source, matrix) = (&file.source, &mut self.matrix);
        let measured: Vec<_> = file
            .functions()
            .map(|(.., is_measured)| is_measured)
            .collect();
        let parts = rewrite
            .unmeasured()
            .filter(|(function, _)| measured[*function]);
        matrix
            .omissions
            .extend(parts.map(|(_, part)| file.omission(part)));
        let mut fates = rewrite.fates();
        fates.sort_by_key(|(_, _, mutant, _)| (mutant.span.start, mutant.span.end));
        for (function, flow, mutant, fate) in fates {
            let line = source.line(mutant.span.start);
            if let Some(reason) = fate.reason() {
                let omission = Omission::new(Omitted::Mutant, &mutant.id, reason);
                matrix.omissions.push(omission.at(&file.name, line, 1));
            }
            let viability = match fate {
                Fate::Built(switch) => {
                    self.switches
                        .push((MutantId(matrix.mutants.len() as u32), switch));
                    Viability::Viable
                }
                Fate::Unviable => Viability::Unviable,
                Fate::Unmeasured(_) => Viability::Unmeasured,
                Fate::Skipped(_) => continue,
            };
            let point = (flow.governing(&mutant.span).first().copied()).or(flow.points.first());
            matrix.mutants.push(Mutant {
                id: mutant.id.clone(),
                file: file.name.clone(),
                line,
                column: source.column(mutant.span.start),
                covering_line: point.map_or(line, |it| source.line(it.offset)),
                function: function.name.clone(),
                operator: mutant.operator.name().into(),
                original: source.text[mutant.span.clone()].into(),
                replacement: mutant.replacement.clone(),
                viability,
            });
        }
    }

    /// Keeps the mutants on changed lines, or `only` one of them, and what is omitted there.
    pub fn narrow(&mut self, changed: &ChangedLines, only: Option<&str>) {
        let mut switches = std::mem::take(&mut self.switches).into_iter().peekable();
        for (mutant, id) in std::mem::take(&mut self.matrix.mutants)
            .into_iter()
            .zip(0..)
        {
            let switch = switches.next_if(|it| it.0 == MutantId(id));
            let is_touched = changed.touch(&mutant.file, mutant.line..=mutant.end().0);
            if is_touched && only.is_none_or(|it| it == mutant.id) {
                let id = MutantId(self.matrix.mutants.len() as u32);
                self.switches.extend(switch.map(|it| (id, it.1)));
                self.matrix.mutants.push(mutant);
            }
        }
        let kept: HashSet<&String> = self.matrix.mutants.iter().map(|it| &it.id).collect();
        self.matrix
            .omissions
            .retain(|it| match (&it.file, it.line) {
                (Some(file), Some(line)) => {
                    kept.contains(&it.name)
                        || changed.touch(file, line..=line + it.amount.saturating_sub(1))
                }
                _ => true,
            });
    }
}
