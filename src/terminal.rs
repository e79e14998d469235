//! All that is printed: results on stdout, and progress and warnings on stderr.

use std::io::{self, BufWriter, ErrorKind, IsTerminal, Stdout, Write};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use indicatif::{HumanDuration, MultiProgress, ProgressBar, ProgressStyle};
use lab_import::Notice;
use lab_model::Progress;
use lab_report::formats::{csv, latex, markdown, plain};
use lab_report::mutants::Screen;
use lab_report::{Table, is_invisible, one_line, visible};
use serde::Serialize;

use crate::failure::Failure;
use crate::format::Format;

const WITH_BAR: &str = "{prefix}: {msg} [{wide_bar}] {percent}%, {eta} left";
const WITH_SPINNER: &str = "{prefix}: {msg} {spinner} {elapsed}";
/// How often a log, which cannot show a bar, gets a line of progress.
const LOG_INTERVAL: Duration = Duration::from_secs(10);
const DELETE: u8 = 0x7f;
const MANY_SUITES: usize = 100_000;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// The progress of one subject.
pub struct Bar {
    bar: ProgressBar,
    last_logged: Mutex<Instant>,
}

/// JSON itself escapes only the first 32 of the characters that act on a terminal.
struct Escaping<'a, W>(&'a mut W);

pub fn choose_colours(choice: clap::ColorChoice) {
    match choice {
        clap::ColorChoice::Auto => {}
        clap::ColorChoice::Always => ColorChoice::Always.write_global(),
        clap::ColorChoice::Never => ColorChoice::Never.write_global(),
    }
}

/// That of stdout. `COLUMNS` gives a width to what has none.
pub fn screen() -> Screen {
    let own = terminal_size::terminal_size_of(io::stdout()).map(|it| it.0.0.into());
    let given = || std::env::var("COLUMNS").ok()?.parse().ok();
    Screen {
        width: own.or_else(given).filter(|&it| it > 0),
        has_colours: AutoStream::choice(&io::stdout()) != ColorChoice::Never,
    }
}

pub fn print(text: &str) -> Result<(), Failure> {
    print_styled(&visible(text))
}

/// The only control characters in it must be our own.
pub fn print_styled(text: &str) -> Result<(), Failure> {
    write(|out| writeln!(out, "{}", text.trim_end()))
}

/// A file or a pipe gets it byte for byte.
pub fn print_exactly(text: &str) -> Result<(), Failure> {
    match io::stdout().is_terminal() {
        true => print(text),
        false => write(|out| out.write_all(text.as_bytes())),
    }
}

/// CSV takes only the first.
pub fn print_tables(tables: &[Table], format: Format) -> Result<(), Failure> {
    print(&match format {
        Format::Markdown => markdown::tables(tables),
        Format::Latex => latex::tables(tables),
        Format::Csv => csv::table(&tables[0]),
        _ => plain(tables),
    })
}

pub fn print_json(value: &impl Serialize) -> Result<(), Failure> {
    write(|out| {
        serde_json::to_writer_pretty(Escaping(out), value)?;
        writeln!(out)
    })
}

/// As wide as stdout allows.
pub fn plain(tables: &[Table]) -> String {
    visible(&plain::tables(tables, screen().width))
}

pub fn note(text: &str) {
    // There is nowhere left to report a closed stderr.
    BARS.suspend(|| _ = writeln!(std::io::stderr(), "{}", visible(text)));
}

pub fn warn(text: &str) {
    note(&format!("warning: {text}"));
}

/// Runs a step that reads a user's tables, and prints its notices, even if the step fails.
pub fn with_notices<T>(step: impl FnOnce(&mut Vec<Notice>) -> T) -> T {
    let mut notices = Vec::new();
    let result = step(&mut notices);
    for notice in notices {
        note(&notice.to_string());
    }
    result
}

pub fn error(text: &str) {
    let _ = BARS.clear();
    note(&format!("error: {text}"));
}

fn write(content: impl FnOnce(&mut BufWriter<Stdout>) -> io::Result<()>) -> Result<(), Failure> {
    let mut out = BufWriter::new(io::stdout());
    match content(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Failure::io(
            "cannot write the result",
            &error,
            "check where stdout leads",
        )),
        _ => Ok(()),
    }
}

impl<W: Write> Write for Escaping<'_, W> {
    /// serde_json writes no part of a character.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.iter().all(|&it| it < DELETE) {
            return self.0.write(bytes);
        }
        for it in String::from_utf8_lossy(bytes).chars() {
            match is_invisible(it) {
                true => write!(self.0, "\\u{:04x}", u32::from(it))?,
                false => write!(self.0, "{it}")?,
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Bar {
    /// Announces a step, if there are enough suites for it to take a while.
    pub fn over_suites(subject: &str, suites: usize, step: &str) -> Option<Self> {
        let bar = (suites >= MANY_SUITES).then(|| Self::new(subject))?;
        bar.phase(step, None);
        Some(bar)
    }

    pub fn new(subject: &str) -> Self {
        Self {
            bar: BARS.add(ProgressBar::no_length().with_prefix(one_line(subject))),
            last_logged: Mutex::new(Instant::now()),
        }
    }
}

impl Progress for Bar {
    fn phase(&self, name: &str, work: Option<u64>) {
        let style = ProgressStyle::with_template(if work.is_some() {
            WITH_BAR
        } else {
            WITH_SPINNER
        });
        (self.bar).set_style(
            style
                .expect("the templates are valid")
                .progress_chars("=> "),
        );
        self.bar.set_message(name.to_owned());
        self.bar.set_length(work.unwrap_or(0));
        self.bar.reset();
        if std::io::stderr().is_terminal() {
            self.bar.enable_steady_tick(Duration::from_millis(200));
        } else {
            note(&format!("{}: {name}", self.bar.prefix()));
        }
    }

    fn remark(&self, text: &str) {
        note(&format!("{}: {text}", self.bar.prefix()));
    }

    fn advance(&self, work: u64) {
        self.bar.inc(work);
        if let Ok(mut last) = self.last_logged.try_lock()
            && last.elapsed().min(self.bar.elapsed()) > LOG_INTERVAL
            && self.bar.is_hidden()
        {
            *last = Instant::now();
            let (done, all) = (
                self.bar.position().max(1),
                self.bar.length().unwrap_or(0).max(1),
            );
            let left = HumanDuration(
                self.bar
                    .elapsed()
                    .mul_f64(all.saturating_sub(done) as f64 / done as f64),
            );
            note(&format!(
                "{}: {}, {}%, {left} left",
                self.bar.prefix(),
                self.bar.message(),
                done * 100 / all
            ));
        }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
