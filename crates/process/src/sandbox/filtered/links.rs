//! Finds the system calls to which a link in a copy makes a difference.
//!
//! To read through a link is the same as to read a copy. To write through it is not, nor to look at
//! the link itself, to list its folder, to work behind it, or to leave it by `..`.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};

use crate::effect::{Address, Change, Effect};
use crate::os::linux::calls::Call;
use crate::os::linux::{may_hold_link, processes::has_thread, seccomp::Verdict};
use crate::os::posix::kill;
use crate::paths::MAX_LINKS;
use crate::policy::Links;

/// Follows the paths that one program uses, to find where a link would not act like a copy.
pub(super) struct LinkGuard<'a> {
    links: &'a Links,
    /// The id of the build tool, once it has started.
    tool: Option<i32>,
    /// The files outside the known link targets that were opened through a link, each with that
    /// link.
    opened_elsewhere: Vec<(PathBuf, PathBuf)>,
}

/// Where a path leads once its links are resolved.
struct Route {
    end: PathBuf,
    /// The first of the copy's links, or of their targets, that the path went through.
    crossed: Option<PathBuf>,
}

impl<'a> LinkGuard<'a> {
    pub fn new(links: &'a Links) -> Self {
        Self {
            links,
            tool: None,
            opened_elsewhere: Vec::new(),
        }
    }

    /// Answers a build tool's own look at a path or into a folder. Returns `None` for any other
    /// call.
    pub fn answer_tool(&mut self, call: &Call, effect: &Effect) -> Option<Verdict> {
        if self.links.is_build_tool && matches!(effect, Effect::Run(_)) {
            self.tool.get_or_insert(call.thread);
        }
        let tool = self.tool?;
        let is_of_tool = || has_thread(tool, call.thread);
        match effect {
            Effect::LookUp(_) if call.number != libc::SYS_chdir && is_of_tool() => {
                Some(Verdict::Continue)
            }
            Effect::Read(path) if is_of_tool() && path.is_dir() => match path.read_link() {
                Ok(target) if self.is_link(path, &target) => Some(self.open_empty_folder()),
                _ => Some(Verdict::Continue),
            },
            _ => None,
        }
    }

    /// Whether the system call would let files be used unseen by the sandbox, and a build can do
    /// without it.
    pub fn would_hide_files(&self, call: &Call) -> bool {
        self.links.is_build_tool && call.number == libc::SYS_io_uring_setup
    }

    /// Finds the link or target that makes a difference to this call, or the folder of links that
    /// the call lists.
    pub fn obstacle(&mut self, call: &Call, effect: &Effect) -> Option<PathBuf> {
        if self.links.folders.is_empty() {
            return None;
        }
        match effect {
            Effect::Read(path) => self.open(path, call.follows_link()),
            Effect::LookUp(path) if call.number == libc::SYS_chdir => self.entered_link(path),
            Effect::LookUp(path) => self.follow(path, call.follows_link()).err(),
            // It fails, with a link as without.
            Effect::Write(path, Change::Create) if path.exists() => None,
            Effect::Write(path, change) => self.any_link(path, change.follows_link()),
            Effect::Run(path) => self.entered_link(path),
            Effect::Bind(Address::Path(path)) => self.any_link(path, true),
            Effect::Rename(from, to, _) | Effect::Link(from, to) => self
                .any_link(from, false)
                .or_else(|| self.any_link(to, false)),
            _ => None,
        }
    }

    /// Kills the program's process group, if the program is a build tool.
    pub fn stop_tool(&self) {
        if let Some(tool) = self.tool {
            kill(-tool);
        }
    }

    fn open_empty_folder(&self) -> Verdict {
        let folder = File::open(&self.links.empty_folder);
        folder.map_or(Verdict::Continue, Verdict::Open)
    }

    fn open(&mut self, path: &Path, follows_last: bool) -> Option<PathBuf> {
        let Route { end, crossed } = match self.follow(path, follows_last) {
            Ok(route) => route,
            Err(obstacle) => return Some(obstacle),
        };
        if self.links.folders.contains(&end) {
            return Some(end);
        }
        // A link of the user's own has led out, and the descriptor is a way to write there.
        if let Some(link) = crossed
            && !end.ancestors().any(|above| self.target_at(above).is_some())
        {
            self.opened_elsewhere.push((end, link));
        }
        None
    }

    /// Finds the link on the way to a working folder or a program. Such a link shows, as a process
    /// can ask where those really lie.
    fn entered_link(&self, path: &Path) -> Option<PathBuf> {
        let link = self.any_link(path, true);
        link.filter(|link| link.starts_with(&self.links.copy))
    }

    fn any_link(&self, path: &Path, follows_last: bool) -> Option<PathBuf> {
        self.follow(path, follows_last)
            .map_or_else(Some, |route| route.crossed)
    }

    /// Resolves a path as the kernel does. The error is a link that it looks at, or leaves by `..`.
    fn follow(&self, path: &Path, follows_last: bool) -> Result<Route, PathBuf> {
        let parts = |path: &Path| Vec::from_iter(path.iter().rev().map(OsString::from));
        let (mut pending, mut end) = (parts(path), PathBuf::new());
        let (mut crossed, mut top, mut links_followed) = (None, None, 0);
        let may_hold_link = may_hold_link(path);
        while let Some(part) = pending.pop() {
            if part == ".." {
                if let Some(link) = crossed.take_if(|_| top.as_ref() == Some(&end)) {
                    return Err(link);
                }
                end.pop();
                continue;
            }
            end.push(part);
            if may_hold_link && let Ok(target) = end.read_link() {
                let is_ours = self.is_link(&end, &target);
                if pending.is_empty() && !follows_last {
                    if is_ours {
                        return Err(end);
                    }
                } else if is_ours {
                    crossed.get_or_insert(end);
                    end = target.canonicalize().unwrap_or(target);
                    top = Some(end.clone());
                } else if links_followed < MAX_LINKS {
                    links_followed += 1;
                    end.pop();
                    pending.extend(parts(&target));
                }
            } else if crossed.is_none()
                && let Some(target) = self.target_at(&end)
            {
                // A path that starts at a descriptor shows no link.
                (crossed, top) = (Some(target.to_owned()), Some(end.clone()));
            }
        }
        Ok(Route { end, crossed })
    }

    fn is_link(&self, path: &Path, target: &Path) -> bool {
        path.strip_prefix(&self.links.copy)
            .is_ok_and(|inside| target.strip_prefix(&self.links.original) == Ok(inside))
    }

    /// If this real path is a link's target, returns it. If it was opened through a link, returns
    /// that link.
    fn target_at(&self, path: &Path) -> Option<&PathBuf> {
        let mut elsewhere = self.opened_elsewhere.iter();
        let link = elsewhere.find(|(opened, _)| opened == path);
        let link = link.map(|(_, link)| link);
        self.links.targets.get(path).or(link)
    }
}
