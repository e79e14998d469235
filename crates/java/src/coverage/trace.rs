//! Reads the rows that `Trace.java` writes: the states at each line, and the variables read.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use lab_model::{Line, LineId, Omission, Omitted, Reads};
use lab_producer::coverage::{LineRecord, LineRecords};

use crate::run::table::Row;

/// The lines and program states that the tracer, a Java debugger, saw in one run of one test.
#[derive(Default)]
pub struct Trace {
    pub records: LineRecords,
    /// The lines at which states were no longer recorded, as they ran very often with no new state.
    pub given_up: BTreeSet<LineId>,
}

/// Groups the tracer's rows by test. Rows about a line that is not among the sorted `lines` are
/// ignored.
pub fn by_test<'a>(rows: impl Iterator<Item = &'a Row>, lines: &[Line]) -> HashMap<&'a str, Trace> {
    let mut traces: HashMap<&str, Trace> = HashMap::new();
    for row in rows {
        let [_, file, number, test, hits, is_given_up, hashes] = &row[..] else {
            continue;
        };
        let (file, number) = (file.clone(), number.parse().unwrap_or(0));
        let Ok(index) = lines.binary_search(&Line { file, number }) else {
            continue;
        };
        let hashes = hashes.split(' ').flat_map(str::parse::<u64>).collect();
        let hits = hits.parse().unwrap_or(0);
        let (trace, line) = (traces.entry(test).or_default(), LineId(index as u32));
        trace.records.insert(line, LineRecord { hashes, hits });
        if is_given_up == "true" {
            trace.given_up.insert(line);
        } else {
            trace.given_up.remove(&line);
        }
    }
    traces
}

/// Counts the variables at each line by how much of their value could be hashed at worst: all, a
/// part or none. It adds an omission for each variable that could not be read.
pub fn variable_reads<'a>(
    rows: impl Iterator<Item = &'a Row>,
    omissions: &mut Vec<Omission>,
) -> Reads {
    let mut least: BTreeMap<[&String; 3], &str> = BTreeMap::new();
    for row in rows {
        if let [_, file, line, variable, extent] = &row[..] {
            // By name, "opaque" comes before "partial" and "whole".
            let known = least.entry([file, line, variable]).or_insert(extent);
            *known = extent.as_str().min(known);
        }
    }
    let mut reads = Reads::default();
    for ([file, line, variable], extent) in least {
        reads.whole += u64::from(extent == "whole");
        reads.partial += u64::from(extent == "partial");
        if extent == "opaque" {
            reads.opaque += 1;
            let omission = Omission::new(Omitted::Variable, variable, "its value is opaque");
            omissions.push(omission.at(file, line.parse().unwrap_or(0), 1));
        }
    }
    reads
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::table;

    const ROWS: &str = "read\tA.java\t3\tx\twhole\nread\tA.java\t3\tx\topaque\n\
                        read\tA.java\t5\tx\twhole\nread\tA.java\t5\ty\tpartial\n\
                        line\tA.java\t5\tT#a\t9\ttrue\t20 10\nline\tA.java\t4\tT#b\t1\tfalse\t7\n";

    #[test]
    fn states_are_kept_for_the_measured_lines_only() {
        let file = || "A.java".to_owned();
        let lines = [3, 5].map(|number| Line {
            file: file(),
            number,
        });
        let rows = table::parse(ROWS);
        let traces = by_test(rows.iter(), &lines);
        assert_eq!(Vec::from_iter(traces.keys()), [&"T#a"]);
        let record = &traces["T#a"].records[&LineId(1)];
        assert_eq!((record.hits, &record.hashes), (9, &[10, 20].into()));
        assert_eq!(traces["T#a"].given_up, [LineId(1)].into());
    }

    #[test]
    fn a_variable_that_was_once_opaque_counts_as_opaque() {
        let mut omissions = Vec::new();
        let reads = variable_reads(table::parse(ROWS).iter(), &mut omissions);
        assert_eq!([reads.whole, reads.partial, reads.opaque], [1, 1, 1]);
        let opaque = Omission::new(Omitted::Variable, "x", "its value is opaque");
        assert_eq!(omissions, [opaque.at("A.java", 3, 1)]);
    }
}
