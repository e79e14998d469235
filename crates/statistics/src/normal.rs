//! The standard normal distribution.

use statrs::function::erf::erfc;

/// 95% of it lie within this distance of 0.
pub(crate) const Z_95: f64 = 1.959_963_984_540_054;

/// The chance of a value at least this far from 0.
pub(crate) fn two_sided_p(z: f64) -> f64 {
    erfc(z.abs() / std::f64::consts::SQRT_2)
}
