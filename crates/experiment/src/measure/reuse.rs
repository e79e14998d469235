//! Decides, for every command, whether a stored part of a measurement is used or measured again.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::PathBuf;
use std::rc::Rc;

use lab_producer::{Origin, Subject, inputs};
use lab_store::{Key, Store, StoredPart};
use serde::Serialize;
use tracing::info;

use super::measured::{IdentifiedSubject, Stored};
use crate::failure::Failure;
use crate::host::Reporter;

/// The store of measured program states and kill matrices, with the rules for reusing them.
#[derive(Clone)]
pub struct Reuse {
    pub store: Store,
    pub reporter: &'static dyn Reporter,
    /// Whether new measurements are stored. If not, the store is only read.
    pub saves: bool,
    /// Whether measurements that earlier commands stored may be reused.
    pub is_on: bool,
    /// The folders of the measurements that this command has stored. They are reused without
    /// checking their inputs, which may be unknown. Clones share the set.
    pub just_stored: Rc<RefCell<HashSet<PathBuf>>>,
}

impl Reuse {
    /// Returns the first stored coverage or kill matrix that has one of the `reusable` settings and
    /// is up to date. With none, it calls `measure`, and stores the result under the settings `fresh`.
    pub fn stored_or_fresh<Part: StoredPart, Settings: Serialize>(
        &self,
        identified: &IdentifiedSubject,
        reusable: &[Settings],
        fresh: &Settings,
        measure: impl FnOnce() -> Result<Part, Failure>,
    ) -> Result<(Part, Stored), Failure> {
        let subject = identified.open.subject;
        for settings in reusable {
            let key = identified.key(settings);
            if let Some(part) = self.up_to_date(subject, &key)? {
                return Ok((part, Stored::new::<Part>(&self.store, &key, true)));
            }
        }
        let (key, mut part) = (identified.key(fresh), measure()?);
        if let Origin::Folder(folder) = &subject.origin {
            inputs::bind_to_folder(part.inputs_mut(), folder);
        }
        if self.saves {
            self.store.save(&key, &part)?;
            self.mark_just_stored::<Part>(&key);
        }
        Ok((part, Stored::new::<Part>(&self.store, &key, false)))
    }

    /// Moves the stored measurement with this key aside unless it is up to date. Any that is later
    /// found under the key is fit for use, whichever process stored it.
    pub fn set_aside_if_stale<Part: StoredPart>(
        &self,
        subject: &Subject,
        key: &Key,
    ) -> Result<(), Failure> {
        if self.up_to_date::<Part>(subject, key)?.is_none() {
            self.store.set_aside::<Part>(key)?;
        }
        Ok(())
    }

    /// Lets the rest of this command reuse the measurement with this key without checking its
    /// inputs.
    pub fn mark_just_stored<Part: StoredPart>(&self, key: &Key) {
        self.just_stored
            .borrow_mut()
            .insert(self.store.folder::<Part>(key));
    }

    /// Loads the measurement with this key, if the files and environment variables that its runs
    /// read are unchanged.
    fn up_to_date<Part: StoredPart>(
        &self,
        subject: &Subject,
        key: &Key,
    ) -> Result<Option<Part>, Failure> {
        let (name, what, folder) = (&subject.name, Part::NAME, self.store.folder::<Part>(key));
        if self.just_stored.borrow().contains(&folder) {
            info!("{name}: using the {what} that this command has stored");
            return Ok(self.store.load(key)?);
        }
        if !self.is_on {
            info!("{name}: no stored {what} reused, as the shortcut `reuse` is turned off");
            return Ok(None);
        }
        let (folder, settings) = (folder.display(), &key.settings);
        let Some(part) = self.store.load::<Part>(key)? else {
            info!("{name}: no {what} stored for this digest and {settings}, in {folder}");
            return Ok(None);
        };
        let moved = match &subject.origin {
            Origin::Folder(origin) => inputs::moved(part.inputs(), origin),
            _ => None,
        };
        let Some(reason) = moved.or_else(|| inputs::changed(part.inputs())) else {
            info!("{name}: reusing the {what} in {folder}");
            return Ok(Some(part));
        };
        let note = format!("{name}: measuring the {what} again, as {reason}");
        info!("{note}");
        self.reporter.note(&note);
        Ok(None)
    }
}
