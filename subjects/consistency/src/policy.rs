//! Ready-made ways to resolve an inconsistency. Any closure of the same shape is a policy too.

use std::collections::BTreeMap;

use crate::{Action, Inconsistency, Instruction, Seconds};

/// Discards the context that was sensed last, or of several the one that arrived last.
pub fn drop_latest(found: &Inconsistency) -> Vec<Action> {
    let latest = found
        .contexts
        .iter()
        .max_by_key(|(_, context)| context.time);
    Vec::from_iter(latest.map(|(id, _)| Action::Discard(*id)))
}

/// Discards the context that was sensed first, or of several the one that arrived first.
pub fn drop_oldest(found: &Inconsistency) -> Vec<Action> {
    let oldest = found
        .contexts
        .iter()
        .min_by_key(|(_, context)| context.time);
    Vec::from_iter(oldest.map(|(id, _)| Action::Discard(*id)))
}

/// Discards every context that is involved.
pub fn drop_all(found: &Inconsistency) -> Vec<Action> {
    found
        .contexts
        .keys()
        .copied()
        .map(Action::Discard)
        .collect()
}

/// Discards the context of the least trusted source, or of several the one that arrived last.
/// `ranking` starts with the most trusted, and a source that it lacks comes after all others.
pub fn trust(ranking: &[&str]) -> impl FnMut(&Inconsistency) -> Vec<Action> {
    let ranking = Vec::from_iter(ranking.iter().map(|source| source.to_string()));
    move |found| {
        let worst = found.contexts.iter().max_by_key(|(_, context)| {
            let rank = ranking.iter().position(|source| *source == context.source);
            rank.unwrap_or(ranking.len())
        });
        Vec::from_iter(worst.map(|(id, _)| Action::Discard(*id)))
    }
}

/// Follows `policy`, and holds each discarded context against its source. The source is told to
/// recalibrate, and with every `strikes`-th such context it is suspended for `pause` too. With 0
/// strikes it never is.
pub fn blame_source(
    mut policy: impl FnMut(&Inconsistency) -> Vec<Action>,
    strikes: u32,
    pause: Seconds,
) -> impl FnMut(&Inconsistency) -> Vec<Action> {
    let mut counts: BTreeMap<String, u32> = BTreeMap::new();
    move |found| {
        let mut actions = policy(found);
        for (id, context) in &found.contexts {
            if !actions.contains(&Action::Discard(*id)) {
                continue;
            }
            let source = &context.source;
            actions.push(Action::Instruct(source.clone(), Instruction::Recalibrate));
            let count = counts.entry(source.clone()).or_default();
            *count = count.saturating_add(1);
            if *count == strikes {
                *count = 0;
                let suspension = Instruction::SuspendUntil(found.time.saturating_add(pause));
                actions.push(Action::Instruct(source.clone(), suspension));
            }
        }
        actions
    }
}
