//! Enters namespaces in which all is read-only but what a policy names, and no other process is seen.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use nix::NixPath;
use nix::errno::Errno;
use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, unshare};
use nix::unistd::{ForkResult, fork, getegid, geteuid, getpid};

use crate::paths::WorkFolder;
use crate::policy::{Policy, Treatment};

const NO_TEXT: Option<&str> = None;
const CAPABILITIES_VERSION: u32 = 0x2008_0522;

/// Sets up the namespaces and mounts of a policy. It returns in a new process, the first of its
/// namespace. The caller must have one thread.
pub(crate) fn enter(policy: &Policy, work: &WorkFolder) -> io::Result<()> {
    let outer_id = getpid();
    let has_own_users = unshare_all()?;
    // SAFETY: there is one thread.
    if let ForkResult::Parent { .. } = unsafe { fork() }? {
        // SAFETY: always sound. The child carries on in our place.
        unsafe { libc::_exit(0) }
    }
    let private = MsFlags::MS_REC | MsFlags::MS_PRIVATE;
    mount(NO_TEXT, "/", NO_TEXT, private, NO_TEXT)?;
    let mut writable = mount_roots(policy, work, has_own_users)?;
    let plain = MsFlags::MS_NOSUID | MsFlags::MS_NODEV | MsFlags::MS_NOEXEC;
    mount(Some("proc"), "/proc", Some("proc"), plain, NO_TEXT)?;
    writable.push("/proc".into());
    // Tests take their process id to be unique on the machine. Not all kernels can set it.
    let _ = fs::write("/proc/sys/kernel/ns_last_pid", outer_id.to_string());
    set_read_only("/".as_ref(), true)?;
    for path in writable {
        set_read_only(&path, false)?;
    }
    if !geteuid().is_root() {
        drop_capabilities()?;
    }
    Ok(())
}

/// Enters new namespaces for mounts and processes, and returns whether that took a user namespace.
/// Root needs none, and so keeps its rights to the files of other users.
fn unshare_all() -> io::Result<bool> {
    let spaces = CloneFlags::CLONE_NEWNS | CloneFlags::CLONE_NEWPID;
    if unshare(spaces).is_ok() {
        return Ok(false);
    }
    let (user, group) = (geteuid(), getegid());
    unshare(spaces | CloneFlags::CLONE_NEWUSER)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    Ok(true)
}

/// Mounts each folder that the policy lets the program write to, and returns the mount points.
fn mount_roots(
    policy: &Policy,
    work: &WorkFolder,
    has_own_users: bool,
) -> io::Result<Vec<PathBuf>> {
    let mut roots = policy.grants();
    let mut layers = None;
    if !policy.overlaid.is_empty() || !policy.restored.is_empty() {
        // The supervisor must reach its own folder, also below an overlay.
        roots.push((&policy.work, Treatment::Kept));
        roots.sort_by_key(|(path, _)| *path);
        layers = Some(open(work.path()?)?);
    }
    // A mount hides what lies below it, so all are opened first.
    let sources: Vec<File> = roots
        .iter()
        .map(|(path, _)| open(path))
        .collect::<Result<_, _>>()?;
    let sockets: Vec<File> = policy
        .sockets
        .iter()
        .filter_map(|path| open(path).ok())
        .collect();
    let socket_paths = Vec::from_iter(sockets.iter().map(|socket| name(socket).read_link()));
    for (number, (&(path, treatment), source)) in roots.iter().zip(&sources).enumerate() {
        match &layers {
            Some(layers) if treatment == Treatment::Overlaid => {
                let layer = name(layers).join(format!("overlay-{number}"));
                overlay(path, source, &layer, has_own_users)?;
            }
            _ => {
                let flags = MsFlags::MS_BIND | MsFlags::MS_REC;
                mount(Some(&name(source)), path, NO_TEXT, flags, NO_TEXT)?;
            }
        }
    }
    for (socket, path) in sockets.iter().zip(socket_paths) {
        mount(
            Some(&name(socket)),
            &path?,
            NO_TEXT,
            MsFlags::MS_BIND,
            NO_TEXT,
        )?;
    }
    Ok(roots.iter().map(|(path, _)| path.into()).collect())
}

fn overlay(path: &Path, lower: &File, layer: &Path, has_own_users: bool) -> io::Result<()> {
    let [upper, work] = ["upper", "work"].map(|part| layer.join(part));
    fs::create_dir_all(&upper)?;
    fs::create_dir(&work)?;
    // The top of the overlay shows the mode and the owner of the upper folder.
    let metadata = lower.metadata()?;
    if !has_own_users {
        std::os::unix::fs::chown(&upper, Some(metadata.uid()), Some(metadata.gid()))?;
    }
    fs::set_permissions(&upper, metadata.permissions())?;
    // Without `volatile`, each unmount would flush the whole disk.
    let options = format!(
        "lowerdir={},upperdir={},workdir={},volatile,index=off{}",
        name(lower).display(),
        upper.display(),
        work.display(),
        if has_own_users { ",userxattr" } else { "" }
    );
    let kind = Some("overlay");
    Ok(mount(kind, path, kind, MsFlags::empty(), Some(&*options))?)
}

fn open(path: &Path) -> io::Result<File> {
    File::options()
        .read(true)
        .custom_flags(libc::O_PATH)
        .open(path)
}

/// A path to an open file that holds nothing which the options of a mount would have to escape.
fn name(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// Makes a mount and all below it read-only, or makes this one mount writable.
fn set_read_only(path: &Path, is_read_only: bool) -> io::Result<()> {
    // SAFETY: all its fields are numbers.
    let mut change: libc::mount_attr = unsafe { std::mem::zeroed() };
    let mut flags = 0;
    if is_read_only {
        (change.attr_set, flags) = (libc::MOUNT_ATTR_RDONLY, libc::AT_RECURSIVE);
    } else {
        change.attr_clr = libc::MOUNT_ATTR_RDONLY;
    }
    let (call, size) = (libc::SYS_mount_setattr, size_of_val(&change));
    // SAFETY: the path ends in a zero, and the size is that of the struct.
    let result = path.with_nix_path(|path| unsafe {
        libc::syscall(
            call,
            libc::AT_FDCWD,
            path.as_ptr(),
            flags,
            &raw const change,
            size,
        )
    })?;
    Ok(Errno::result(result).map(drop)?)
}

/// Gives up all capabilities. With them, the supervisor could do in a program's place what the
/// program may not.
fn drop_capabilities() -> io::Result<()> {
    let (header, sets) = ([CAPABILITIES_VERSION, 0], [0_u32; 6]);
    // SAFETY: the arrays are laid out as the kernel's header, and its two triples of sets.
    let result = unsafe { libc::syscall(libc::SYS_capset, &raw const header, &raw const sets) };
    Ok(Errno::result(result).map(drop)?)
}
