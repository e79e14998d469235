//! Prints results on stdout, and notes, warnings and errors on stderr.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anstream::{AutoStream, ColorChoice};
use indicatif::{MultiProgress, ProgressDrawTarget};
use lab_experiment::Failure;
use lab_model::Provenance;
use lab_report::formats::{csv, latex, markdown, plain};
use lab_report::mutants::Screen;
use lab_report::{Table, is_invisible, one_line, visible};
use serde::Serialize;

use super::files::cannot_write;
use super::format::Format;
use super::json::Traced;

const DELETE: u8 = 0x7f;

/// The progress bars on stderr, which are hidden while a line is printed there.
pub static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

static IS_QUIET: AtomicBool = AtomicBool::new(false);
static IS_LONG: AtomicBool = AtomicBool::new(false);

thread_local! {
    static DIVERSION: RefCell<Option<Diversion>> = const { RefCell::new(None) };
}

/// A file that takes the place of stdout for a while.
struct Diversion {
    file: File,
    path: PathBuf,
    is_long: bool,
}

/// A writer for JSON that escapes the characters which act on a terminal. JSON itself escapes only 32.
struct Escaping<'a, W>(&'a mut W);

pub fn choose_colours(choice: clap::ColorChoice) {
    match choice {
        clap::ColorChoice::Auto => {}
        clap::ColorChoice::Always => ColorChoice::Always.write_global(),
        clap::ColorChoice::Never => ColorChoice::Never.write_global(),
    }
}

/// Has results and notes printed whole from now on, or cut to a screen or two.
pub fn choose_length(is_long: bool) {
    IS_LONG.store(is_long, Relaxed);
}

/// Whether `--long` asks for results and notes that are not cut.
pub fn is_long() -> bool {
    IS_LONG.load(Relaxed)
        || DIVERSION.with_borrow(|file| file.as_ref().is_some_and(|file| file.is_long))
}

/// Calls `print`, and has its result go to a file in place of stdout, uncut if `is_long`. `path`
/// names the file in an error.
pub fn into_file<T>(file: File, path: &Path, is_long: bool, print: impl FnOnce() -> T) -> T {
    let path = path.into();
    DIVERSION.set(Some(Diversion {
        file,
        path,
        is_long,
    }));
    let result = print();
    DIVERSION.set(None);
    result
}

/// Returns the width of stdout and whether it shows colours. For a file or a pipe, `COLUMNS` is the width.
pub fn screen() -> Screen {
    if DIVERSION.with_borrow(Option::is_some) {
        return Screen::default();
    }
    let own = terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into());
    let given = || std::env::var("COLUMNS").ok()?.parse().ok();
    Screen {
        width: own.or_else(given).filter(|&width| width > 0),
        has_colours: AutoStream::choice(&io::stdout()) != ColorChoice::Never,
    }
}

/// Prints text on stdout, with its control characters made visible.
pub fn print(text: &str) -> Result<(), Failure> {
    print_styled(&visible(text))
}

/// Prints text with its colours. The caller must have made a user's control characters visible.
pub fn print_styled(text: &str) -> Result<(), Failure> {
    write(|out| writeln!(out, "{}", text.trim_end()))
}

/// Prints text byte for byte to a file or a pipe, and with visible control characters to a terminal.
pub fn print_exactly(text: &str) -> Result<(), Failure> {
    if io::stdout().is_terminal() {
        return print(text);
    }
    write(|out| out.write_all(text.as_bytes()))
}

/// Prints tables in the chosen format, with what they were made from. As CSV, only the first table is
/// printed, which must have a row for each subject.
pub fn print_tables(
    tables: &[Table],
    provenance: &[Provenance],
    format: Format,
) -> Result<(), Failure> {
    print(&match format {
        Format::Markdown => {
            plain::paragraphs([markdown::tables(tables), markdown::source(provenance)])
        }
        Format::Latex => latex::tables(tables, provenance),
        Format::Csv => csv::table(&tables[0], provenance),
        _ => plain::paragraphs([plain(tables), source(provenance)]),
    })
}

/// A line on what results were made from.
pub fn source(provenance: &[Provenance]) -> String {
    one_line(&Provenance::summary(provenance, usize::MAX))
}

/// Prints the JSON of a result about one subject, with its `provenance` as one more key.
pub fn print_traced_json(result: impl Serialize, provenance: &Provenance) -> Result<(), Failure> {
    print_json(&Traced { result, provenance })
}

pub fn print_json(value: &impl Serialize) -> Result<(), Failure> {
    write(|out| {
        serde_json::to_writer_pretty(Escaping(out), value)?;
        writeln!(out)
    })
}

/// Lays tables out as plain text that fits the width of stdout.
pub fn plain(tables: &[Table]) -> String {
    visible(&plain::tables(tables, screen().width))
}

/// Prints a line on stderr, above the progress bars.
pub fn line(text: &str) {
    // There is nowhere left to report a closed stderr.
    BARS.suspend(|| _ = writeln!(std::io::stderr(), "{}", visible(text)));
}

/// Prints a line that only tells how far a run has come, unless progress is hidden.
pub fn progress_line(text: &str) {
    if !IS_QUIET.load(Relaxed) {
        line(text);
    }
}

/// Hides the bars and the lines of progress for good.
pub fn hide_progress() {
    IS_QUIET.store(true, Relaxed);
    hide_bars();
}

pub fn note(text: &str) {
    line(&format!("note: {text}"));
}

pub fn warn(text: &str) {
    line(&format!("warning: {text}"));
}

/// Takes the progress bars off the terminal for good.
pub fn hide_bars() {
    let _ = BARS.clear();
    BARS.set_draw_target(ProgressDrawTarget::hidden());
}

pub fn error(text: &str) {
    let _ = BARS.clear();
    line(&format!("error: {text}"));
}

fn write(
    content: impl FnOnce(&mut BufWriter<&mut dyn Write>) -> io::Result<()>,
) -> Result<(), Failure> {
    let write_to = |target: &mut dyn Write| {
        let mut out = BufWriter::new(target);
        content(&mut out).and_then(|()| out.flush())
    };
    if let Some(mut diversion) = DIVERSION.take() {
        let written = write_to(&mut diversion.file);
        let written = written.map_err(|error| cannot_write(&diversion.path, &error));
        DIVERSION.set(Some(diversion));
        return written;
    }
    match write_to(&mut io::stdout()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Failure::io(
            "cannot write the result",
            &error,
            "check where stdout leads",
        )),
        _ => Ok(()),
    }
}

impl<W: Write> Write for Escaping<'_, W> {
    // serde_json never splits a character between two calls.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.iter().all(|&byte| byte < DELETE) {
            return self.0.write(bytes);
        }
        for character in String::from_utf8_lossy(bytes).chars() {
            if is_invisible(character) {
                write!(self.0, "\\u{:04x}", u32::from(character))?;
            } else {
                write!(self.0, "{character}")?;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
