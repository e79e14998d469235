//! How much of the program state the probes could read.

use std::collections::BTreeMap;

use lab_model::{Omission, Omitted, Reads};
use lab_psc_collector::Probe;

use crate::session::Recorded;

/// Each probe with the name of its file, by its slot.
pub(super) type PlacedProbes<'a> = BTreeMap<u32, (&'a str, Probe)>;

/// Counts how fully each variable could be read at each executed probe, and adds an omission for
/// each variable that could not be read at all.
pub(super) fn count_reads<'a>(
    placed: &PlacedProbes,
    records: impl Iterator<Item = (&'a u32, &'a Recorded)>,
    omissions: &mut Vec<Omission>,
) -> Reads {
    let mut merged: BTreeMap<u32, (u64, u64, u64)> = BTreeMap::new();
    for (slot, record) in records {
        let (count, opaque, partial) = merged.entry(*slot).or_default();
        *count = record.reads;
        *opaque |= record.opaque;
        *partial |= record.partial;
    }
    let mut reads = Reads::default();
    let mut unseen: BTreeMap<(&str, u32, &str, &str), u32> = BTreeMap::new();
    for (slot, (count, opaque, partial)) in merged {
        let (file, probe) = &placed[&slot];
        let mut note =
            |name, reason| *unseen.entry((file, probe.line, name, reason)).or_default() += 1;
        for (index, name) in probe.read.iter().enumerate().take(count as usize) {
            let bit = 1 << index.min(63);
            if opaque & bit != 0 {
                reads.opaque += 1;
                note(name, "its value is opaque");
            } else if partial & bit != 0 {
                reads.partial += 1;
            } else {
                reads.whole += 1;
            }
        }
        for name in &probe.left_out {
            reads.left_out += 1;
            note(name, "it is moved, borrowed or out of reach there");
        }
    }
    for ((file, line, name, reason), amount) in unseen {
        omissions.push(Omission::new(Omitted::Variable, name, reason).at(file, line, amount));
    }
    reads
}
