use lab_runtime::sql::events::{Access, Change, Control, Event, Extent, Run, Seen};
use lab_runtime::sql::plan::Action;

use super::{Code, Function, Trace, TracedTest, associate};

const INSERT: &str = "INSERT INTO t VALUES (?)";
const SELECT: &str = "SELECT n FROM t";

fn access() -> Access {
    Access {
        table: "t".into(),
        columns: vec!["n".into()],
        has_happened: true,
        ..Access::default()
    }
}

/// The function in this slot writes the only row.
fn write(slot: u32) -> Run {
    Run {
        text: INSERT.into(),
        callers: vec![slot],
        definitions: vec![(access(), Action::Insert, Extent::Listed)],
        changes: vec![Change {
            access: 0,
            keys: [1, 1],
        }],
        ..Run::default()
    }
}

/// The function in slot 2 reads the only row.
fn read() -> Run {
    Run {
        text: SELECT.into(),
        callers: vec![2],
        uses: vec![Some(access())],
        seen: vec![Seen {
            result_row: 0,
            access: 0,
            key: 1,
        }],
        fetched: 1,
        ..Run::default()
    }
}

fn control(control: Control, savepoint: &str) -> Run {
    let savepoint = savepoint.into();
    Run {
        control,
        savepoint,
        ..Run::default()
    }
}

/// The run is on this connection, whose transaction stays open.
fn within(connection: u64, run: Run) -> Run {
    Run {
        connection,
        is_in_transaction: true,
        ..run
    }
}

/// Checks which of the writers `a` and `b` reach the reader `c` by value, and how many statements
/// are named.
#[track_caller]
fn check(runs: impl IntoIterator<Item = Run>, writers: &str, named: usize) {
    let function = |(slot, (name, sql)): (u32, (&str, &str))| Function {
        slot,
        name: name.into(),
        file: "lib.rs".into(),
        line: slot + 1,
        strings: vec![(slot + 1, sql.into())],
    };
    let code = Code {
        functions: (0..)
            .zip([("a", INSERT), ("b", INSERT), ("c", SELECT)])
            .map(function)
            .collect(),
        other_strings: vec![SELECT.into()],
    };
    let declared = [Event::Declared("CREATE TABLE t (n)".into())];
    let events = runs.into_iter().map(|run| Event::Ran(run.into()));
    let trace = &Trace::of_events(declared.into_iter().chain(events));
    let found = associate(
        &code,
        &[TracedTest {
            trace,
            entered: vec![2],
        }],
    );
    let values = &found.observed["db_value"];
    // `b` has its goal whether or not it ran.
    assert_eq!(values.goals(), 2);
    let writer = |site: u32| values.sites[site as usize].name.split('`').nth(3).unwrap();
    let met = String::from_iter(values.tests[0].iter().map(|shown| writer(shown.site)));
    assert_eq!((met.as_str(), found.omissions.len()), (writers, named));
}

#[test]
fn a_value_comes_from_its_last_writer_if_its_row_is_fetched() {
    check([write(0), read()], "a", 0);
    check([write(0), write(1), read()], "b", 0);
    check(
        [
            write(0),
            Run {
                fetched: 0,
                ..read()
            },
        ],
        "",
        0,
    );
}

#[test]
fn a_transaction_sees_its_snapshot_and_its_own_writes() {
    let begin = || within(1, Run::default());
    check(
        [
            write(0),
            begin(),
            within(1, read()),
            write(1),
            within(1, read()),
        ],
        "a",
        0,
    );
    check(
        [write(0), begin(), within(1, write(1)), within(1, read())],
        "b",
        0,
    );
    check([write(0), begin(), within(1, write(1)), read()], "a", 0);
}

#[test]
fn only_a_commit_or_a_release_keeps_a_write() {
    let ended_by = |last| [write(0), within(0, write(1)), control(last, ""), read()];
    check(ended_by(Control::Commit), "b", 0);
    check(ended_by(Control::Release), "b", 0);
    check(ended_by(Control::None), "a", 0);
}

#[test]
fn a_rollback_goes_to_the_latest_savepoint_of_its_name() {
    let (save, back) = (
        control(Control::Savepoint, "s"),
        control(Control::RollBackTo, "s"),
    );
    let open = [save.clone(), write(0), save, write(1), back].map(|run| within(0, run));
    check(
        open.into_iter()
            .chain([control(Control::Commit, ""), read()]),
        "a",
        0,
    );
}

#[test]
fn a_statement_on_a_worker_belongs_to_the_waiting_function_that_holds_its_text() {
    let on_worker = |run, tasks: &[u32]| Run {
        callers: Vec::new(),
        tasks: tasks.into(),
        ..run
    };
    check([on_worker(write(0), &[2, 1]), read()], "b", 0);
    check([on_worker(write(0), &[0, 1]), read()], "a", 1);
    // The test has this text too.
    check([write(0), on_worker(read(), &[1])], "", 0);
}
