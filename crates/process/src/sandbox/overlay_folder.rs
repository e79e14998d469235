//! Chooses the folder on which an overlay takes in a write.

use std::path::{Path, PathBuf};

use crate::os::{native::mount_points, posix::is_ours};

/// The highest folder that can be overlaid for a write to this path, so that one overlay serves
/// many writes. It lies no higher than `ceiling`. `None` if no folder can be.
pub fn folder_to_overlay(path: &Path, ceiling: Option<&Path>) -> Option<PathBuf> {
    let points = mount_points()?;
    let mut chosen = None;
    for folder in path.ancestors().skip(1).filter(|folder| folder.is_dir()) {
        // An overlay does not show what is mounted below it.
        let hides_mount = |point: &PathBuf| point != folder && point.starts_with(folder);
        let is_kernels = folder.starts_with("/proc") || folder.starts_with("/sys");
        if is_kernels || points.iter().any(hides_mount) {
            break;
        }
        chosen = Some(folder.to_owned());
        // In a user namespace, a folder of another user's can only be the top of an overlay.
        if Some(folder) == ceiling || points.iter().any(|point| point == folder) || !is_ours(folder)
        {
            break;
        }
    }
    chosen
}
