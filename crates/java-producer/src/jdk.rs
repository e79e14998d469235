//! The home of the JDK's programs.

use std::env::join_paths;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use lab_workshop::{Error, files, last_lines};

const OLDEST: u32 = 17;
/// Runs are short and many, so start-up counts for more than the best code. Each must also behave
/// alike on every machine.
pub const OPTIONS: [&str; 10] = [
    // The heap may grow as far as it does under Maven.
    "-Xms32m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-XX:+ErrorFileToStderr",
    "-Dfile.encoding=UTF-8",
    "-Duser.language=en",
    "-Duser.country=US",
    "-Duser.timezone=UTC",
    "-Djava.awt.headless=true",
];

/// That of `JAVA_HOME`, as Maven takes it, or else the one on the path.
pub fn program(name: &str) -> Command {
    match std::env::var_os("JAVA_HOME").filter(|it| !it.is_empty()) {
        Some(home) => Command::new(Path::new(&home).join("bin").join(name)),
        None => Command::new(name),
    }
}

/// Such as `javac 17.0.15`.
pub fn version() -> Result<String, Error> {
    let fix = format!("install a JDK {OLDEST} or later, and put it on the PATH or in JAVA_HOME");
    let output = lab_process::output(program("javac").arg("-version"))
        .map_err(|cause| Error::Unusable(format!("cannot start javac: {cause}; {fix}")))?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let version = text
        .lines()
        .find(|it| it.starts_with("javac "))
        .unwrap_or(text.trim());
    let major = version
        .split([' ', '.', '-'])
        .nth(1)
        .and_then(|it| it.parse().ok());
    match major >= Some(OLDEST) {
        true => Ok(version.into()),
        false => Err(Error::Unusable(format!("the JDK is `{version}`; {fix}"))),
    }
}

/// A JVM with assertions on. The main class comes next.
pub fn java(class_path: &[PathBuf]) -> Result<Command, Error> {
    let mut command = program("java");
    command
        .args(OPTIONS)
        .args(["-ea", "-cp"])
        .arg(joined(class_path)?);
    Ok(command)
}

/// With the names of variables. The inner error is what the compiler said.
pub fn compile(
    sources: &[PathBuf],
    class_path: &[PathBuf],
    source_path: &Path,
    into: &Path,
) -> Result<Result<(), String>, Error> {
    files::create_folder(into)?;
    let mut command = program("javac");
    command.args([
        "-J-XX:TieredStopAtLevel=1",
        "-J-XX:+UseSerialGC",
        "-g",
        "-nowarn",
        "-proc:none",
        "-encoding",
        "UTF-8",
    ]);
    // The default links each concatenation anew in each class loader, which is slow.
    command
        .args(["-XDstringConcat=inline", "-Xmaxerrs", "5", "-cp"])
        .arg(joined(class_path)?);
    command
        .arg("-sourcepath")
        .arg(source_path)
        .arg("-d")
        .arg(into);
    run(command.args(sources))
}

/// The inner error is the end of what it printed.
pub fn run(command: &mut Command) -> Result<Result<(), String>, Error> {
    let output = lab_process::output(command)
        .map_err(|it| Error::start(&command.get_program().to_string_lossy(), it))?;
    Ok(match output.status.success() {
        true => Ok(()),
        false => Err(last_lines(&[output.stdout, output.stderr].concat())),
    })
}

pub fn joined(paths: &[PathBuf]) -> Result<OsString, Error> {
    join_paths(paths).map_err(|_| {
        Error::Input(
            "a class path cannot hold a colon; set LAB_CACHE to a folder without one".into(),
        )
    })
}
