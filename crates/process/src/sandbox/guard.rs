//! Judges each system call by the policy, and keeps the record of what was done.

use std::io;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;

use super::family::Family;
use super::moves;
use super::undo::Undo;
use crate::effect::{Address, Change, Effect};
use crate::os::posix::check_writable;
use crate::paths::{WorkFolder, errno, resolve};
#[cfg(target_os = "linux")]
use crate::policy::Tier;
use crate::policy::{Activity, HARMLESS_DEVICES, Policy, Refusal, Treatment};

/// Systems hand out ports from here on to programs that ask for any.
const FIRST_EPHEMERAL_PORT: u16 = 32768;

/// How a call that the policy allows is carried out.
pub(super) enum Allowed {
    /// The program makes the call itself.
    Continue,
    /// The supervisor has carried the call out in the program's place.
    Done,
}

pub(super) struct Guard<'a> {
    pub policy: &'a Policy,
    roots: Vec<(&'a Path, Treatment)>,
    /// The folders in which the kernel allows writes. As mount points or the tops of Landlock's
    /// rules, they cannot be removed.
    grants: Vec<&'a Path>,
    pub activity: Activity,
    pub family: Family,
    undo: Undo<'a>,
    /// The sockets that the program has made in the file system.
    own_sockets: Vec<PathBuf>,
    /// Whether the program has bound a port that the kernel chose.
    has_own_port: bool,
}

impl<'a> Guard<'a> {
    pub fn new(policy: &'a Policy, work: &'a WorkFolder) -> Self {
        Self {
            policy,
            roots: policy.roots(),
            grants: policy.grants().into_iter().map(|(path, _)| path).collect(),
            activity: Activity::default(),
            undo: Undo::new(work),
            family: Family::default(),
            own_sockets: Vec::new(),
            has_own_port: false,
        }
    }

    /// Returns what the sandboxed program did since the last call, and undoes its temporary writes.
    pub fn take_activity(&mut self) -> io::Result<Activity> {
        self.has_own_port = false;
        self.own_sockets.clear();
        self.undo.roll_back()?;
        Ok(std::mem::take(&mut self.activity))
    }

    pub fn has_refused(&self) -> bool {
        !self.activity.refusals.is_empty()
    }

    /// Backs up all of [`Policy::swept`].
    pub fn save_swept_folders(&mut self) -> io::Result<()> {
        let mut folders = self.policy.swept.iter();
        folders.try_for_each(|folder| self.undo.save_folder(folder))
    }

    /// Judges and records a call. The error is the one that it is to fail with.
    pub fn allow(&mut self, effect: Effect) -> Result<Allowed, Errno> {
        match effect {
            Effect::Read(path) => _ = self.activity.opened.insert(path),
            #[cfg(target_os = "linux")]
            Effect::LookUp(path) => _ = self.activity.looked_up.insert(path),
            #[cfg(target_os = "linux")]
            Effect::Run(path) => {
                if path.exists() {
                    self.activity.programs.insert(path.clone());
                }
                self.activity.opened.insert(path);
            }
            Effect::Write(path, change) => _ = self.write(&path, change)?,
            Effect::Rename(from, to, flags) => return self.rename(&from, &to, flags),
            Effect::Link(from, to) => return self.link(&from, &to),
            Effect::Lock(path) => self.lock(&path)?,
            Effect::Bind(address) => self.bind(address)?,
            Effect::Connect(address) => self.connect(address)?,
            Effect::Signal(target) if self.policy.signals || self.family.holds(target) => {}
            Effect::Signal(_) => return Err(self.refuse(Refusal::Signal, Errno::EPERM)),
            Effect::Communicate => self.communicate()?,
        }
        Ok(Allowed::Continue)
    }

    /// Judges and records a change of a path, and returns that path with its links resolved.
    fn write(&mut self, path: &Path, change: Change) -> Result<PathBuf, Errno> {
        if self.policy.traces_reads {
            // What a write leads to depends on what was there.
            if matches!(change, Change::Content(flags) if flags & libc::O_TRUNC == 0) {
                self.activity.opened.insert(path.into());
            } else {
                self.activity.looked_up.insert(path.into());
            }
        }
        let path = resolve(path, change.follows_link())?;
        if is_harmless(&path, change, &self.family) {
            return Ok(path);
        }
        if self.policy.dispensable.contains(&path) {
            return Err(Errno::EACCES);
        }
        check_possible(&path, change)?;
        let changed = match change {
            // Such a file has no name, and lies in the folder.
            #[cfg(target_os = "linux")]
            Change::Content(flags) if flags & libc::O_TMPFILE == libc::O_TMPFILE => path.join("_"),
            _ => path.clone(),
        };
        match self.treatment(&changed, change) {
            Some(Treatment::Kept) => {}
            Some(Treatment::Overlaid) if can_copy_up(&path, change) => {
                self.activity.changed_overlay = true;
            }
            Some(Treatment::Restored) => self.undo.save(&path)?,
            _ => return Err(self.refuse(Refusal::Write(changed), Errno::EACCES)),
        }
        self.note_write(&path, change);
        Ok(path)
    }

    fn note_write(&mut self, path: &Path, change: Change) {
        let activity = &mut self.activity;
        activity.wrote = true;
        if !self.policy.traces_reads {
            return;
        }
        let is_first = activity.written.insert(path.into());
        if is_first && change == Change::Create && activity.programs.is_empty() {
            activity.prepared.insert(path.into());
        } else {
            activity.prepared.remove(path);
        }
    }

    fn treatment(&self, path: &Path, change: Change) -> Option<Treatment> {
        let mut roots = self.roots.iter();
        let (_, treatment) = roots.rfind(|(root, _)| path.starts_with(root))?;
        (change != Change::Remove || !self.grants.contains(&path)).then_some(*treatment)
    }

    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
    fn rename(&mut self, from: &Path, to: &Path, flags: u32) -> Result<Allowed, Errno> {
        let from = self.write(from, Change::Remove)?;
        let is_replaced = to.symlink_metadata().is_ok();
        let change = if is_replaced {
            Change::Remove
        } else {
            Change::Create
        };
        let to = self.write(to, change)?;
        for (one, other) in [(&from, &to), (&to, &from)] {
            for inside in moves::entries(one) {
                for path in [one.join(&inside), other.join(&inside)] {
                    if self.treatment(&path, Change::Remove) == Some(Treatment::Restored) {
                        self.undo.save(&path)?;
                    }
                }
            }
        }
        #[cfg(target_os = "linux")]
        if matches!(self.policy.tier, Tier::Overlays | Tier::Landlock)
            && (from.parent() != to.parent() || from.is_dir())
        {
            return moves::rename(&from, &to, flags).map(|()| Allowed::Done);
        }
        Ok(Allowed::Continue)
    }

    fn link(&mut self, from: &Path, to: &Path) -> Result<Allowed, Errno> {
        let (from, to) = (resolve(from, false)?, self.write(to, Change::Create)?);
        let root_of = |path: &Path| {
            self.roots
                .iter()
                .rposition(|(root, _)| path.starts_with(root))
        };
        if from.starts_with("/proc") {
            return Ok(Allowed::Continue);
        }
        // A link into another root would be a way to write to the file, so it gets a copy.
        if root_of(&from) != root_of(&to) {
            return moves::copy(&from, &to).map(|()| Allowed::Done);
        }
        let follows_link = false;
        self.write(&from, Change::Metadata { follows_link })?;
        Ok(Allowed::Continue)
    }

    fn lock(&mut self, path: &Path) -> Result<(), Errno> {
        let is_unimportant = self.policy.dispensable.iter().any(|other| other == path);
        if self.is_private(path) || is_unimportant || self.policy.shares {
            return Ok(());
        }
        Err(self.refuse(Refusal::Sharing, Errno::ENOLCK))
    }

    fn bind(&mut self, address: Address) -> Result<(), Errno> {
        match address {
            Address::Path(path) => match self.write(&path, Change::Create) {
                Err(Errno::EEXIST) => return Err(Errno::EADDRINUSE),
                other => self.own_sockets.push(other?),
            },
            Address::Internet(address) if address.port() == 0 => self.has_own_port = true,
            Address::Kernel => {}
            _ => self.communicate()?,
        }
        Ok(())
    }

    fn connect(&mut self, address: Address) -> Result<(), Errno> {
        let is_private = match address {
            Address::Path(path) => {
                self.activity.looked_up.insert(path.clone());
                let path = resolve(&path, true)?;
                let is_own = self.own_sockets.contains(&path) || !path.exists();
                match self.treatment(&path, Change::Create) {
                    _ if is_own => true,
                    Some(Treatment::Overlaid) if !self.policy.sockets.contains(&path) => {
                        return Err(self.refuse(Refusal::Socket(path), Errno::EACCES));
                    }
                    treatment => treatment == Some(Treatment::Kept),
                }
            }
            Address::Internet(address) => {
                let host = address.ip().to_canonical();
                let is_local = host.is_loopback() || host.is_unspecified();
                is_local && self.has_own_port && address.port() >= FIRST_EPHEMERAL_PORT
            }
            Address::Kernel => true,
            Address::Other => false,
        };
        if is_private {
            Ok(())
        } else {
            self.communicate()
        }
    }

    fn is_private(&self, path: &Path) -> bool {
        let treatment = self.treatment(path, Change::Create);
        path.starts_with("/proc")
            || matches!(treatment, Some(Treatment::Kept | Treatment::Overlaid))
    }

    fn communicate(&mut self) -> Result<(), Errno> {
        if !self.policy.shares {
            return Err(self.refuse(Refusal::Sharing, Errno::EACCES));
        }
        self.activity.communicated = true;
        Ok(())
    }

    /// Records a refusal, and returns the error that is passed in.
    pub fn refuse(&mut self, refusal: Refusal, errno: Errno) -> Errno {
        self.activity.refusals.insert(refusal);
        errno
    }
}

/// Whether a change leaves nothing behind once the program has ended, as that of a terminal, a pipe
/// or its own files under `/proc`.
fn is_harmless(path: &Path, change: Change, family: &Family) -> bool {
    let process = path
        .strip_prefix("/proc")
        .ok()
        .and_then(|rest| rest.iter().next());
    if let Some(id) = process.and_then(|id| id.to_str()?.parse().ok()) {
        return family.holds(id);
    }
    let is_terminal_of_macos =
        cfg!(target_os = "macos") && path.to_string_lossy().starts_with("/dev/ttys");
    let mut devices = HARMLESS_DEVICES.iter();
    matches!(change, Change::Content(_))
        && (is_terminal_of_macos || devices.any(|device| path.starts_with(device)))
}

/// Fails as the call would fail without a sandbox. Such a failure is no refusal.
fn check_possible(path: &Path, change: Change) -> Result<(), Errno> {
    let writable = |path: &Path| match check_writable(path) {
        // The kernel checks the permissions first, and the read-only mount is ours.
        Err(Errno::EROFS) => Ok(()),
        other => other,
    };
    let folder = path.parent().unwrap_or(path);
    let (kind, creates, must_create) = match (path.symlink_metadata(), change) {
        (Err(error), _) if error.kind() != io::ErrorKind::NotFound => {
            return Err(errno(error));
        }
        (found, Change::Content(flags)) => {
            let creates = flags & libc::O_CREAT != 0;
            (found, creates, creates && flags & libc::O_EXCL != 0)
        }
        (found, _) => (found, change == Change::Create, change == Change::Create),
    };
    match (kind.map(|metadata| metadata.file_type()), change) {
        // Nothing can be made in the kernel's own folders.
        (Err(_), _) if !creates || path.starts_with("/proc") => Err(Errno::ENOENT),
        (Err(_), _) if path.starts_with("/sys") => Err(Errno::EACCES),
        (Ok(_), _) if must_create => Err(Errno::EEXIST),
        (Err(_), _) | (_, Change::Remove) => writable(folder),
        (Ok(kind), Change::Content(flags)) if kind.is_dir() && flags & libc::O_DIRECTORY == 0 => {
            Err(Errno::EISDIR)
        }
        (Ok(kind), Change::Content(_)) if kind.is_socket() => Err(Errno::ENXIO),
        (_, Change::Content(_)) => writable(path),
        _ => Ok(()),
    }
}

/// Whether an overlay can take in a change of this path. It cannot if the path belongs to a user
/// that our namespace does not know, which a change of owner to the same owner finds out.
fn can_copy_up(path: &Path, change: Change) -> bool {
    let is_changed_itself = change != Change::Remove && path.symlink_metadata().is_ok();
    let copied = path.parent().filter(|_| !is_changed_itself).unwrap_or(path);
    let changed = std::os::unix::fs::lchown(copied, None, None);
    changed.err().and_then(|error| error.raw_os_error()) != Some(libc::EOVERFLOW)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_content_of_a_device_that_keeps_nothing_is_harmless() {
        let check = |path: &str, change| is_harmless(path.as_ref(), change, &Family::default());
        assert!(check("/dev/pts/3", Change::Content(libc::O_WRONLY)));
        assert!(!check("/dev/null", Change::Remove));
        assert!(!check("/dev/nullable", Change::Content(libc::O_WRONLY)));
    }
}
