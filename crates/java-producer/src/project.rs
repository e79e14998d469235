//! A subject that is built: its class path, its lines and its tests.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lab_model::{Line, Omission, Omitted, Progress};
use lab_workshop::cache::{self, Reservation};
use lab_workshop::globs::{self, Globs};
use lab_workshop::inputs;
use lab_workshop::isolation::{Code, Isolation, Needs};
use lab_workshop::{Error, Selection, Workshop, files};

use crate::build_reads::build_reads;
use crate::harness::{self, read_table, write_table};
use crate::jvm::{self, Draft};
use crate::maven::Mvn;
use crate::test_reads::TestReads;
use crate::{Java, build, identify, jdk};

/// It holds the digest of the subject that is built.
const STAMP: &str = "digest";
const DEFAULT_TIMEOUT: u32 = 120;

pub struct Project<'a> {
    pub workshop: &'a Workshop<'a>,
    pub progress: &'a dyn Progress,
    pub selection: &'a Selection,
    /// The copy, in which tests run.
    pub root: PathBuf,
    /// What lasts while the subject is the same.
    pub work: PathBuf,
    /// The subject, its tests and their libraries.
    pub class_path: Vec<PathBuf>,
    /// Our programs, JUnit and PIT.
    pub tools: Vec<PathBuf>,
    /// Those that are measured.
    pub points: Vec<Point>,
    /// The same, as a table for our programs.
    pub line_table: PathBuf,
    /// The rules for every JVM that runs the subject's code.
    pub isolation: Isolation,
    /// What the build and the tests have read that the digest does not cover.
    pub reads: TestReads,
    _reservation: Reservation,
}

/// A line in the line table of a method.
pub struct Point {
    pub class: String,
    /// With its descriptor.
    pub method: String,
    pub line: Line,
}

impl<'a> Project<'a> {
    pub fn open(java: Java<'a>) -> Result<Self, Error> {
        let digest = identify(java)?.digest;
        let reservation = cache::reserve(java.workshop, java.subject)?;
        let (root, work) = (
            build::root(&reservation.scratch),
            reservation.scratch.join("work"),
        );
        let [stamp, class_path, tools] = [STAMP, "class-path", "tools"].map(|it| work.join(it));
        let paths = |file| {
            Vec::from_iter(
                read_table(file)
                    .into_iter()
                    .map(|it| PathBuf::from(it.join("\t"))),
            )
        };
        let current_inputs = || inputs::record(&build_reads(&root, &paths(&class_path)));
        let stamp_text = || format!("{digest}{:?}", current_inputs());
        let is_built = std::fs::read(&stamp).is_ok_and(|it| it == stamp_text().as_bytes())
            && paths(&tools).iter().all(|it| it.exists());
        if !is_built {
            [&work, &root]
                .into_iter()
                .try_for_each(|it| files::remove(it))?;
            let mvn = Mvn {
                is_offline: java.selection().offline,
            };
            let built = build::build(java, mvn, &reservation.scratch)?;
            write_table(&class_path, built.iter().map(|it| it.to_string_lossy()))?;
            write_table(
                &tools,
                harness::build(mvn, &built, &work.join("harness"))?
                    .iter()
                    .map(|it| it.to_string_lossy()),
            )?;
            files::write(&stamp, stamp_text())?;
        }
        let own = std::slice::from_ref(&root);
        let isolation = Isolation::new(&reservation.scratch, own, java.selection())?;
        if !isolation.sees_runs() {
            // Nothing will undo what tests write, so the next command needs a new copy.
            files::remove(&stamp)?;
        }
        let mut project = Self {
            workshop: java.workshop,
            progress: java.workshop.progress,
            selection: &java.subject.selection,
            class_path: paths(&class_path),
            tools: paths(&tools),
            reads: TestReads::new(current_inputs(), isolation.sees_runs()),
            points: Vec::new(),
            line_table: work.join("lines"),
            root,
            work,
            isolation,
            _reservation: reservation,
        };
        project.reads.ignore(&project.work.with_file_name(""));
        if let Some(repository) = project.repository() {
            project.reads.ignore(&repository);
        }
        project.points = project.find_points()?;
        let row = |it: &Point| format!("{}\t{}\t{}", it.class, it.method, it.line.file);
        write_table(
            &project.line_table,
            BTreeSet::from_iter(project.points.iter().map(row)),
        )?;
        Ok(project)
    }

    /// The tests of the selected packages, sorted, and the classes whose tests could not be listed.
    pub fn tests(&self) -> Result<(Vec<String>, Vec<Omission>), Error> {
        let folder = self.root.join(build::TEST_CLASSES);
        let classes = build::in_packages(&folder, build::test_packages(self.selection), "class")?;
        let names = classes
            .iter()
            .map(|it| build::dotted(&files::relative(it, &folder).with_extension("")));
        let (mut tests, mut omissions) = (BTreeSet::new(), Vec::new());
        for row in self.ask("Lister", &self.plain_class_path(), names)? {
            match &row[..] {
                [test, error] if error.is_empty() => _ = tests.insert(test.clone()),
                _ => omissions.push(Omission::new(
                    Omitted::Test,
                    &row[0],
                    format!("its class cannot be read: {}", row[1..].concat()),
                )),
            }
        }
        let tests = Vec::from_iter(tests);
        let matches = |filter: &&String| {
            tests
                .iter()
                .any(|it| self.selection.matches_test(filter, it, it))
        };
        if let Some(filter) = self.selection.tests.iter().find(|it| !matches(it)) {
            return Err(Error::unmatched(filter, "test", &tests));
        }
        Ok((tests, omissions))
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

    /// For a JVM that loads the subject itself. JUnit is ours, and PIT's libraries hide none of its.
    pub fn plain_class_path(&self) -> Vec<PathBuf> {
        [&self.junit()[..], &self.class_path, &self.tools].concat()
    }

    pub fn junit(&self) -> Vec<PathBuf> {
        let is_junit = |it: &&PathBuf| {
            let name = it.file_name().and_then(OsStr::to_str).unwrap_or_default();
            ["junit", "opentest4j", "apiguardian"]
                .iter()
                .any(|it| name.starts_with(it))
        };
        self.tools.iter().filter(is_junit).cloned().collect()
    }

    /// Maven's local repository, which holds JUnit 4 in `junit/junit/VERSION`.
    fn repository(&self) -> Option<PathBuf> {
        let mut folders = self.tools.iter().flat_map(|jar| jar.ancestors());
        let junit = folders.find(|folder| folder.ends_with("junit/junit"))?;
        Some(junit.parent()?.parent()?.into())
    }

    /// Runs one of our programs that turns a table into another.
    fn ask(
        &self,
        program: &str,
        class_path: &[PathBuf],
        rows: impl Iterator<Item = String>,
    ) -> Result<Vec<Vec<String>>, Error> {
        let input = self.work.join("question");
        write_table(&input, rows)?;
        let limit = (self.timeout()).max(Duration::from_secs(DEFAULT_TIMEOUT.into()));
        let ran = (self.isolation).run(&mut Needs::default(), Code::Unchanged, |policy| {
            let draft = Draft::new(self)?;
            let output = draft.path("answer");
            let mut command = jdk::java(class_path).map_err(std::io::Error::other)?;
            command.arg(draft.option());
            command.arg(format!("mutationlab.{program}"));
            command.args([&input, &output]);
            let (ended, activity) = jvm::run_to_end(self, command, &policy, &draft, limit)?;
            Ok((ended.map(|()| read_table(&output)), activity))
        });
        let (answer, _) = ran.map_err(|cause| jvm::failure(self, cause))?;
        self.isolation.check_free_space()?;
        answer.map_err(|report| {
            Error::Unusable(format!(
                "its classes cannot be read:\n{report}\nMake `mvn test` pass with this JDK."
            ))
        })
    }

    fn find_points(&self) -> Result<Vec<Point>, Error> {
        let classes = build::in_packages(
            &self.root.join(build::CLASSES),
            &self.selection.packages,
            "class",
        )?;
        let rows = self.ask(
            "LineTable",
            &self.tools,
            classes.iter().map(|it| it.to_string_lossy().into()),
        )?;
        let sources = build::in_packages(&self.root, &[], "java")?;
        let sources = Vec::from_iter(sources.iter().map(|it| files::relative(it, &self.root)));
        let mut points = Vec::new();
        for rows in rows.chunk_by(|a, b| a[2] == b[2]) {
            let usual = Path::new(build::SOURCES).join(&rows[0][2]);
            let elsewhere = || sources.iter().find(|it| it.ends_with(&rows[0][2]));
            let file = if sources.contains(&usual) {
                &usual
            } else {
                elsewhere().unwrap_or(&usual)
            };
            points.extend(rows.iter().map(|row| Point {
                class: row[0].clone(),
                method: row[1].clone(),
                line: Line {
                    file: file.to_string_lossy().into(),
                    number: row[3].parse().unwrap_or(0),
                },
            }));
        }
        let Selection {
            files,
            exclude_files,
            ..
        } = self.selection;
        let names = BTreeSet::from_iter(points.iter().map(|it| it.line.file.clone()));
        globs::check(files, &Vec::from_iter(names), "source file")?;
        let (taken, excluded) = (Globs::new(files)?, Globs::new(exclude_files)?);
        points.retain(|it| {
            (files.is_empty() || taken.matches(&it.line.file)) && !excluded.matches(&it.line.file)
        });
        match points.is_empty() {
            true => Err(Error::Unusable("the subject has no executable line; check the selected files, and compile it with -g".into())),
            false => Ok(points),
        }
    }
}
