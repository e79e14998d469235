//! The command lines of the JVMs that list and run a suite's tests.

use std::path::{Path, PathBuf};
use std::process::Command;

use lab_producer::{Error, StateSettings};

use super::jvm::JvmFolder;
use super::lines::line_table;
use super::session::Session;
use crate::build::suite::{Suite, junit_jars};
use crate::toolchain::jdk;

/// The name of the file in a JVM's folder to which the tracer writes the states.
pub const TRACE: &str = "trace";

/// What a JVM records while it runs tests.
#[derive(Clone, Copy)]
pub enum Mode<'a> {
    /// The JVM counts steps, which are turns of loops, so that it can stop an endless mutant.
    Steps,
    /// The JVM counts steps, and notes which lines each test reaches.
    Lines,
    /// The JVM runs under the tracer, a debugger that hashes the program state at each line.
    States(StateSettings),
    /// The JVM records nothing and runs one test. The folder `mutant`, which holds a mutated class,
    /// comes before the folder of the `original` classes on its class path.
    Alone {
        mutant: &'a Path,
        original: &'a Path,
    },
}

/// The command of a JVM that lists a suite's tests. `tables` are its input file, which names the
/// test classes, and its output file.
pub fn lister(suite: &Suite, folder: &JvmFolder, tables: [&Path; 2]) -> Result<Command, Error> {
    let mut command = suite_jvm(suite, &suite.plain_class_path(), folder)?;
    command.arg("mutationlab.Lister").args(tables);
    add_settings(suite, &mut command)?.args(suite.framework_names());
    Ok(command)
}

/// The command of a JVM that runs tests of the suite at this position in the build.
pub fn worker(
    session: &Session,
    position: usize,
    mode: Mode,
    folder: &JvmFolder,
) -> Result<Command, Error> {
    let suite = &session.build.suites[position];
    if let Mode::Alone { mutant, original } = mode {
        let mut class_path = suite.plain_class_path();
        if let Some(index) = class_path.iter().position(|entry| entry == original) {
            class_path.insert(index, mutant.into());
        }
        let mut alone = suite_jvm(suite, &class_path, folder)?;
        add_settings(suite, alone.arg("mutationlab.Alone"))?.args(suite.framework_names());
        return Ok(alone);
    }
    let class_path = worker_class_path(suite, &session.project.scratch);
    let mut worker = suite_jvm(suite, &class_path, folder)?;
    add_settings(suite, worker.arg("mutationlab.Worker"))?;
    let line_table = line_table(session, position);
    if let Mode::Lines = mode {
        worker.arg(&line_table);
    }
    let Mode::States(StateSettings { depth, cap, .. }) = mode else {
        return Ok(worker);
    };
    let kind = if session.is_together() {
        "together"
    } else {
        "traced"
    };
    worker.arg(&line_table).arg(kind);
    let mut tracer = jdk::java(&suite.tools)?;
    set_environment(suite, &mut tracer);
    tracer.arg("--add-opens=jdk.jdi/com.sun.tools.jdi=ALL-UNNAMED");
    tracer.args(["mutationlab.Tracer", &depth.to_string(), &cap.to_string()]);
    tracer.args([&line_table, &folder.path(TRACE)]);
    tracer.arg(worker.get_program()).args(worker.get_args());
    Ok(tracer)
}

/// The class path of a worker JVM itself, which loads each test through a class loader of its own.
fn worker_class_path(suite: &Suite, scratch: &Path) -> Vec<PathBuf> {
    // JUnit's classes may name the subject's libraries, but those must not replace our ASM.
    let mut asm = suite.tools.clone();
    asm.retain(|jar| {
        let name = jar.file_name().unwrap_or_default();
        name.as_encoded_bytes().starts_with(b"asm-")
    });
    // The subject comes last, for the tests that ask the system's class loader for a resource.
    let entries = suite.test_path().into_iter();
    let (subject, libraries) = entries.partition(|entry| entry.starts_with(scratch));
    let junit = junit_jars(&suite.tools);
    [junit, asm, libraries, suite.tools.clone(), subject].concat()
}

/// The `java` command with a suite's options and environment. The caller adds the main class.
fn suite_jvm(suite: &Suite, class_path: &[PathBuf], folder: &JvmFolder) -> Result<Command, Error> {
    let chosen = suite.java.as_ref();
    let mut command = chosen.map_or_else(|| jdk::program("java"), Command::new);
    command.args(jdk::quick_start(&suite.options));
    command.args(&suite.options).args(suite.mocking_agent());
    command.arg(folder.tmpdir_option());
    command.arg("-cp").arg(jdk::join_paths(class_path)?);
    set_environment(suite, &mut command);
    Ok(command)
}

fn add_settings<'a>(suite: &Suite, command: &'a mut Command) -> Result<&'a mut Command, Error> {
    let test_path = jdk::join_paths(&suite.test_path())?;
    Ok(command.arg(&suite.settings).arg(test_path))
}

fn set_environment(suite: &Suite, command: &mut Command) {
    command.current_dir(&suite.working_folder);
    for variable in &suite.variables {
        match variable.split_once('=') {
            Some((name, value)) => command.env(name, value),
            None => command.env_remove(variable),
        };
    }
}
