//! Sets incremental checking against checking each affected rule whole, on the same contexts.
//! Run it with `--release`. The arguments are the windows to try, in seconds.

use std::time::{Duration, Instant};

use consistency::{
    Checker, Context, Error, Formula, Link, Ontology, Pattern, Simulation, Strategy,
};

const SECONDS: u64 = 60;

struct Run {
    time: Duration,
    nodes: u64,
    /// The violations at the end of each second.
    violations: Vec<Vec<(String, Link)>>,
}

/// A rule with one quantifier, and two with a pair of them.
fn checker(strategy: Strategy, window: u64) -> Result<Checker, Error> {
    let mut checker = Checker::new(strategy, Ontology::default());
    checker.define_pattern("recent", Pattern::of("in").within(window))?;
    checker.define_pattern("latest", Pattern::of("in").within(0))?;
    let indoors = Formula::atom(["a"], |[a]| a.object.starts_with("room"));
    checker.add_rule("indoors", Formula::forall("a", "recent", indoors))?;
    let rivals = Formula::atom(["a", "b"], |[a, b]| {
        a.subject == b.subject && a.time == b.time
    });
    let agree = Formula::atom(["a", "b"], |[a, b]| a.object == b.object);
    let all_agree = Formula::forall("b", "recent", rivals.implies(agree));
    checker.add_rule("one place", Formula::forall("a", "recent", all_agree))?;
    let confirms = Formula::atom(["a", "b"], |[a, b]| {
        a.subject == b.subject && a.object == b.object && a.source != b.source
    });
    checker.add_rule(
        "confirmed",
        Formula::forall("a", "latest", Formula::exists("b", "recent", confirms)),
    )?;
    Ok(checker)
}

fn run(strategy: Strategy, window: u64, reports: &[Vec<Context>]) -> Result<Run, Error> {
    let (mut checker, mut violations) = (checker(strategy, window)?, Vec::new());
    let start = Instant::now();
    for (second, batch) in (1..).zip(reports) {
        checker.advance_to(second)?;
        for report in batch {
            checker.add(report.clone())?;
        }
        violations.push(checker.violations());
    }
    Ok(Run {
        time: start.elapsed(),
        nodes: checker.evaluated_nodes(),
        violations,
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = std::env::args().skip(1);
    let mut windows: Vec<u64> = arguments
        .map(|text| text.parse())
        .collect::<Result<_, _>>()?;
    if windows.is_empty() {
        windows = vec![0, 1, 4, 9, 19];
    }
    let mut world = Simulation::new(1, &["ann", "bob", "cy"], 5)?;
    world.add_sensor("infrared", 0)?;
    world.add_sensor("radio", 2)?;
    let reports = Vec::from_iter((0..SECONDS).map(|_| world.tick()));
    println!("contexts   nodes: whole  incremental  ratio   ms: whole  incremental  ratio");
    for window in windows {
        let whole = run(Strategy::WholeRule, window, &reports)?;
        let incremental = run(Strategy::Incremental, window, &reports)?;
        if whole.violations != incremental.violations {
            return Err("the two strategies disagree".into());
        }
        println!(
            "{:8} {:14} {:12} {:6.1} {:11.1} {:12.1} {:6.1}",
            reports[0].len() as u64 * (window.min(SECONDS - 1) + 1),
            whole.nodes,
            incremental.nodes,
            whole.nodes as f64 / incremental.nodes as f64,
            whole.time.as_secs_f64() * 1e3,
            incremental.time.as_secs_f64() * 1e3,
            whole.time.div_duration_f64(incremental.time),
        );
    }
    Ok(())
}
