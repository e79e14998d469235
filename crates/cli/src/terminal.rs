//! All that is printed: results on stdout, and progress and warnings on stderr.

use std::io::{self, BufWriter, ErrorKind, IsTerminal, Stdout, Write};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use comfy_table::{CellAlignment, Table};
use indicatif::{HumanDuration, MultiProgress, ProgressBar, ProgressStyle};
use lab_model::{Progress, Ratio};
use serde::Serialize;

use crate::failure::Failure;

const WITH_BAR: &str = "{prefix}: {msg} [{bar:24}] {percent}%, {eta} left";
const WITH_SPINNER: &str = "{prefix}: {msg} {spinner} {elapsed}";
/// How often a log, which cannot show a bar, gets a line of progress.
const LOG_INTERVAL: Duration = Duration::from_secs(10);
const MAX_TYPOS: usize = 2;
const MANY_SUITES: usize = 100_000;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// The progress of one subject.
pub struct Bar {
    bar: ProgressBar,
    last_logged: Mutex<Instant>,
}

pub fn print(text: &str) -> Result<(), Failure> {
    write(|out| out.write_all(harmless(text.trim_end()).as_bytes()))
}

pub fn print_json(value: &impl Serialize) -> Result<(), Failure> {
    write(|out| Ok(serde_json::to_writer_pretty(out, value)?))
}

pub fn note(text: &str) {
    // There is nowhere left to report a closed stderr.
    BARS.suspend(|| _ = writeln!(std::io::stderr(), "{}", harmless(text)));
}

pub fn warn(text: &str) {
    note(&format!("warning: {text}"));
}

pub fn error(text: &str) {
    let _ = BARS.clear();
    note(&format!("error: {text}"));
}

/// Rows under a heading. The first `labels` columns are aligned left, and the others right.
pub fn table(
    heading: &[&str],
    labels: usize,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let mut table = Table::new();
    table.load_style(comfy_table::presets::NOTHING);
    table.set_header(heading).add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((if index == 0 { 0 } else { 3 }, 0));
        if index >= labels {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

pub fn decimal(value: Option<f64>, digits: usize) -> String {
    value.map_or("undefined".into(), |it| format!("{it:.digits$}"))
}

pub fn percent(ratio: Ratio) -> String {
    ratio
        .value()
        .map_or("undefined".into(), |it| format!("{:.1}%", it * 100.0))
}

/// Ends the cause in a message: with the nearest of the known names, if one is near.
pub fn suggestion<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let near = known.filter(|it| it.len().abs_diff(name.len()) <= MAX_TYPOS);
    let nearest = near
        .map(|it| (strsim::damerau_levenshtein(it, name), it))
        .min();
    match nearest.filter(|it| it.0 <= MAX_TYPOS) {
        Some((_, it)) => format!(" (did you mean `{it}`?);"),
        None => ";".into(),
    }
}

/// Such as "1 test" or "2 tests".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn write(content: impl FnOnce(&mut BufWriter<Stdout>) -> io::Result<()>) -> Result<(), Failure> {
    let mut out = BufWriter::new(io::stdout());
    match content(&mut out)
        .and_then(|()| writeln!(out))
        .and_then(|()| out.flush())
    {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Failure::input(format!(
            "cannot write the result: {error}; check where stdout leads"
        ))),
        _ => Ok(()),
    }
}

/// Source and names must not act on the terminal.
fn harmless(text: &str) -> String {
    text.replace(
        |it: char| it.is_control() && !matches!(it, '\n' | '\t'),
        "\u{fffd}",
    )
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
            bar: BARS.add(ProgressBar::no_length().with_prefix(harmless(subject))),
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
