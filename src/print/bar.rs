//! Shows progress on stderr: as a bar on a terminal, and elsewhere as lines.

use std::io::IsTerminal;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use lab_model::Progress;
use lab_report::one_line;

use super::terminal::{self, BARS};

const WITH_BAR: &str = "{prefix}: {msg} [{wide_bar}] {percent}%, {eta} left";
const WITH_SPINNER: &str = "{prefix}: {msg} {spinner} {elapsed}";
/// How often a line of progress is printed where stderr cannot show a bar.
const LINE_INTERVAL: Duration = Duration::from_secs(10);

/// A progress bar with a label, such as a subject's name. It disappears when it is dropped.
pub struct Bar {
    bar: ProgressBar,
    last_line: Mutex<Instant>,
}

impl Bar {
    pub fn new(label: &str) -> Self {
        Self {
            bar: BARS.add(ProgressBar::no_length().with_prefix(one_line(label))),
            last_line: Mutex::new(Instant::now()),
        }
    }
}

impl Progress for Bar {
    fn phase(&self, name: &str, work: Option<u64>) {
        tracing::info!(work, "{}: {name}", self.bar.prefix());
        let template = if work.is_some() {
            WITH_BAR
        } else {
            WITH_SPINNER
        };
        let style = ProgressStyle::with_template(template).expect("the templates are valid");
        self.bar.set_style(style.progress_chars("=> "));
        self.bar.set_message(name.to_owned());
        self.bar.set_length(work.unwrap_or(0));
        self.bar.reset();
        if std::io::stderr().is_terminal() {
            self.bar.enable_steady_tick(Duration::from_millis(200));
        } else {
            self.remark(name);
        }
    }

    fn remark(&self, text: &str) {
        terminal::line(&format!("{}: {text}", self.bar.prefix()));
    }

    fn advance(&self, work: u64) {
        let bar = &self.bar;
        bar.inc(work);
        if let Ok(mut last) = self.last_line.try_lock()
            && last.elapsed().min(bar.elapsed()) > LINE_INTERVAL
            && bar.is_hidden()
        {
            *last = Instant::now();
            let (done, all) = (bar.position().max(1), bar.length().unwrap_or(0).max(1));
            let left = bar
                .elapsed()
                .mul_f64(all.saturating_sub(done) as f64 / done as f64);
            let (percent, left) = (done * 100 / all, HumanDuration(left));
            self.remark(&format!("{}, {percent}%, {left} left", bar.message()));
        }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
