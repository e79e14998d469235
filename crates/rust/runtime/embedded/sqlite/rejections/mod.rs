//! Tells `lab`, if it asks, which edits of SQL the database rejects.
//!
//! An edit is rejected if SQLite prepares the unchanged statement and not the edited one, on the same
//! connection and at the same moment. The program holds one of the two. Just before it prepares that,
//! both are tried here, and neither is run.

#[allow(dead_code)] // Some of it is for `lab`.
mod protocol;
mod substitution;

use std::ffi::{CStr, CString, c_char, c_int};
use std::fs::File;
use std::io::Write;
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::os::unix::fs::FileExt;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use self::substitution::{Substitution, substitutions};
use super::library::{Db, OK, is_nested, real, within};

/// The code of an error in the SQL itself. Any other, such as that of a locked file, rejects nothing.
const SQL_ERROR: c_int = 1;
/// An edit that SQLite has accepted so often is not tried again.
const MAX_TRIES: u32 = 256;

static QUESTION: OnceLock<Question> = OnceLock::new();

/// Reads the question before `main`, so that a test that is not asked makes no system call for it.
#[used]
#[link_section = ".init_array"]
static BEFORE_MAIN: extern "C" fn() = read_question;

struct Question {
    file: ManuallyDrop<File>,
    edits: Vec<Edit>,
    /// Whether the program holds the edited statements.
    is_edited: bool,
}

struct Edit {
    original: Vec<String>,
    edited: Vec<String>,
    tries: AtomicU32,
}

/// What comes of preparing the first statement of a text.
enum Trial {
    /// The statement prepares, and has this length.
    Prepared(usize),
    /// The statement has an error, with this message.
    Rejected(String),
    Undecided,
}

extern "C" fn read_question() {
    // SAFETY: the descriptor is never closed here, and is only read unless it has the signature.
    let file = ManuallyDrop::new(unsafe { File::from_raw_fd(protocol::DESCRIPTOR) });
    let mut signature = [0; protocol::SIGNATURE.len()];
    if file.read_exact_at(&mut signature, 0).is_err() || signature != protocol::SIGNATURE.as_bytes()
    {
        return;
    }
    let mut bytes = vec![0; file.metadata().map_or(0, |known| known.len() as usize)];
    if file.read_exact_at(&mut bytes, 0).is_err() {
        return;
    }
    let (mut edits, mut is_edited) = (Vec::new(), false);
    for (kind, fields) in protocol::records(&String::from_utf8_lossy(&bytes)) {
        is_edited |= kind == protocol::IS_EDITED;
        if kind == protocol::EDIT {
            let mut original = Vec::from_iter(fields.into_iter().map(String::from));
            let edited = original.split_off(original.len() / 2);
            let tries = AtomicU32::new(0);
            edits.push(Edit {
                original,
                edited,
                tries,
            });
        }
    }
    QUESTION.get_or_init(|| Question {
        file,
        edits,
        is_edited,
    });
}

/// Tries the edits on the first statement of a text, which the program is about to prepare. The
/// arguments are those of `sqlite3_prepare`.
pub unsafe fn examine(db: Db, text: *const c_char, length: c_int) {
    let Some(question) = QUESTION.get().filter(|_| !is_nested() && !text.is_null()) else {
        return;
    };
    let limit = usize::try_from(length).unwrap_or(usize::MAX);
    let length = (0..limit)
        .take_while(|&offset| *text.add(offset) != 0)
        .count();
    question.examine(db, std::slice::from_raw_parts(text.cast(), length));
}

/// Has `execute` run the statements of a text, as `sqlite3_exec` does. If `lab` asks, they are run one
/// by one, so that each is examined with the schema that those before it leave.
#[cfg_attr(feature = "probes", allow(dead_code))]
pub unsafe fn execute_each(
    db: Db,
    text: *const c_char,
    execute: impl Fn(*const c_char) -> c_int,
) -> c_int {
    let Some(question) = QUESTION.get().filter(|_| !is_nested() && !text.is_null()) else {
        return execute(text);
    };
    let mut rest = CStr::from_ptr(text).to_bytes();
    loop {
        question.examine(db, rest);
        let length = match try_first(db, rest) {
            Trial::Prepared(length @ 1..) => length,
            _ => rest.len(),
        };
        let (first, others) = rest.split_at(length);
        let code = execute(CString::new(first).unwrap_or_default().as_ptr());
        if code != OK || others.is_empty() {
            return code;
        }
        rest = others;
    }
}

impl Question {
    unsafe fn examine(&self, db: Db, text: &[u8]) {
        let own = try_first(db, text);
        for (number, edit) in self.edits.iter().enumerate() {
            match &own {
                _ if edit.tries.load(Relaxed) >= MAX_TRIES => {}
                Trial::Prepared(length) if !self.is_edited => {
                    let edited = substitutions(&text[..*length], &edit.original, &edit.edited);
                    if !edited.is_empty() && edit.tries.fetch_add(1, Relaxed) == 0 {
                        self.answer(protocol::PREPARED, number, "");
                    }
                    if let Some(message) = rejection_of_all(db, &edited) {
                        self.reject(number, &message);
                    }
                }
                Trial::Rejected(message) if self.is_edited => {
                    let undone = substitutions(text, &edit.edited, &edit.original);
                    if undone.iter().any(|unchanged| prepares(db, unchanged)) {
                        self.reject(number, message);
                    }
                }
                _ => {}
            }
        }
    }

    fn reject(&self, number: usize, message: &str) {
        self.edits[number].tries.store(MAX_TRIES, Relaxed);
        self.answer(protocol::REJECTED, number, message);
    }

    fn answer(&self, kind: &str, number: usize, message: &str) {
        let record = protocol::record(kind, [number.to_string().as_str(), message]);
        let _ = (&*self.file).write_all(record.as_bytes());
    }
}

/// SQLite's message, if it rejects each of the texts that an edit may give.
unsafe fn rejection_of_all(db: Db, edited: &[Substitution]) -> Option<String> {
    let mut first = None;
    for Substitution { text, .. } in edited {
        let Trial::Rejected(message) = try_first(db, text) else {
            return None;
        };
        first.get_or_insert(message);
    }
    first
}

/// Whether the first statement of a text prepares, and holds what was swapped in.
unsafe fn prepares(db: Db, swapped: &Substitution) -> bool {
    matches!(try_first(db, &swapped.text), Trial::Prepared(length) if length >= swapped.end)
}

unsafe fn try_first(db: Db, text: &[u8]) -> Trial {
    let Ok(length) = c_int::try_from(text.len()) else {
        return Trial::Undecided;
    };
    let (start, mut statement) = (text.as_ptr().cast::<c_char>(), null_mut());
    let mut tail = start;
    match within(|| real::prepare_v2(db, start, length, &mut statement, &mut tail)) {
        OK => {
            within(|| real::finalize(statement));
            Trial::Prepared(text.len().min(tail as usize - start as usize))
        }
        // The bytes above the lowest tell more of the error.
        code if code & 0xff == SQL_ERROR => {
            Trial::Rejected(CStr::from_ptr(real::errmsg(db)).to_string_lossy().into())
        }
        _ => Trial::Undecided,
    }
}
