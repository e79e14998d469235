//! Keeps one run from spoiling another through the files of the project.
//!
//! Runs share the copy while none writes to it. After a write, the runs that may have seen it are
//! repeated one at a time, and the files are put back after each.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError, RwLock};

use inotify::{EventMask, Inotify, WatchDescriptor, WatchMask};
use walkdir::WalkDir;

use crate::enclosure::Run;
use crate::harness::Test;
use crate::project::Project;
use crate::{Error, files};

const CHANGES: WatchMask = WatchMask::CREATE
    .union(WatchMask::DELETE)
    .union(WatchMask::MODIFY)
    .union(WatchMask::MOVE)
    .union(WatchMask::ATTRIB);

pub(crate) struct Stage {
    pub scratch: PathBuf,
    is_serial: bool,
    gate: RwLock<()>,
    /// How often folders were made anew.
    epoch: AtomicU64,
    watch: Mutex<Watch>,
    /// Has an event once a source file is opened. `None` if they cannot be watched.
    readings: Option<Inotify>,
}

struct Watch {
    inotify: Inotify,
    folders: HashMap<WatchDescriptor, PathBuf>,
    /// What belongs in the watched folders: a folder, or a file with its original.
    expected: BTreeMap<PathBuf, Option<PathBuf>>,
    changed: BTreeSet<PathBuf>,
}

impl Stage {
    /// Takes the copy as it is now for what belongs there.
    pub fn new(project: &Project) -> Result<Self, Error> {
        let cargo_temporary = project.cargo.temporary();
        files::remove(&cargo_temporary)?;
        files::create_folder(&cargo_temporary)?;
        let mut expected = BTreeMap::from([(cargo_temporary, None)]);
        for entry in WalkDir::new(&project.workspace).into_iter().flatten() {
            let original =
                (project.original).join(files::relative(entry.path(), &project.workspace));
            expected.insert(
                entry.path().into(),
                (!entry.file_type().is_dir()).then_some(original),
            );
        }
        let mut watch = Watch {
            inotify: Inotify::init().map_err(cannot_watch)?,
            folders: HashMap::new(),
            changed: BTreeSet::new(),
            expected,
        };
        watch.add_folders()?;
        Ok(Self {
            scratch: project.cargo.scratch.clone(),
            is_serial: project.cargo.selection.serial,
            gate: RwLock::new(()),
            epoch: AtomicU64::new(0),
            watch: Mutex::new(watch),
            readings: watch_sources(project),
        })
    }

    /// Whether a run may have opened a source file, and so depends on all its text.
    pub fn may_have_read_sources(&mut self) -> bool {
        (self.readings.as_mut()).is_none_or(|it| it.read_events(&mut [0; 1024]).is_ok())
    }

    /// A process from an earlier epoch may have lost its working folder.
    pub fn epoch(&self) -> u64 {
        self.epoch.load(Relaxed)
    }

    /// For runs that touch no file. Their working folder is not replaced meanwhile.
    pub fn share<T>(&self, run: impl FnOnce() -> T) -> T {
        let _alone = self.is_serial.then(|| self.gate.write());
        let _shared = (!self.is_serial).then(|| self.gate.read());
        run()
    }

    /// Gives a run of this test that saw the files as they belong. `run` may be called twice.
    pub fn perform(
        &self,
        test: &Test,
        mut run: impl FnMut() -> io::Result<Run>,
    ) -> Result<Run, Error> {
        let watch = || self.watch.lock().unwrap_or_else(PoisonError::into_inner);
        let mut run = || run().map_err(Error::file("run", &test.binary.path));
        if !self.is_serial && !test.runs_alone.load(Relaxed) {
            let _shared = self.gate.read();
            if watch().is_clean() {
                let result = run()?;
                if watch().is_clean() && !result.may_have_clashed {
                    return Ok(result);
                }
            }
        }
        let restore = || {
            (watch().restore()).map(|made_folder| self.epoch.fetch_add(made_folder.into(), Relaxed))
        };
        let _alone = self.gate.write();
        restore()?;
        let result = run()?;
        if !watch().is_clean() {
            test.runs_alone.store(true, Relaxed);
            restore()?;
        }
        Ok(result)
    }
}

impl Watch {
    fn is_clean(&mut self) -> bool {
        let mut buffer = [0; 4096];
        while let Ok(events) = self.inotify.read_events(&mut buffer) {
            for event in events {
                if event.mask.contains(EventMask::Q_OVERFLOW) {
                    self.changed.extend(self.folders.values().cloned());
                } else if let Some(folder) = self.folders.get(&event.wd) {
                    self.changed
                        .insert(folder.join(event.name.unwrap_or_default()));
                }
            }
        }
        self.changed.is_empty()
    }

    /// Returns whether it made a folder.
    fn restore(&mut self) -> Result<bool, Error> {
        if self.is_clean() {
            return Ok(false);
        }
        let mut made_folder = false;
        for path in &self.changed {
            files::remove(path)?;
            let inside = self.expected.range(path.clone()..);
            for (path, original) in inside.take_while(|(it, _)| it.starts_with(path)) {
                made_folder |= original.is_none();
                restore(path, original.as_deref())?;
            }
        }
        if made_folder {
            self.add_folders()?;
        }
        // Our own writes are no change.
        self.is_clean();
        self.changed.clear();
        Ok(made_folder)
    }

    fn add_folders(&mut self) -> Result<(), Error> {
        for (folder, _) in self.expected.iter().filter(|(_, it)| it.is_none()) {
            let descriptor = self
                .inotify
                .watches()
                .add(folder, CHANGES)
                .map_err(cannot_watch)?;
            self.folders.insert(descriptor, folder.clone());
        }
        Ok(())
    }
}

fn watch_sources(project: &Project) -> Option<Inotify> {
    let inotify = Inotify::init().ok()?;
    for file in &project.sources.files {
        inotify
            .watches()
            .add(&file.path, WatchMask::OPEN | WatchMask::ONESHOT)
            .ok()?;
    }
    Some(inotify)
}

fn restore(path: &Path, original: Option<&Path>) -> Result<(), Error> {
    match original {
        None => files::create_folder(path),
        Some(original) => files::copy(original, path),
    }
}

fn cannot_watch(cause: io::Error) -> Error {
    Error::Input(format!(
        "cannot watch the copy for files that tests write: {cause}; \
         raise fs.inotify.max_user_watches and fs.inotify.max_user_instances"
    ))
}
