//! The lines and states of proc macros, credited to the tests whose compilation expands them.

use std::collections::BTreeMap;

use lab_model::TestId;
use lab_producer::{Error, StateSettings};
use lab_runtime::layout::Header;

use super::record::{ProbeRecords, TestRecord, probe_records};
use crate::build::Builder;
use crate::expansion::survey::{Instruments, Survey};
use crate::expansion::users::Users;
use crate::run::pool::Pool;
use crate::session::{Notes, Session, Shape};

/// Expands each user of the macros twice, and adds what the probes show to the records of the tests.
pub(super) fn add_to_records(
    builder: &Builder,
    users: &Users,
    pool: &mut Pool<TestRecord>,
    shape: Shape,
    settings: &StateSettings,
) -> Result<(), Error> {
    for is_first in [true, false] {
        let instruments = Instruments::<(ProbeRecords, Notes)> {
            prepare: &|session: &Session| {
                session.set(Header::Depth, settings.depth.into());
                session.enable_marks(is_first);
            },
            read: &|session| (probe_records(session), session.notes()),
            shape,
        };
        let survey = Survey::take(builder, users, pool, &instruments)?;
        // Most expansions go to all tests of a binary, so those with the same tests are merged first.
        let mut merged = BTreeMap::<&[TestId], TestRecord>::new();
        for (_, expansion) in survey.expansions() {
            let (probes, notes) = &expansion.shown;
            let record = merged.entry(&expansion.tests).or_default();
            record.add(true, probes, notes, settings.cap);
        }
        for (tests, shown) in merged {
            for test in tests {
                if let Ok(record) = &mut pool.tests[test.0 as usize].1 {
                    record.add(is_first, &shown.first, &shown.notes, settings.cap);
                }
            }
        }
    }
    Ok(())
}
