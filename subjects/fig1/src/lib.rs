//! The example in Fig. 1 of "Program State Coverage" (Etemadi Someoliayi et al., 2019), in Rust.

/// How many of the numbers leave a positive remainder when divided by 3.
#[allow(clippy::needless_range_loop)] // The index is part of the paper's states.
pub fn count_indivisible(numbers: &[i32]) -> i32 {
    let mut counter = 0;
    for i in 0..numbers.len() {
        let n = numbers[i];
        let min_positive_remainder = 1;
        if n % 3 >= min_positive_remainder {
            counter += 1;
        }
    }
    counter
}

#[cfg(test)]
mod tests {
    use super::count_indivisible;

    #[test]
    fn first_suite() {
        assert_eq!(count_indivisible(&[1]), 1);
    }

    #[test]
    fn second_suite() {
        assert_eq!(count_indivisible(&[1, 2, 3]), 2);
    }
}
