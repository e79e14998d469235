//! A subject that is built, with its lines and the rules for running its code.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::Maven;
use lab_model::Progress;
use lab_producer::cache::{self, Reservation};
use lab_producer::isolation::{Code, Isolation, Permissions};
use lab_producer::{Context, Error, Selection, files};

use crate::build::{self, Build};
use crate::harness::{read_table, write_table};
use crate::jvm::{self, Draft};
use crate::points::{self, Point};
use crate::test_reads::TestReads;
use crate::{Java, copy, identify};

const DEFAULT_TIMEOUT: u32 = 120;

pub struct Project<'a> {
    pub context: &'a Context<'a>,
    pub progress: &'a dyn Progress,
    pub selection: &'a Selection,
    /// Whether it is a published artifact, and no folder.
    pub is_published: bool,
    /// The copy of the subject's folder.
    pub root: PathBuf,
    /// What lasts while the subject is the same.
    pub work: PathBuf,
    pub build: Build,
    /// Those that are measured.
    pub points: Vec<Point>,
    /// The rules for every JVM that runs the subject's code.
    pub isolation: Isolation,
    /// What the build and the tests have read that the digest does not cover.
    pub reads: TestReads,
    /// For each suite, the measured classes that its tests load, each with its module.
    loaded: Vec<HashMap<String, usize>>,
    _reservation: Reservation,
}

impl<'a> Project<'a> {
    pub fn open(java: Java<'a>) -> Result<Self, Error> {
        let digest = identify(java)?.digest;
        let reservation = cache::reserve(java.context, java.subject)?;
        let scratch = reservation.scratch.clone();
        let build = Build::open(java, &digest, &scratch)?;
        for remark in &build.remarks {
            java.context.progress.remark(remark);
        }
        let isolation = Isolation::new(&scratch, &[copy::tree(&scratch)], java.selection())?;
        if !isolation.sees_runs() {
            // Nothing will undo what tests write, so the next command needs a new copy.
            files::remove(&scratch.join(build::RECORD))?;
        }
        let mut project = Self {
            context: java.context,
            progress: java.context.progress,
            selection: &java.subject.selection,
            is_published: matches!(java.maven, Maven::Artifact(_)),
            root: copy::root(&scratch, java.maven),
            work: scratch.join("work"),
            reads: TestReads::new(build.inputs(), isolation.sees_runs(), &scratch),
            points: Vec::new(),
            loaded: Vec::new(),
            build,
            isolation,
            _reservation: reservation,
        };
        if let Some(repository) = project.repository() {
            project.reads.ignore(&repository);
        }
        project.points = points::find(&project)?;
        for suite in 0..project.build.suites.len() {
            project.add_line_table(suite)?;
        }
        Ok(project)
    }

    /// The points that a suite can reach, as a table for our programs.
    pub fn line_table(&self, suite: usize) -> PathBuf {
        self.work.join(format!("lines-{suite}"))
    }

    /// Whether the tests of a suite load this measured class from this module.
    pub fn loads(&self, suite: usize, module: usize, class: &str) -> bool {
        self.loaded[suite].get(class) == Some(&module)
    }

    /// How many tests may run at once.
    pub fn threads(&self) -> usize {
        if self.selection.serial {
            1
        } else {
            rayon::current_num_threads()
        }
    }

    /// Fails if this system cannot keep a JVM that runs a mutant from doing harm.
    pub fn check_confinement(&self) -> Result<(), Error> {
        if self.isolation.can_allow_writes() {
            return Ok(());
        }
        Err((self.isolation).cannot_confine("a JVM that runs a mutant must write files"))
    }

    /// How long a test may take on the unchanged code.
    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.selection.timeout.unwrap_or(DEFAULT_TIMEOUT).into())
    }

    /// Maven's local repository, which holds JUnit 4 in `junit/junit/VERSION`.
    fn repository(&self) -> Option<PathBuf> {
        let mut folders = self.build.tools.iter().flat_map(|jar| jar.ancestors());
        let junit = folders.find(|folder| folder.ends_with("junit/junit"))?;
        Some(junit.parent()?.parent()?.into())
    }

    /// Runs one of our programs that turns a table into another. `command` gets the paths of both,
    /// and `purpose` completes "cannot" in an error.
    pub fn ask(
        &self,
        purpose: &str,
        rows: impl Iterator<Item = String>,
        command: impl Fn(&Draft, [&Path; 2]) -> Result<Command, Error>,
    ) -> Result<Vec<Vec<String>>, Error> {
        let input = self.work.join("question");
        write_table(&input, rows)?;
        let limit = (self.timeout()).max(Duration::from_secs(DEFAULT_TIMEOUT.into()));
        let ran = (self.isolation).run(&mut Permissions::default(), Code::Unchanged, |policy| {
            let draft = Draft::new(self)?;
            let output = draft.path("answer");
            let command = command(&draft, [&input, &output]).map_err(std::io::Error::other)?;
            let (ended, activity) = jvm::run_to_end(self, command, &policy, &draft, limit)?;
            Ok((ended.map(|()| read_table(&output)), activity))
        });
        let (answer, _) = ran.map_err(|cause| jvm::failure(self, cause))?;
        self.isolation.check_free_space()?;
        answer.map_err(|report| Error::Unusable(format!("cannot {purpose}:\n{report}")))
    }

    fn add_line_table(&mut self, suite: usize) -> Result<(), Error> {
        let Build {
            modules, suites, ..
        } = &self.build;
        let (mut loaded, mut rows) = (HashMap::new(), BTreeSet::new());
        for points in (self.points).chunk_by(|a, b| (a.module, &a.class) == (b.module, &b.class)) {
            let Point { module, class, .. } = &points[0];
            if suites[suite].loads(class, &modules[*module].classes) {
                loaded.insert(class.clone(), *module);
                for Point { method, line, .. } in points {
                    rows.insert(format!("{class}\t{method}\t{}", line.file));
                }
            }
        }
        self.loaded.push(loaded);
        write_table(&self.line_table(suite), rows)
    }
}
