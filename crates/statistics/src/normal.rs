//! The standard normal distribution.

use statrs::function::erf::erfc;

/// The distance from 0 within which 95% of the standard normal distribution lie.
pub(crate) const Z_95: f64 = 1.959_963_984_540_054;

/// The chance that a standard normal value is at least as far from 0 as `z`.
pub(crate) fn two_sided_p(z: f64) -> f64 {
    erfc(z.abs() / std::f64::consts::SQRT_2)
}
