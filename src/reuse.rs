//! Decides, for every command, whether a stored half of a measurement is used or measured again.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lab_producer::{Origin, Shortcut, Subject, inputs};
use lab_store::{Provenance, Store, StoredPart};
use serde::Serialize;

use crate::failure::Failure;
use crate::laboratory::Laboratory;
use crate::terminal;

/// A half of a measurement in the store.
#[derive(Serialize)]
pub struct Stored {
    pub folder: String,
    pub reused: bool,
}

/// The folders of the halves that this command has stored. It uses them without a check, since one
/// whose inputs are unknown would never pass it. Clones share the set.
#[derive(Clone, Default)]
pub struct JustStored(Arc<Mutex<HashSet<PathBuf>>>);

impl Laboratory {
    /// The stored half with this key if it is up to date, or else a new one, which replaces it.
    pub fn stored_or_fresh<H: StoredPart>(
        &self,
        subject: &Subject,
        key: &Provenance,
        measure: impl FnOnce() -> Result<H, Failure>,
    ) -> Result<(H, Stored), Failure> {
        if let Some(half) = self.up_to_date(subject, key)? {
            return Ok((half, Stored::of::<H>(&self.store, key, true)));
        }
        let mut half = measure()?;
        if let Origin::Folder(folder) = &subject.origin {
            inputs::bind_to_folder(half.inputs_mut(), folder);
        }
        if self.saves {
            self.store.save(key, &half)?;
            self.mark_just_stored::<H>(key);
        }
        Ok((half, Stored::of::<H>(&self.store, key, false)))
    }

    /// The stored half with this key, if all that it read is unchanged. Otherwise a note says why
    /// it is passed over.
    pub fn up_to_date<H: StoredPart>(
        &self,
        subject: &Subject,
        key: &Provenance,
    ) -> Result<Option<H>, Failure> {
        if (self.just_stored.folders()).contains(&self.store.folder::<H>(key)) {
            return Ok(self.store.load(key)?);
        }
        if self.without.contains(&Shortcut::Reuse) {
            return Ok(None);
        }
        let Some(half) = self.store.load::<H>(key)? else {
            return Ok(None);
        };
        let moved = match &subject.origin {
            Origin::Folder(folder) => inputs::moved(half.inputs(), folder),
            _ => None,
        };
        let Some(reason) = moved.or_else(|| inputs::changed(half.inputs())) else {
            return Ok(Some(half));
        };
        let (name, what) = (&subject.name, H::NAME);
        terminal::note(&format!(
            "note: {name}: measuring the {what} again, as {reason}"
        ));
        Ok(None)
    }

    /// Moves a stored half aside unless it is up to date. A half that is then found under this key
    /// is fit for use, whichever process stored it.
    pub fn set_aside_if_stale<H: StoredPart>(
        &self,
        subject: &Subject,
        key: &Provenance,
    ) -> Result<(), Failure> {
        if self.up_to_date::<H>(subject, key)?.is_none() {
            self.store.set_aside::<H>(key)?;
        }
        Ok(())
    }

    /// Has the rest of this command use the half with this key without a check.
    pub fn mark_just_stored<H: StoredPart>(&self, key: &Provenance) {
        (self.just_stored.folders()).insert(self.store.folder::<H>(key));
    }
}

/// Stores a half that was measured elsewhere. It replaces a stored one, unless the two are equal.
pub fn save_unless_stored<H: StoredPart + PartialEq>(
    store: &Store,
    key: &Provenance,
    half: &H,
) -> Result<Stored, Failure> {
    let is_stored = store.load::<H>(key)?.as_ref() == Some(half);
    if !is_stored {
        store.save(key, half)?;
    }
    Ok(Stored::of::<H>(store, key, is_stored))
}

impl Stored {
    fn of<H: StoredPart>(store: &Store, key: &Provenance, reused: bool) -> Self {
        let folder = store.folder::<H>(key).display().to_string();
        Self { folder, reused }
    }
}

impl JustStored {
    fn folders(&self) -> MutexGuard<'_, HashSet<PathBuf>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
