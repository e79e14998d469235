//! The files of `subjects/` and `experiments/` that the binary carries.

/// The Rust crates that stand in for the four Java subjects of the 2019 paper on program state
/// coverage, in that paper's order.
pub const COUNTERPARTS: [&str; 4] = ["num-rational", "rustnomial", "humantime", "htmlize"];

macro_rules! embed {
    ($($path:literal),+ $(,)?) => {
        &[
            $(($path, include_str!(concat!("../", $path)))),+,
            // These are links, as `cargo package` leaves out a folder that holds a Cargo.toml.
            ("subjects/fig1/Cargo.toml", include_str!("fig1/manifest.toml")),
            ("subjects/fig1/src/lib.rs", include_str!("fig1/lib.txt")),
        ]
    };
}

/// The path and the text of each built-in file.
pub const FILES: &[(&str, &str)] = embed![
    "experiments/development.toml",
    "experiments/held-out.toml",
    "experiments/paper.toml",
    "experiments/study.toml",
    "experiments/table3.toml",
    "subjects/fig1.toml",
    "subjects/htmlize.lock",
    "subjects/htmlize.toml",
    "subjects/httparse.toml",
    "subjects/humantime.toml",
    "subjects/lang3-math.toml",
    "subjects/lang3-translate.toml",
    "subjects/math-fraction.toml",
    "subjects/math-polynomials.toml",
    "subjects/num-rational.lock",
    "subjects/num-rational.toml",
    "subjects/rustnomial.lock",
    "subjects/rustnomial.toml",
    "subjects/smallvec.toml",
];
