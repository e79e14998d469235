//! Ends the command on Ctrl-C or SIGTERM.

use std::time::{Duration, Instant};

use crate::host::HOST;
use crate::print::terminal;

const EXIT_INTERRUPTED: i32 = 130;
/// A second signal after this time ends the command at once. Programs such as `timeout` send two
/// right after one another.
const PATIENCE: Duration = Duration::from_secs(2);

/// Has a signal end all children, save and print what is known, and exit.
pub fn handle_signals() {
    let mut first_signal = None;
    // Should this fail, the default action ends us, and the watchdog ends our children.
    let _ = ctrlc::set_handler(move || match first_signal {
        None => {
            first_signal = Some(Instant::now());
            // Printing may block for as long as nobody reads.
            if std::thread::Builder::new().spawn(wind_up).is_err() {
                wind_up();
            }
        }
        Some(time) if time.elapsed() > PATIENCE => std::process::exit(EXIT_INTERRUPTED),
        Some(_) => {}
    });
}

fn wind_up() {
    lab_experiment::slurm::cancel_for_exit(HOST.reporter);
    lab_process::end_all();
    terminal::hide_bars();
    lab_producer::interruption::take_last_steps();
    terminal::error(
        "interrupted; the same command goes on from the finished measurements and pairs, \
         except for tests whose inputs lab cannot see, such as a server",
    );
    std::process::exit(EXIT_INTERRUPTED);
}
