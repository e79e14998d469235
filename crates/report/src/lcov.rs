//! Line coverage as an LCOV tracefile.

use std::path::Path;

use lab_model::Coverage;

use crate::one_line;

/// Renders line coverage as LCOV, with a line's count being the number of tests that run it. `root`
/// is put before each path.
pub fn tracefile(coverage: &Coverage, root: &Path) -> String {
    let lines = Vec::from_iter(coverage.lines.iter().zip(coverage.tests_by_line()));
    let mut text = String::new();
    for lines in lines.chunk_by(|a, b| a.0.file == b.0.file) {
        let path = root.join(&lines[0].0.file);
        text += &format!("TN:\nSF:{}\n", one_line(&path.to_string_lossy()));
        for (line, tests) in lines {
            text += &format!("DA:{},{}\n", line.number, tests.len());
        }
        let hit = lines.iter().filter(|(_, tests)| !tests.is_empty()).count();
        text += &format!("LF:{}\nLH:{hit}\nend_of_record\n", lines.len());
    }
    text
}
