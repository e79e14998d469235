//! Guesses how long a phase will still take, and knows when not to.

use std::collections::VecDeque;
use std::time::Duration;

/// No guess is shown before this much time has passed, and this share of the work is done.
const LEAST_TIME: Duration = Duration::from_secs(4);
const LEAST_SHARE: f64 = 0.02;
/// A guess is sound if those of the last half of the time were all within this factor of it.
const MOST_DRIFT: f64 = 1.25;

/// The recent guesses at the whole length of a phase.
#[derive(Default)]
pub struct Forecast {
    /// The age of the phase at each guess, and the seconds that were guessed.
    guesses: VecDeque<(Duration, f64)>,
}

impl Forecast {
    /// The time that is left, given the `share` of the work that is done. `None` while the guesses
    /// still drift. It should be called at short, even intervals.
    pub fn time_left(&mut self, elapsed: Duration, share: f64) -> Option<Duration> {
        let whole = elapsed.as_secs_f64() / share;
        self.guesses.retain(|(age, _)| *age * 2 >= elapsed);
        self.guesses.push_back((elapsed, whole));
        let is_near = |guess: f64| guess.max(whole) < guess.min(whole) * MOST_DRIFT;
        let is_steady = self.guesses.iter().all(|(_, guess)| is_near(*guess));
        let is_sound = is_steady && elapsed >= LEAST_TIME && (LEAST_SHARE..1.0).contains(&share);
        let left = is_sound.then(|| Duration::from_secs_f64(whole).saturating_sub(elapsed));
        // The last few runs take as long as they take.
        left.filter(|left| *left >= elapsed / 10)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The seconds that are said to be left after each second, given the percentages done.
    fn check(percentages: &[u8]) -> Vec<Option<u64>> {
        let (mut forecast, mut shown) = (Forecast::default(), Vec::new());
        for (seconds, percent) in (1..).zip(percentages) {
            let left =
                forecast.time_left(Duration::from_secs(seconds), f64::from(*percent) / 100.0);
            shown.push(left.map(|left| left.as_secs_f64().round() as u64));
        }
        shown
    }

    #[test]
    fn even_progress_gets_a_guess_after_a_few_seconds() {
        let shown = check(&[10, 20, 30, 40, 50]);
        assert_eq!(shown, [None, None, None, Some(6), Some(5)]);
    }

    #[test]
    fn a_slow_start_a_leap_and_a_standstill_get_none() {
        assert_eq!(check(&[0, 0, 0, 0, 1, 1]), [None; 6]);
        assert_eq!(check(&[1, 2, 3, 40, 50, 90]), [None; 6]);
        assert_eq!(check(&[50; 9]), [None; 9]);
    }
}
