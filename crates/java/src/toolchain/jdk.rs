//! Finds and starts the programs of the JDK.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use lab_producer::{Error, files, last_lines};

const OLDEST_VERSION: u32 = 17;
const GARBAGE_COLLECTOR: &str = "-XX:+UseSerialGC";
/// JVM options that favour start-up time over peak speed, as test runs are short and many.
const QUICK_START: [&str; 4] = [
    GARBAGE_COLLECTOR,
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-XX:+ErrorFileToStderr",
];
/// The environment variables from which every JVM takes further options.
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

/// The command for a JDK program such as `javac`, from `JAVA_HOME` or else from the path.
pub fn program(name: &str) -> Command {
    match std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty()) {
        Some(home) => Command::new(Path::new(&home).join("bin").join(name)),
        None => Command::new(name),
    }
}

/// The version of the JDK, such as `javac 17.0.15`. Fails if the JDK is missing or too old.
pub fn version() -> Result<String, Error> {
    let fix =
        format!("install a JDK {OLDEST_VERSION} or later, and put it on the PATH or in JAVA_HOME");
    let output = lab_process::output(program("javac").arg("-version"))
        .map_err(|cause| Error::Unusable(format!("cannot start javac: {cause}; {fix}")))?;
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let (version, major) = parse_version(&printed);
    if major < Some(OLDEST_VERSION) {
        return Err(Error::Unusable(format!("the JDK is `{version}`; {fix}")));
    }
    Ok(version.into())
}

/// Finds the version line and the major version in the output of `javac -version`.
fn parse_version(printed: &str) -> (&str, Option<u32>) {
    let line = printed.lines().find(|line| line.starts_with("javac "));
    let version = line.unwrap_or(printed.trim());
    let major = version.split([' ', '.', '-']).nth(1);
    (version, major.and_then(|major| major.parse().ok()))
}

/// Whether this `java` is new enough for lab's Java programs. An unknown version is taken to be.
pub fn can_run_harness(java: &Path) -> bool {
    let java = java.canonicalize().unwrap_or(java.into());
    let homes = java.ancestors().skip(2).take(2);
    let mut releases = homes.flat_map(|home| std::fs::read_to_string(home.join("release")));
    let major = releases.find_map(|release| {
        let (_, version) = release.split_once("JAVA_VERSION=\"")?;
        version.split(['.', '"', '-']).next()?.parse::<u32>().ok()
    });
    major.is_none_or(|major| major >= OLDEST_VERSION)
}

/// The JVM options for a quick start, without those that clash with the user's `options`.
pub fn quick_start(options: &[String]) -> Vec<&'static str> {
    let mut given = options.to_vec();
    given.extend(OPTION_VARIABLES.iter().flat_map(std::env::var));
    let given = || given.iter().flat_map(|text| text.split_whitespace());
    let mut ours = Vec::from(QUICK_START);
    if given().any(|option| option.starts_with("-XX:+Use") && option.ends_with("GC")) {
        ours.retain(|option| *option != GARBAGE_COLLECTOR);
    }
    if !given().any(|option| option.starts_with("-Xm")) {
        ours.push("-Xms32m");
    }
    ours
}

/// The `java` command for PIT or one of lab's programs. The caller adds the main class.
pub fn java(class_path: &[PathBuf]) -> Result<Command, Error> {
    let mut command = program("java");
    command.args(quick_start(&[])).args(PORTABLE);
    command.arg("-cp").arg(join_paths(class_path)?);
    Ok(command)
}

/// Compiles Java sources, keeping the names of variables. The inner error is javac's report.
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
    command.args(["-XDstringConcat=inline", "-Xmaxerrs", "5"]);
    command.arg("-cp").arg(join_paths(class_path)?);
    command.arg("-sourcepath").arg(source_path);
    run(command.arg("-d").arg(into).args(options).args(sources))
}

/// Runs a command outside any sandbox. If it fails, the inner error is the end of its output.
pub fn run(command: &mut Command) -> Result<Result<(), String>, Error> {
    let program = command.get_program().to_string_lossy().into_owned();
    tracing::debug!("starting {program}");
    let output = lab_process::output(command).map_err(|cause| Error::start(&program, cause))?;
    if output.status.success() {
        return Ok(Ok(()));
    }
    Ok(Err(last_lines(&[output.stdout, output.stderr].concat())))
}

/// Joins the entries of a class path with colons.
pub fn join_paths(paths: &[PathBuf]) -> Result<OsString, Error> {
    let message = "a class path cannot hold a colon; set LAB_CACHE to a folder without one";
    std::env::join_paths(paths).map_err(|_| Error::Input(message.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(printed: &str, version: &str, major: Option<u32>) {
        assert_eq!(parse_version(printed), (version, major));
    }

    #[test]
    fn the_version_is_found_among_other_lines() {
        check("javac 17.0.15\n", "javac 17.0.15", Some(17));
        check(
            "Picked up X: -Xmx1g\njavac 25-ea\n",
            "javac 25-ea",
            Some(25),
        );
        check("javac 1.8.0_392\n", "javac 1.8.0_392", Some(1));
        check("no such runtime\n", "no such runtime", None);
    }

    #[test]
    fn the_users_collector_and_heap_replace_ours() {
        let ours = quick_start(&["-XX:+UseG1GC -Xmx16m".into()]);
        assert_eq!(ours, QUICK_START[1..]);
    }
}
