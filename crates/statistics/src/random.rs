//! Random numbers that a seed fixes for good.
//!
//! ChaCha's output is a fixed standard, but rand's ranges may change between versions, and with
//! them every published suite and interval.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// A reproducible stream of random numbers, independent of every other stream.
pub struct Stream(ChaCha8Rng);

impl Stream {
    /// Starts the stream for a seed, a number and a purpose, of which the first 24 bytes count.
    pub fn new(seed: u64, purpose: &str, number: u64) -> Self {
        let mut key = [0; 32];
        let bytes = seed.to_le_bytes().into_iter().chain(purpose.bytes());
        for (place, byte) in key.iter_mut().zip(bytes) {
            *place = byte;
        }
        let mut random = ChaCha8Rng::from_seed(key);
        random.set_stream(number);
        Self(random)
    }

    /// Draws a number from 0 to `bound - 1`, each with the same chance.
    pub fn below(&mut self, bound: u32) -> u32 {
        let unbiased = u32::MAX - u32::MAX % bound;
        loop {
            let word = self.0.next_u32();
            if word < unbiased {
                return word % bound;
            }
        }
    }

    /// Shuffles the items so that each order is equally likely.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in 1..items.len() {
            items.swap(last, self.below(last as u32 + 1) as usize);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn a_bound_that_does_not_divide_the_words_has_no_bias() {
        let mut random = Stream::new(0, "", 0);
        let low = (0..3000).filter(|_| random.below(3 << 30) < 1 << 30);
        // A third of the draws. A plain remainder would give a half.
        assert!((900..1100).contains(&low.count()));
    }

    #[test]
    fn every_order_is_equally_likely() {
        let mut counts = HashMap::new();
        for number in 0..6000 {
            let mut items = [1, 2, 3];
            Stream::new(1, "test", number).shuffle(&mut items);
            *counts.entry(items).or_insert(0) += 1;
        }
        assert_eq!(counts.len(), 6);
        assert!(counts.values().all(|count| (900..1100).contains(count)));
    }
}
