use consistency::{policy, Action, Context, ContextId, Inconsistency, Instruction, Link};

/// An inconsistency at 100 s among contexts with these sources and times, numbered from 0.
fn among(contexts: &[(&str, u64)]) -> Inconsistency {
    let contexts = contexts
        .iter()
        .map(|(source, time)| Context::new(source, *time, ["ann", "in", "lab"]));
    Inconsistency {
        rule: "rule".into(),
        link: Link::new(),
        contexts: (0..).map(ContextId).zip(contexts).collect(),
        time: 100,
    }
}

fn discard(id: u64) -> Action {
    Action::Discard(ContextId(id))
}

#[test]
fn latest_and_oldest_go_by_the_time_of_sensing_and_then_by_arrival() {
    let found = among(&[("a", 9), ("a", 2), ("a", 9), ("a", 2), ("a", 5)]);
    assert_eq!(policy::drop_latest(&found), [discard(2)]);
    assert_eq!(policy::drop_oldest(&found), [discard(1)]);
}

#[test]
fn dropping_all_spares_no_context() {
    assert_eq!(
        policy::drop_all(&among(&[("a", 1), ("b", 2)])),
        [discard(0), discard(1)]
    );
}

#[test]
fn the_least_trusted_source_loses_and_an_unranked_one_most_of_all() {
    let mut trust = policy::trust(&["gate", "infrared"]);
    assert_eq!(trust(&among(&[("infrared", 1), ("gate", 2)])), [discard(0)]);
    assert_eq!(
        trust(&among(&[("radio", 1), ("infrared", 2)])),
        [discard(0)]
    );
}

#[test]
fn no_policy_acts_on_a_violation_that_names_no_context() {
    let found = among(&[]);
    assert_eq!(policy::drop_oldest(&found), []);
    assert_eq!(policy::trust(&[])(&found), []);
    assert_eq!(policy::blame_source(policy::drop_latest, 1, 1)(&found), []);
}

#[test]
fn only_the_source_of_a_discarded_context_is_told_to_recalibrate() {
    let actions =
        policy::blame_source(policy::drop_latest, 0, 30)(&among(&[("gate", 1), ("radio", 2)]));
    assert_eq!(
        actions,
        [
            discard(1),
            Action::Instruct("radio".into(), Instruction::Recalibrate)
        ]
    );
}

#[test]
fn strikes_are_counted_for_each_source_and_start_again_after_a_suspension() {
    let mut blame = policy::blame_source(policy::drop_all, 2, 30);
    let suspended = ["a", "b", "a", "a", "b", "a"].map(|source| {
        blame(&among(&[(source, 1)])).contains(&Action::Instruct(
            source.into(),
            Instruction::SuspendUntil(130),
        ))
    });
    assert_eq!(suspended, [false, false, true, false, true, true]);
}
