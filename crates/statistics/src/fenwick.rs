//! Running sums by rank, in O(log n) for each step (Fenwick 1994).

use std::ops::AddAssign;

pub(crate) struct Fenwick<T>(Vec<T>);

impl<T: Copy + Default + AddAssign> Fenwick<T> {
    pub fn new(ranks: usize) -> Self {
        Self(vec![T::default(); ranks])
    }

    pub fn add(&mut self, rank: u32, amount: T) {
        let mut at = rank as usize;
        while let Some(sum) = self.0.get_mut(at) {
            *sum += amount;
            at |= at + 1;
        }
    }

    /// The sum of the amounts that were added at this rank and below.
    pub fn up_to(&self, rank: u32) -> T {
        let (mut sum, mut end) = (T::default(), rank as usize + 1);
        while end > 0 {
            sum += self.0[end - 1];
            end &= end - 1;
        }
        sum
    }
}
