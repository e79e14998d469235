//! The first stage: which files make up a subject, their digest, and where they are copied to.

pub mod copy;
pub mod digest;
pub mod java_files;
pub mod layout;
pub mod origin;
pub mod packages;
pub mod pom;

use std::path::PathBuf;

use lab_producer::cache::{self, Reservation};
use lab_producer::{Context, Error, Selection, Subject};

use origin::MavenOrigin;

/// A Java subject with its folder in the cache, which no other run can use while this value lives.
pub struct Project<'a> {
    pub context: &'a Context<'a>,
    pub selection: &'a Selection,
    pub origin: MavenOrigin<'a>,
    /// The digest of the subject's files and selection, the JDK and the version of lab's
    /// measurement.
    pub digest: String,
    /// The subject's folder in the cache.
    pub scratch: PathBuf,
    /// The folder in the cache that holds all files copied from the user's project.
    pub tree: PathBuf,
    /// The copy of the subject's own folder. Source files are named relative to it.
    pub root: PathBuf,
    /// The folder for lab's intermediate files. It is emptied whenever the subject is built anew.
    pub work: PathBuf,
    _reservation: Reservation,
}

impl<'a> Project<'a> {
    /// Takes the subject's digest, and waits until no other run uses its folder in the cache.
    pub fn open(context: &'a Context<'a>, subject: &'a Subject) -> Result<Self, Error> {
        let origin = MavenOrigin::of(subject)?;
        let digest = digest::identify(context, subject)?.digest;
        let reservation = cache::reserve(context, subject)?;
        let scratch = reservation.scratch.clone();
        Ok(Self {
            context,
            selection: &subject.selection,
            origin,
            digest,
            tree: copy::tree(&scratch),
            root: copy::root(&scratch, origin),
            work: scratch.join("work"),
            scratch,
            _reservation: reservation,
        })
    }
}
