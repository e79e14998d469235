//! The conditions under which tests are run: the confinement of all, and the setup of each.

use lab_producer::isolation::{Isolation, Pace, Permissions};
use lab_producer::{Error, Shortcut, files};
use serde::{Deserialize, Serialize};
use tracing::debug;

use crate::build::{Builder, Test};

/// How a test must be run so that it ends as it does under `cargo test`.
#[derive(Clone, Default)]
pub(crate) struct Setup {
    pub neighbours: Neighbours,
    pub permissions: Permissions,
    pub caps: WidenedCaps,
    /// Whether the test runs without cargo's folders of libraries, in which it finds nothing.
    pub skips_library_path: bool,
    /// How the test's last pass on the unchanged code spent its time. `None` before the first.
    pub pace: Option<Pace>,
}

/// The other tests that run in the same process as a test, one after another.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) enum Neighbours {
    #[default]
    None,
    /// The named tests of the same binary run first, in the test's process. They sort before it.
    Earlier(Vec<String>),
    /// All tests of the binary, which is then started without arguments.
    All,
}

/// Which of lab's caps on stack, file size and memory are widened, because a run has hit them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct WidenedCaps {
    /// Whether the stack limit is raised, as instrumented frames are larger. A pass with more stack
    /// does not prove that the code passes without instrumentation too.
    pub stack: bool,
    pub file_size: bool,
    /// Whether the memory limit is raised: the test runs alone, with the share of all threads.
    pub memory: bool,
}

impl Setup {
    pub fn with_neighbours(neighbours: Neighbours) -> Self {
        Self {
            neighbours,
            ..Self::default()
        }
    }
}

/// Sets up the confinement for these tests of a project.
pub(crate) fn isolate(builder: &Builder, tests: &[Test]) -> Result<Isolation, Error> {
    let (scratch, selection) = (&builder.cargo.scratch, &builder.cargo.selection);
    let own =
        ["tree", "target", "doctests", "artifacts", "resolved"].map(|name| scratch.join(name));
    for folder in &own {
        files::create_folder(folder)?;
    }
    let mut isolation = Isolation::new(scratch, &own, selection)?;
    let nested_target = builder.workspace.join("target");
    files::create_folder(&nested_target)?;
    isolation.nested_targets.push(nested_target);
    isolation.linked_copy = Some(builder.bulk.clone());
    // One job on a machine with more cores asks for one run at a time.
    let has_one_core = std::thread::available_parallelism().is_ok_and(|cores| cores.get() == 1);
    let may_overlap = rayon::current_num_threads() > 1 || has_one_core;
    isolation.overlaps = may_overlap && builder.context.takes(Shortcut::Overlapping);
    isolation.finds_deadlocks = builder.context.takes(Shortcut::Deadlocks);
    isolation.shortens_loading =
        isolation.sees_all_reads() && builder.context.takes(Shortcut::Loading);
    let launches = tests.iter().map(|test| &test.binary.launch);
    let mut thread_counts = launches.filter_map(|launch| launch.get("RUST_TEST_THREADS"));
    if thread_counts.any(|count| count == "1") {
        debug!("tests run one at a time, as RUST_TEST_THREADS asks");
        isolation.make_serial();
    }
    Ok(isolation)
}
