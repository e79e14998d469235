//! Shows progress on stderr: as a bar on a terminal, and elsewhere as lines.

use std::io::IsTerminal;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use lab_model::{Cell, MutantCounts, MutantId, PartialMatrix, Progress, Status, Viability};
use lab_report::one_line;

use super::forecast::Forecast;
use super::live::{self, SharedMatrix, lock};
use super::terminal::{self, BARS};

const WITH_BAR: &str = "{prefix}: {msg} [{wide_bar}]";
const WITH_SPINNER: &str = "{prefix}: {msg} {spinner} {elapsed}";
const TICK: Duration = Duration::from_millis(200);
/// Where stderr cannot show a bar, a line of progress follows the last after a third of the bar's
/// age, within these bounds. A long run so takes few lines, and is never silent for long.
const LINE_INTERVAL: [Duration; 2] = [Duration::from_secs(10), Duration::from_secs(300)];

/// The share of the settled mutants keeps up with that of the work if it is this part of it.
const LEAST_PACE_OF_MUTANTS: f64 = 0.75;

/// A progress bar with a label, such as a subject's name. It disappears when it is dropped.
pub struct Bar {
    display: Arc<Display>,
    /// Closing this ends the thread that refreshes the display.
    _stop: Sender<()>,
}

struct Display {
    bar: ProgressBar,
    started: Instant,
    phase: Mutex<Phase>,
    mutants: SharedMatrix,
}

struct Phase {
    name: String,
    has_size: bool,
    forecast: Forecast,
    last_line: Instant,
}

impl Bar {
    pub fn new(label: &str) -> Self {
        let display = Arc::new(Display {
            bar: BARS.add(ProgressBar::no_length().with_prefix(one_line(label))),
            started: Instant::now(),
            phase: Mutex::new(Phase::new("", false)),
            mutants: live::matrix(),
        });
        let ((stop, stopped), shown) = (channel(), Arc::clone(&display));
        // Without this thread, only the start of each phase is shown.
        let _ = std::thread::Builder::new().spawn(move || {
            while stopped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                shown.refresh();
            }
        });
        Self {
            display,
            _stop: stop,
        }
    }
}

impl Phase {
    fn new(name: &str, has_size: bool) -> Self {
        Self {
            name: name.into(),
            forecast: Forecast::default(),
            last_line: Instant::now(),
            has_size,
        }
    }
}

impl Display {
    fn refresh(&self) {
        let (bar, mut phase) = (&self.bar, lock(&self.phase));
        let (counts, elapsed) = (lock(&self.mutants).counts(), bar.elapsed());
        if phase.name.is_empty() || bar.is_finished() {
            return;
        }
        let share = bar.position() as f64 / bar.length().unwrap_or(0).max(1) as f64;
        let mut text = phase.name.clone();
        let has_counts = counts.done < counts.total;
        if has_counts {
            text += &format!(", {}", describe(counts));
        } else if phase.has_size {
            text += &format!(", {:.0}%", (share * 100.0).floor());
        }
        // If the mutants lag far behind their pairs, timeouts and whole binaries hold them up.
        let settled = counts.done as f64 / counts.total.max(1) as f64;
        let lags = has_counts && settled < share * LEAST_PACE_OF_MUTANTS;
        let share = if lags { settled } else { share };
        if let Some(left) = phase.forecast.time_left(elapsed, share) {
            text += &format!(", {} left", HumanDuration(left));
        }
        let interval = (self.started.elapsed() / 3).clamp(LINE_INTERVAL[0], LINE_INTERVAL[1]);
        if !bar.is_hidden() {
            bar.set_message(text);
            bar.tick();
        } else if (phase.has_size || has_counts) && phase.last_line.elapsed() > interval {
            phase.last_line = Instant::now();
            self.print_progress(&text);
        }
    }

    fn print_progress(&self, text: &str) {
        terminal::progress_line(&format!("{}: {text}", self.bar.prefix()));
    }
}

fn describe(counts: MutantCounts) -> String {
    let mut text = format!(
        "{} of {} done, {} killed, {} survived",
        counts.done, counts.total, counts.killed, counts.survived
    );
    if counts.uncovered > 0 {
        text += &format!(", {} uncovered", counts.uncovered);
    }
    text
}

impl Progress for Bar {
    fn phase(&self, name: &str, work: Option<u64>) {
        let (bar, mut phase) = (&self.display.bar, lock(&self.display.phase));
        tracing::info!(work, "{}: {name}", bar.prefix());
        let template = if work.is_some() {
            WITH_BAR
        } else {
            WITH_SPINNER
        };
        *phase = Phase::new(name, work.is_some());
        let style = ProgressStyle::with_template(template).expect("the templates are valid");
        bar.set_style(style.progress_chars("=> "));
        bar.set_message(name.to_owned());
        bar.set_length(work.unwrap_or(0));
        bar.reset();
        if !std::io::stderr().is_terminal() {
            self.display.print_progress(name);
        }
    }

    fn remark(&self, text: &str) {
        terminal::line(&format!("{}: {text}", self.display.bar.prefix()));
    }

    fn advance(&self, work: u64) {
        self.display.bar.inc(work);
    }

    fn start_mutants(&self, matrix: PartialMatrix) {
        *lock(&self.display.mutants) = matrix;
    }

    fn settle(&self, mutant: MutantId, viability: Viability, cells: Vec<Cell>) {
        let mut matrix = lock(&self.display.mutants);
        if let Some((survivor, Status::Survived)) = matrix.settle(mutant, viability, cells) {
            let survivor = survivor.clone();
            drop(matrix);
            live::announce(&survivor);
        }
    }

    fn reopen(&self, mutant: MutantId) {
        lock(&self.display.mutants).reopen(mutant);
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        let _phase = lock(&self.display.phase);
        self.display.bar.finish_and_clear();
    }
}
