//! Scores as ratios of integers.

/// A score, kept as the two counts behind it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ratio {
    /// The count that was reached, such as the killed mutants.
    pub numerator: u64,
    /// The count that could be reached, such as all viable mutants.
    pub denominator: u64,
}

impl Ratio {
    /// The ratio of two counts.
    pub fn of(numerator: usize, denominator: usize) -> Self {
        Self {
            numerator: numerator as u64,
            denominator: denominator as u64,
        }
    }

    /// The quotient, or `None` if there is nothing to reach.
    ///
    /// It comes from one correctly rounded division, so equal ratios give the same float, and
    /// float noise breaks no tie.
    pub fn value(self) -> Option<f64> {
        (self.denominator > 0).then(|| self.numerator as f64 / self.denominator as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_order_exactly_as_the_ratios_do() {
        let ratios: Vec<_> = (1..40)
            .flat_map(|all| (0..=all).map(move |part| Ratio::of(part, all)))
            .collect();
        for a in &ratios {
            for b in &ratios {
                let exact = (a.numerator * b.denominator).cmp(&(b.numerator * a.denominator));
                assert_eq!(a.value().partial_cmp(&b.value()), Some(exact));
            }
        }
    }

    #[test]
    fn a_ratio_over_nothing_is_undefined() {
        assert_eq!(Ratio::of(0, 0).value(), None);
    }
}
