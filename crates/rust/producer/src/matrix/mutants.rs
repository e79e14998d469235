//! Builds a project with all its mutants, and describes them.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use lab_model::{KillMatrix, Mutant, MutantId, Omission, Omitted, Viability};
use lab_mutant_generator::{EditedSql, Fate, MutantFilter, OperatorSet, Switch, Switches};
use lab_producer::{Error, Shortcut};

use crate::build::{Builder, Compiled, compile_and_withdraw};
use crate::project::changes::ChangedLines;
use crate::project::sources::SourceFile;
use crate::reuse::History;

/// The most mutants of one subject. All go into one build, and the compiler needs kilobytes for each.
const MAX_MUTANTS: usize = 200_000;

/// The one build that holds all mutants, each behind a switch that turns it on at run time.
pub(crate) struct MutantBuild {
    /// The list of mutants, in a matrix that has no tests yet.
    pub matrix: KillMatrix,
    /// For each mutant that compiles, the run-time switch that activates it, sorted by the mutant.
    pub switches: Vec<(MutantId, Switch)>,
    /// The statement that each mutant of SQL edits, by the mutant's id.
    pub edited_sql: HashMap<String, EditedSql>,
    pub compiled: Compiled,
}

/// What is noted while the mutants of all files are found.
#[derive(Default)]
struct Tally {
    mutants: usize,
    unmutated_sql: Vec<Omission>,
}

/// Builds the project with its mutants. With `changed`, only the functions on those lines get any.
pub(crate) fn build(
    builder: &Builder,
    operators: OperatorSet,
    changed: Option<&ChangedLines>,
    history: &History,
) -> Result<MutantBuild, Error> {
    let (files, known) = (&builder.sources.files, history.judgements());
    let filters = builder.mutant_filters()?;
    let last_tally = RefCell::new(Tally::default());
    let prepare = || {
        let mut tally = Tally::default();
        let recalled = |file| {
            let mut rewrite = switches(builder, file, operators, changed, history, &mut tally)?;
            rewrite.recall(&known);
            if builder.cargo.runtime.is_stable() {
                rewrite.spare_const_functions();
            }
            Ok(rewrite)
        };
        let rewrites = files.iter().zip(&filters).map(recalled);
        let mut rewrites = rewrites.collect::<Result<Vec<_>, Error>>()?;
        last_tally.replace(tally);
        if builder.context.takes(Shortcut::Foresight) {
            for member in 0..builder.members.len() {
                let own = files.iter().zip(&mut rewrites);
                let own =
                    own.filter_map(|(file, rewrite)| (file.member == member).then_some(rewrite));
                Switches::foresee(&mut Vec::from_iter(own));
            }
        }
        Ok(rewrites)
    };
    builder.cargo.is_incremental.set(!known.is_empty());
    let (compiled, rewrites) = compile_and_withdraw(builder, "mutants", prepare)?;
    let judgements = rewrites.iter().flat_map(Switches::judgements).collect();
    if !history.record_build(builder, &compiled, judgements) {
        return build(builder, operators, changed, history);
    }
    let mut built = MutantBuild {
        compiled,
        switches: Vec::new(),
        edited_sql: HashMap::new(),
        matrix: KillMatrix {
            omissions: [&builder.sources.omissions[..], &builder.sources.unmutated].concat(),
            ..KillMatrix::default()
        },
    };
    for ((file, filter), rewrite) in files.iter().zip(&filters).zip(&rewrites) {
        built.describe(file, filter, rewrite);
    }
    if built.matrix.mutants.is_empty() && changed.is_none() && builder.has_patterns() {
        builder
            .progress
            .remark("the globs and regular expressions leave no mutant");
    }
    built.matrix.omissions.append(&mut built.compiled.omissions);
    built
        .matrix
        .omissions
        .extend(last_tally.take().unmutated_sql);
    built.matrix.omissions.sort();
    built.matrix.inputs = lab_producer::inputs::record(&built.compiled.reads);
    Ok(built)
}

fn switches<'a>(
    builder: &Builder,
    (file, filter): (&'a SourceFile, &MutantFilter),
    operators: OperatorSet,
    changed: Option<&ChangedLines>,
    history: &'a History,
    tally: &mut Tally,
) -> Result<Switches<'a>, Error> {
    let mutator = file.is_measured().then(|| builder.mutator(file, operators));
    let mutator = mutator.transpose()?;
    let mut functions = Vec::new();
    for (function, flow, is_measured) in file.functions() {
        let lines = file.source.line(function.span.start)..=file.source.line(function.span.end);
        let is_wanted = is_measured && changed.is_none_or(|diff| diff.touch(&file.name, lines));
        let mut mutants = Vec::new();
        if let Some(mutator) = mutator.as_ref().filter(|_| is_wanted) {
            mutants = mutator.mutants(function, flow);
            for part in mutator.unmutated_sql(function, flow) {
                tally.unmutated_sql.push(file.omission(&part));
            }
        }
        // A function is built with all its mutants or none, as the compiler's earlier verdicts are
        // recalled by position.
        if !mutants.iter().any(|mutant| filter.takes(mutant)) {
            mutants.clear();
        }
        tally.mutants += mutants.len();
        if tally.mutants > MAX_MUTANTS {
            let fix = "measure it in parts, with --package or --file";
            let message = format!("it has more mutants than the limit of {MAX_MUTANTS}; {fix}");
            return Err(Error::Input(message));
        }
        functions.push((function, flow, mutants));
    }
    let mut switches = Switches::new(&file.source, history.first_number(file), functions);
    for watch in history.watches(file) {
        switches.watch(watch.function, &watch.placement, watch.number);
    }
    Ok(switches)
}

impl MutantBuild {
    /// Adds the mutants of one file to the matrix, and omissions for what has none.
    fn describe(&mut self, file: &SourceFile, filter: &MutantFilter, rewrite: &Switches) {
        let (source, matrix) = (&file.source, &mut self.matrix);
        let is_measured = Vec::from_iter(file.functions().map(|(.., is_measured)| is_measured));
        for (function, part) in rewrite.unmeasured() {
            if is_measured[function] {
                matrix.omissions.push(file.omission(part));
            }
        }
        let errors = HashMap::<_, _>::from_iter(rewrite.compile_errors());
        let mut fates = rewrite.fates();
        fates.retain(|(_, _, mutant, _)| filter.takes(mutant));
        fates.sort_by_key(|(_, _, mutant, _)| (mutant.span.start, mutant.span.end));
        for (function, flow, mutant, fate) in fates {
            let fate = filter.skipped(mutant).map_or(fate, Fate::Skipped);
            let line = source.line(mutant.span.start);
            if let Some(reason) = fate.reason() {
                let omission = Omission::new(Omitted::Mutant, &mutant.id, reason);
                matrix.omissions.push(omission.at(&file.name, line, 1));
            }
            let viability = match fate {
                Fate::Built(switch) => {
                    let id = MutantId(matrix.mutants.len() as u32);
                    self.switches.push((id, switch));
                    Viability::Viable
                }
                Fate::Unviable => Viability::Unviable,
                Fate::Unmeasured(_) => Viability::Unmeasured,
                Fate::Skipped(_) | Fate::Absent => continue,
            };
            if let Some(sql) = &mutant.sql {
                self.edited_sql.insert(mutant.id.clone(), sql.clone());
            }
            let governing = flow.governing(&mutant.span).first().copied();
            let point = governing.or(flow.points.first());
            let error = errors.get(&*mutant.id).filter(|_| fate == Fate::Unviable);
            matrix.mutants.push(Mutant {
                id: mutant.id.clone(),
                file: file.name.clone(),
                line,
                column: source.column(mutant.span.start),
                covering_line: point.map_or(line, |point| source.line(point.offset)),
                function: function.name.clone(),
                operator: mutant.operator.name().into(),
                original: source.text[mutant.span.clone()].into(),
                replacement: mutant.replacement.clone(),
                viability,
                compile_error: error.map(|error| error.to_string()),
            });
        }
    }

    /// Keeps the mutants on changed lines, or `only` the one with this id, and the omissions there.
    pub fn keep_changed(&mut self, changed: &ChangedLines, only: Option<&str>) {
        let switches = HashMap::<_, _>::from_iter(std::mem::take(&mut self.switches));
        let (mutants, omissions) = (&mut self.matrix.mutants, &mut self.matrix.omissions);
        for (mutant, old_id) in std::mem::take(mutants).into_iter().zip(0..) {
            let is_touched = changed.touch(&mutant.file, mutant.line..=mutant.end().0);
            if is_touched && only.is_none_or(|id| id == mutant.id) {
                if let Some(&switch) = switches.get(&MutantId(old_id)) {
                    self.switches.push((MutantId(mutants.len() as u32), switch));
                }
                mutants.push(mutant);
            }
        }
        let kept: HashSet<&String> = mutants.iter().map(|mutant| &mutant.id).collect();
        omissions.retain(|omission| match (&omission.file, omission.line) {
            (Some(file), Some(line)) => {
                kept.contains(&omission.name)
                    || changed.touch(file, line..=line + omission.amount.saturating_sub(1))
            }
            _ => true,
        });
    }
}
