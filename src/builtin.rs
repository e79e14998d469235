//! The files of `subjects/` and `experiments/` that the binary carries.

use std::path::Path;

/// The counterparts of the paper's packages, in its order.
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

const FILES: &[(&str, &str)] = embed![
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

pub fn file(path: &Path) -> Option<&'static str> {
    let found = FILES.iter().find(|(name, _)| Path::new(name) == path);
    found.map(|(_, text)| *text)
}

/// The files under a folder, with their paths from it.
pub fn tree(folder: &Path) -> Vec<(String, String)> {
    let inside = |(name, text): &(&str, &str)| {
        let path = Path::new(name).strip_prefix(folder).ok()?;
        Some((path.display().to_string(), text.to_string()))
    };
    FILES.iter().filter_map(inside).collect()
}

/// The names of the TOML files directly in a folder.
pub fn names(folder: &str) -> Vec<&'static str> {
    let name = |(path, _): &(&'static str, _)| {
        path.strip_prefix(folder)?
            .strip_prefix('/')?
            .strip_suffix(".toml")
    };
    (FILES.iter().filter_map(name).filter(|it| !it.contains('/'))).collect()
}
