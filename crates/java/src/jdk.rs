//! The home of the JDK's programs.

use std::env::join_paths;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use lab_producer::{Error, files, last_lines};

const OLDEST: u32 = 17;
const COLLECTOR: &str = "-XX:+UseSerialGC";
/// Runs are short and many, so start-up counts for more than the best code. The heap may grow as far
/// as it does under Maven.
const QUICK_START: [&str; 4] = [
    COLLECTOR,
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-XX:+ErrorFileToStderr",
];
/// Variables whose options every JVM takes.
const OPTION_VARIABLES: [&str; 3] = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];
/// Options under which a JVM behaves alike on every machine.
pub const PORTABLE: [&str; 6] = [
    "-ea",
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

/// Whether this `java` is new enough for our programs. One that does not give its release may be.
pub fn can_run_harness(java: &Path) -> bool {
    let java = java.canonicalize().unwrap_or(java.into());
    let homes = java.ancestors().skip(2).take(2);
    let mut releases = homes.flat_map(|home| std::fs::read_to_string(home.join("release")));
    let major = releases.find_map(|release| {
        let (_, version) = release.split_once("JAVA_VERSION=\"")?;
        version.split(['.', '"', '-']).next()?.parse::<u32>().ok()
    });
    major.is_none_or(|major| major >= OLDEST)
}

/// Our options for a quick start, but for those that a JVM would refuse beside the user's.
pub fn quick_start(options: &[String]) -> Vec<&'static str> {
    let inherited = Vec::from_iter(OPTION_VARIABLES.iter().flat_map(std::env::var));
    let all = || (options.iter().chain(&inherited)).flat_map(|text| text.split_whitespace());
    let mut ours = Vec::from(QUICK_START);
    if all().any(|option| option.starts_with("-XX:+Use") && option.ends_with("GC")) {
        ours.retain(|option| *option != COLLECTOR);
    }
    if !all().any(|option| option.starts_with("-Xm")) {
        ours.push("-Xms32m");
    }
    ours
}

/// A JVM for our programs and PIT. The main class comes next.
pub fn java(class_path: &[PathBuf]) -> Result<Command, Error> {
    let mut command = program("java");
    command.args(quick_start(&[])).args(PORTABLE);
    command.arg("-cp").arg(joined(class_path)?);
    Ok(command)
}

/// Keeps a git that the command starts from the user's repository, which a hook's variables name.
pub fn leave_repository(command: &mut Command) -> &mut Command {
    for name in [
        "GIT_DIR",
        "GIT_WORK_TREE",
        "GIT_COMMON_DIR",
        "GIT_INDEX_FILE",
        "GIT_OBJECT_DIRECTORY",
    ] {
        command.env_remove(name);
    }
    command
}

/// With the names of variables. The inner error is what the compiler said.
pub fn compile(
    sources: &[PathBuf],
    class_path: &[PathBuf],
    source_path: &Path,
    into: &Path,
    options: &[&str],
) -> Result<Result<(), String>, Error> {
    files::create_folder(into)?;
    let mut command = program("javac");
    command.args(quick_start(&[]).iter().map(|option| format!("-J{option}")));
    command.args(["-g", "-nowarn", "-proc:none", "-encoding", "UTF-8"]);
    // The default links each concatenation anew in each class loader, which is slow.
    command
        .args(["-XDstringConcat=inline", "-Xmaxerrs", "5", "-cp"])
        .arg(joined(class_path)?);
    command
        .arg("-sourcepath")
        .arg(source_path)
        .arg("-d")
        .arg(into);
    run(command.args(options).args(sources))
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
