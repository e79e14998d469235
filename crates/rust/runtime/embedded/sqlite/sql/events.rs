//! The log of what a test does with its databases, as 64-bit words.
//!
//! Each event starts with its length, which is written last. A text is spelled out the first time
//! that a process logs it, and is known by its hash from then on.

use std::collections::{HashMap, HashSet};

use super::plan::Action;
use super::schema::Name;

/// How many words the log has room for. Only those that are written take memory.
pub const LOG_WORDS: usize = 1 << 23;
/// The position of [`Run::fetched`] among the words of its event, where it is raised in place.
pub const FETCHED: usize = 2;
/// The value of [`Run::fetched`] once a statement has given all its rows.
pub const ALL_ROWS: u64 = u64::MAX;
/// Stands for the length of a text that was spelled out before.
const KNOWN: u64 = u64::MAX;

/// Something that happened in a test. Connections and databases have numbers that all its processes
/// agree on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// A statement ran.
    Ran(Box<Run>),
    /// A schema holds this `CREATE` statement.
    Declared(Name),
    /// Nothing that was written to this database before is still in it.
    Replaced(u64),
    /// This connection was closed.
    Closed(u64),
}

/// One run of a statement.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Run {
    /// How many rows of the result the subject has asked for.
    pub fetched: u64,
    /// Whether [`Seen::result_row`] may not be the number that the subject knows.
    pub is_reordered: bool,
    /// The connection on which the statement ran.
    pub connection: u64,
    /// The statement, without its values. It is empty if the statement failed before it was analysed.
    pub text: Name,
    /// The slots of the subject's functions on the thread's stack, the innermost first.
    pub callers: Vec<u32>,
    /// The slots of the subject's `async` functions that have begun and not ended, the latest first.
    pub tasks: Vec<u32>,
    /// The tables that the statement may read. One of which it only changes rows is `None`.
    pub uses: Vec<Option<Access>>,
    /// The rows that it read.
    pub seen: Vec<Seen>,
    /// The tables that it may change, and how.
    pub definitions: Vec<(Access, Action, Extent)>,
    /// The rows that it changed, in their order.
    pub changes: Vec<Change>,
    /// What it did to its transaction.
    pub control: Control,
    /// The name of the savepoint that `control` is about.
    pub savepoint: Name,
    /// Whether a transaction was open after the statement.
    pub is_in_transaction: bool,
    /// Why some of it is not traced.
    pub gaps: Vec<Name>,
}

/// A table and some of its columns.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Access {
    /// The table's database.
    pub database: u64,
    /// The table's name.
    pub table: Name,
    /// The names of the columns. For [`Action::Rename`] it is the table's new name.
    pub columns: Vec<Name>,
    /// Whether the table is virtual, and so has no rows that can be told apart.
    pub is_virtual: bool,
    /// Whether this run made the access.
    pub has_happened: bool,
}

/// Which rows of a table a write has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// The rows among [`Run::changes`].
    Listed,
    /// Every row of the table.
    Whole,
    /// Some that are not known.
    Unknown,
}

/// A row that a statement read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seen {
    /// The number, from 0, of the row of the result that was made from this row.
    pub result_row: u32,
    /// A position in [`Run::uses`].
    pub access: u32,
    /// The rowid, or a hash of the primary key.
    pub key: u64,
}

/// A row that a statement changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change {
    /// A position in [`Run::definitions`].
    pub access: usize,
    /// The row's key before the change and after it.
    pub keys: [u64; 2],
}

/// What a statement that succeeded did to its transaction. One that ends otherwise is rolled back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Control {
    /// Nothing of the following.
    #[default]
    None,
    /// `COMMIT` or `END`.
    Commit,
    /// `SAVEPOINT`.
    Savepoint,
    /// `RELEASE`.
    Release,
    /// `ROLLBACK TO`.
    RollBackTo,
}

/// The FNV-1a hash, which is the same in every process.
pub fn hash(bytes: impl IntoIterator<Item = u8>) -> u64 {
    let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, mix)
}

/// Turns the events of one process into words, which must enter the log in that order.
#[derive(Default)]
pub struct Encoder {
    known: HashSet<u64>,
    words: Vec<u64>,
}

impl Encoder {
    /// The words of an event, its length first.
    pub fn encode(&mut self, event: &Event) -> &[u64] {
        self.words.clear();
        self.words.push(0);
        match event {
            Event::Ran(run) => self.run(run),
            Event::Declared(sql) => {
                self.words.push(1);
                self.text(sql);
            }
            Event::Replaced(database) => self.words.extend([2, *database]),
            Event::Closed(connection) => self.words.extend([3, *connection]),
        }
        self.words[0] = self.words.len() as u64;
        &self.words
    }

    fn run(&mut self, run: &Run) {
        self.words
            .extend([0, run.fetched, run.is_reordered.into(), run.connection]);
        self.text(&run.text);
        for slots in [&run.callers, &run.tasks] {
            self.list(slots, |this, slot| this.words.push((*slot).into()));
        }
        self.list(&run.uses, |this, used| {
            this.list(used.as_slice(), Self::access)
        });
        self.list(&run.seen, |this, seen| {
            let place = u64::from(seen.result_row) << 32 | u64::from(seen.access);
            this.words.extend([place, seen.key]);
        });
        self.list(&run.definitions, |this, (access, action, extent)| {
            this.access(access);
            this.words.extend([*action as u64, *extent as u64]);
        });
        self.list(&run.changes, |this, change| {
            this.words
                .extend([change.access as u64, change.keys[0], change.keys[1]]);
        });
        self.words.push(run.control as u64);
        self.text(&run.savepoint);
        self.words.push(run.is_in_transaction.into());
        self.list(&run.gaps, Self::text);
    }

    fn access(&mut self, access: &Access) {
        self.words.push(access.database);
        self.text(&access.table);
        self.list(&access.columns, Self::text);
        self.words
            .extend([access.is_virtual, access.has_happened].map(u64::from));
    }

    fn list<T>(&mut self, items: &[T], write: impl Fn(&mut Self, &T)) {
        self.words.push(items.len() as u64);
        for item in items {
            write(self, item);
        }
    }

    fn text(&mut self, text: &Name) {
        let hash = hash(text.bytes());
        if !self.known.insert(hash) {
            return self.words.extend([hash, KNOWN]);
        }
        self.words.extend([hash, text.len() as u64]);
        for chunk in text.as_bytes().chunks(8) {
            let mut bytes = [0; 8];
            bytes[..chunk.len()].copy_from_slice(chunk);
            self.words.push(u64::from_le_bytes(bytes));
        }
    }
}

/// Reads the events of a log, up to the first that is not whole.
pub struct Decoder<'a> {
    texts: HashMap<u64, Name>,
    /// The words that have not been read yet.
    pub rest: &'a [u64],
}

impl Iterator for Decoder<'_> {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        let before = self.rest;
        let event = self.event();
        if event.is_none() {
            self.rest = before;
        }
        event
    }
}

impl<'a> Decoder<'a> {
    /// Starts at the first word of a log.
    pub fn new(rest: &'a [u64]) -> Self {
        let texts = HashMap::new();
        Self { texts, rest }
    }

    fn event(&mut self) -> Option<Event> {
        self.word().filter(|length| *length > 0)?;
        Some(match self.word()? {
            0 => Event::Ran(self.run()?.into()),
            1 => Event::Declared(self.text()?),
            2 => Event::Replaced(self.word()?),
            _ => Event::Closed(self.word()?),
        })
    }

    fn run(&mut self) -> Option<Run> {
        use Action::{Delete, Discard, Insert, Rename, Update};
        use Control::{Commit, Release, RollBackTo, Savepoint};
        let slot = |this: &mut Self| Some(this.word()? as u32);
        Some(Run {
            fetched: self.word()?,
            is_reordered: self.word()? != 0,
            connection: self.word()?,
            text: self.text()?,
            callers: self.list(slot)?,
            tasks: self.list(slot)?,
            uses: self.list(|this| Some(this.list(Self::access)?.pop()))?,
            seen: self.list(|this| {
                let (place, key) = (this.word()?, this.word()?);
                let (result_row, access) = ((place >> 32) as u32, place as u32);
                Some(Seen {
                    result_row,
                    access,
                    key,
                })
            })?,
            definitions: self.list(|this| {
                let access = this.access()?;
                let action = this.one_of(&[Insert, Update, Delete, Discard, Rename])?;
                let extent = this.one_of(&[Extent::Listed, Extent::Whole, Extent::Unknown])?;
                Some((access, action, extent))
            })?,
            changes: self.list(|this| {
                let (access, keys) = (this.word()? as usize, [this.word()?, this.word()?]);
                Some(Change { access, keys })
            })?,
            control: self.one_of(&[Control::None, Commit, Savepoint, Release, RollBackTo])?,
            savepoint: self.text()?,
            is_in_transaction: self.word()? != 0,
            gaps: self.list(Self::text)?,
        })
    }

    fn access(&mut self) -> Option<Access> {
        Some(Access {
            database: self.word()?,
            table: self.text()?,
            columns: self.list(Self::text)?,
            is_virtual: self.word()? != 0,
            has_happened: self.word()? != 0,
        })
    }

    fn list<T>(&mut self, read: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.word()?).map(|_| read(self)).collect()
    }

    /// Reads a variant of an enum, given all of them in their order.
    fn one_of<T: Copy>(&mut self, variants: &[T]) -> Option<T> {
        variants.get(self.word()? as usize).copied()
    }

    fn text(&mut self) -> Option<Name> {
        let (hash, length) = (self.word()?, self.word()?);
        if length != KNOWN {
            let words;
            (words, self.rest) = self.rest.split_at_checked((length as usize).div_ceil(8))?;
            let bytes = words.iter().flat_map(|word| word.to_le_bytes());
            let bytes = Vec::from_iter(bytes.take(length as usize));
            self.texts
                .insert(hash, String::from_utf8_lossy(&bytes).into());
        }
        self.texts.get(&hash).cloned()
    }

    fn word(&mut self) -> Option<u64> {
        let (first, rest) = self.rest.split_first()?;
        self.rest = rest;
        Some(*first)
    }
}
