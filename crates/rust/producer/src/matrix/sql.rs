//! Takes the edits of SQL that the database rejects out of a build, before any mutant is run.
//!
//! Each test runs once more on the unchanged code, and SQLite tries each edit of each statement that
//! it prepares. So the verdict depends on no shortcut, no order of tests and no earlier run.

use std::collections::{BTreeMap, BTreeSet};

use lab_model::{MutantId, Omission, Omitted, Viability};
use lab_mutant_generator::{EditedSql, Switch};
use lab_producer::Error;
use lab_producer::isolation::{Code, TimeLimit, run_each};
use tracing::info;

use crate::build::{Builder, Test};
use crate::matrix::mutants::MutantBuild;
use crate::matrix::rebuild::plan::RebuildPlan;
use crate::run::baseline::Baseline;
use crate::run::pool::Pool;
use crate::run::process::TestProcess;
use crate::run::rejections::{Answer, Question};
use crate::session::{Session, Shape};

const MAY_GO_TO_SERVER: &str =
    "its SQL may go to a server, which it could harm, and whose rejection would count as a kill";

/// A mutant that edits SQL.
struct SqlMutant<'a> {
    id: MutantId,
    sql: &'a EditedSql,
    /// The switch, if that tells which tests meet the mutant. In a constant none does.
    switch: Option<Switch>,
}

/// What the tests' runs show of the SQL mutants.
#[derive(Default)]
struct Findings {
    /// The mutants whose unchanged statement SQLite has prepared.
    prepared: BTreeSet<MutantId>,
    rejected: BTreeMap<MutantId, String>,
}

struct Inquiry<'a> {
    pool: &'a Pool<Baseline>,
    slots: u32,
    mutants: Vec<SqlMutant<'a>>,
}

/// Marks the SQL mutants that SQLite rejects as unviable, and those whose rejection would go unseen as
/// unmeasured. Returns the latter, which must not be run.
pub(super) fn screen(
    builder: &Builder,
    build: &mut MutantBuild,
    pool: &Pool<Baseline>,
    plan: &RebuildPlan,
) -> Result<BTreeSet<MutantId>, Error> {
    let inquiry = Inquiry::new(build, pool, plan);
    if inquiry.mutants.is_empty() {
        return Ok(BTreeSet::new());
    }
    let mut findings = Findings::default();
    if builder.cargo.runtime.wraps_sqlite() {
        builder.progress.phase("trying the edits of SQL", None);
        findings = inquiry.run()?;
    }
    let unseen = inquiry.unseen(builder, &findings);
    for (&id, message) in &findings.rejected {
        let mutant = withdraw(build, id, Viability::Unviable);
        info!(
            mutant = mutant.id,
            cause = message,
            "SQLite rejects a mutant"
        );
        mutant.compile_error = Some(format!("error: SQLite rejects it: {message}"));
    }
    for (&id, reason) in &unseen {
        let mutant = withdraw(build, id, Viability::Unmeasured);
        let omission = Omission::new(Omitted::Mutant, &mutant.id, reason);
        let omission = omission.at(&mutant.file, mutant.line, 1);
        build.matrix.omissions.push(omission);
    }
    Ok(unseen.into_keys().collect())
}

/// Gives a mutant a final viability, and takes away its switch and its omission.
fn withdraw(build: &mut MutantBuild, id: MutantId, viability: Viability) -> &mut lab_model::Mutant {
    build.switches.retain(|(other, _)| *other != id);
    let mutant = &mut build.matrix.mutants[id.0 as usize];
    mutant.viability = viability;
    let omissions = &mut build.matrix.omissions;
    omissions.retain(|omission| omission.kind != Omitted::Mutant || omission.name != mutant.id);
    mutant
}

impl<'a> Inquiry<'a> {
    fn new(build: &'a MutantBuild, pool: &'a Pool<Baseline>, plan: &RebuildPlan) -> Self {
        let mut mutants = Vec::new();
        for (id, mutant) in build.matrix.mutant_ids().zip(&build.matrix.mutants) {
            if let Some(sql) = build.edited_sql.get(&mutant.id)
                && mutant.viability != Viability::Unviable
            {
                let position = build.switches.binary_search_by_key(&id, |(own, _)| *own);
                let position = position.ok().filter(|_| !plan.rebuilds_for_all_tests(id));
                let switch = position.map(|position| build.switches[position].1);
                mutants.push(SqlMutant { id, sql, switch });
            }
        }
        Self {
            slots: build.compiled.slots,
            pool,
            mutants,
        }
    }

    fn run(&self) -> Result<Findings, Error> {
        let answers = run_each(self.pool.passing(), |(_, test, baseline)| {
            let mut met = Vec::from_iter(&self.mutants);
            met.retain(|mutant| mutant.may_be_met_in(baseline));
            let answer = self.ask(test, baseline, &met, None)?;
            Ok((test, baseline, met, answer))
        })?;
        let mut findings = Findings::default();
        for (test, baseline, met, answer) in answers {
            let prepared = answer.prepared.iter().map(|&position| met[position].id);
            findings.prepared.extend(prepared);
            for (position, message) in answer.rejected {
                let mutant = met[position];
                if !findings.rejected.contains_key(&mutant.id)
                    && self.confirms(test, baseline, mutant)?
                {
                    findings.rejected.insert(mutant.id, message);
                }
            }
        }
        Ok(findings)
    }

    /// Whether the rejection repeats with the mutant switched on. If not, the rejected statement came
    /// from another string that has the same text in it.
    fn confirms(
        &self,
        test: &Test,
        baseline: &Baseline,
        mutant: &SqlMutant,
    ) -> Result<bool, Error> {
        if mutant.switch.is_none() {
            return Ok(true);
        }
        let answer = self.ask(test, baseline, &[mutant], mutant.switch)?;
        Ok(!answer.rejected.is_empty())
    }

    /// Runs a test with the edits of these mutants in question, and with the `active` switch on.
    fn ask(
        &self,
        test: &Test,
        baseline: &Baseline,
        mutants: &[&SqlMutant],
        active: Option<Switch>,
    ) -> Result<Answer, Error> {
        if mutants.is_empty() {
            return Ok(Answer::default());
        }
        let session = Session::new(Shape::of_switches(self.slots))?;
        let mut code = Code::Unchanged;
        if let Some(switch) = active {
            session.activate(switch);
            code = Code::Mutated;
        }
        let question = Question {
            edits: &Vec::from_iter(mutants.iter().map(|mutant| mutant.sql)),
            session: Some(&session),
            limit: TimeLimit::patient(baseline.time),
            code,
        };
        question.ask(TestProcess::new(
            test,
            baseline.setup.clone(),
            &self.pool.isolation,
        )?)
    }

    /// The mutants that a database may reject where lab cannot see it, each with the reason.
    fn unseen(&self, builder: &Builder, findings: &Findings) -> BTreeMap<MutantId, String> {
        let (runtime, mut unseen) = (&builder.cargo.runtime, BTreeMap::new());
        let (loss, mut is_any_unchecked) = (runtime.sqlite_loss(), false);
        for mutant in &self.mutants {
            let runs = self.pool.passing().map(|(.., baseline)| baseline);
            let runs = Vec::from_iter(runs.filter(|run| mutant.may_be_met_in(run)));
            if runs.is_empty() || findings.prepared.contains(&mutant.id) {
                continue;
            }
            if let Some(loss) = &loss {
                let reason = format!("a rejection of its SQL would count as a kill, as {loss}");
                unseen.insert(mutant.id, reason);
            } else if runs.iter().any(|run| run.activity.communicated) {
                unseen.insert(mutant.id, MAY_GO_TO_SERVER.into());
            } else {
                is_any_unchecked = true;
            }
        }
        if is_any_unchecked && !runtime.wraps_sqlite() {
            builder.progress.remark(
                "the subject has SQL and no SQLite, so an edit that another database rejects counts \
                 as killed; `--exclude-operator sql` leaves such edits out",
            );
        }
        unseen
    }
}

impl SqlMutant<'_> {
    fn may_be_met_in(&self, run: &Baseline) -> bool {
        self.switch.is_none_or(|switch| run.reaches(&switch))
    }
}
