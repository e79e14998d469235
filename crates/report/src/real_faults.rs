//! The real faults between two versions, as text.

use lab_model::text::abridged;
use lab_model::{ChangedItem, Dismissal, Outcome, RealFault, RealFaults};

use crate::{counted, one_line, visible};

/// How many triggers of a fault, and how many changes of each kind, the short form names.
const MAX_NAMED: usize = 10;

/// Each fault with its triggers, then the changes that are no fault, and last their numbers. The
/// long form cuts no list, and has each fault's patch.
pub fn text(found: &RealFaults, subject: &str, from: &str, is_long: bool) -> String {
    let most = if is_long { usize::MAX } else { MAX_NAMED };
    let mut paragraphs = Vec::new();
    for fault in &found.faults {
        paragraphs.push(describe(fault, most));
        paragraphs.extend(is_long.then(|| visible(fault.patch.trim_end())));
    }
    let mut counts = Vec::new();
    for status in Dismissal::ALL {
        let mut lines = Vec::new();
        for change in found
            .dismissed
            .iter()
            .filter(|change| change.status == status)
        {
            lines.push(match status {
                Dismissal::Unnoticed => place(&change.item),
                _ => format!("{}: {}", place(&change.item), change.reason),
            });
        }
        if !lines.is_empty() {
            counts.push(format!("{} {}", lines.len(), status.name()));
            paragraphs.push(format!(
                "{}{}",
                heading(status),
                indented(abridged(lines, most))
            ));
        }
    }
    let others = match &counts[..] {
        [] if found.faults.is_empty() => ", as no code differs".into(),
        [] => String::new(),
        _ => format!("; of the other changes, {}", counts.join(", ")),
    };
    let faults = counted(found.faults.len(), "fault");
    paragraphs.push(one_line(&format!(
        "{subject}: {faults} fixed since {from}{others}."
    )));
    paragraphs.join("\n\n")
}

fn describe(fault: &RealFault, most: usize) -> String {
    let mut lines = Vec::from_iter(fault.changes.iter().map(place));
    let first = if lines.is_empty() {
        String::new()
    } else {
        lines.remove(0)
    };
    for line in &mut lines {
        line.insert_str(0, "with ");
    }
    let triggers = fault.triggers.iter().map(|trigger| {
        let verb = match trigger.outcome {
            Outcome::Timeout => "does not end",
            Outcome::Crashed => "crashes",
            Outcome::Memory => "runs out of memory",
            _ => "fails",
        };
        format!("trigger: {} {verb}", trigger.test)
    });
    lines.extend(abridged(triggers, most));
    format!(
        "fault[{}]: {}{}",
        fault.id,
        one_line(&first),
        indented(lines)
    )
}

fn heading(status: Dismissal) -> &'static str {
    match status {
        Dismissal::Unviable => "No fault, as the old code no longer compiles (unviable):",
        Dismissal::Unnoticed => "No fault, as no test fails on the old code (unnoticed):",
        Dismissal::Unmeasured => "Not put back, or not run (unmeasured):",
    }
}

fn place(item: &ChangedItem) -> String {
    if item.name == item.file {
        return item.file.clone();
    }
    format!("{} at {}:{}", item.name, item.file, item.line)
}

fn indented(lines: Vec<String>) -> String {
    String::from_iter(lines.iter().map(|line| format!("\n  {}", one_line(line))))
}
