//! How the types of the standard library are hashed.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell, Ref, RefCell, RefMut, UnsafeCell};
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::collections::{btree_map, btree_set, vec_deque};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::{Bound, ControlFlow, Deref, Range, RangeFrom, RangeInclusive, RangeTo};
use std::sync::atomic::{self, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::task::Poll;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use crate::probes::hasher::{Fields, Hasher};

/// A `SystemTime` this close to the present is taken for a reading of the clock, and is opaque.
const RECENT: Duration = Duration::from_secs(24 * 60 * 60);

/// A key with its value: one element of a map.
struct Pair<K, V>(K, V);

macro_rules! scalars {
    ($($type:ty),+ => |$value:ident, $hasher:ident| $body:expr) => {$(
        impl Fields for $type {
            const __LAB_SCALAR: bool = true;

            #[allow(clippy::unnecessary_cast)]
            fn __lab_fields(&self, $hasher: &mut Hasher) {
                let $value = *self;
                $body
            }
        }
    )+};
}

macro_rules! fields {
    ($([$($generics:tt)*] $type:ty),+ => |$value:pat_param, $hasher:ident| $body:expr) => {$(
        impl<$($generics)*> Fields for $type {
            fn __lab_fields(&self, $hasher: &mut Hasher) {
                let $value = self;
                $body
            }
        }
    )+};
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        #[allow(non_snake_case)]
        impl<$first, $($rest),*> Fields for ($first, $($rest),*) {
            fn __lab_fields(&self, hasher: &mut Hasher) {
                let ($first, $($rest),*) = self;
                hasher.field($first);
                $(hasher.field($rest);)*
            }
        }
        tuples!($($rest)*);
    };
}

scalars!(bool, char, u8, u16, u32, u64, usize, i8, i16, i32, i64, i128, isize
    => |this, hasher| hasher.integer(this as i128));
scalars!(u128 => |this, hasher| hasher.unsigned(this));
scalars!(f32, f64 => |this, hasher| hasher.float(this as f64));
scalars!(Duration => |this, hasher| hasher.integer(this.as_nanos() as i128));
tuples!(A B C D E F G H I J K L);

// Text.
fields!([] str, [] String => |this, hasher| hasher.text(this));
fields!([] std::str::Chars<'_> => |this, hasher| hasher.text(this.as_str()));
fields!([] std::str::CharIndices<'_> => |this, hasher| {
    hasher.word(this.offset() as u64);
    hasher.text(this.as_str());
});
fields!([] std::fmt::Formatter<'_> => |this, hasher| {
    hasher.field(&this.width());
    hasher.field(&this.precision());
    hasher.field(&this.fill());
    hasher.field(&this.align().map(|align| align as u8));
    hasher.field(&[this.alternate(), this.sign_plus(), this.sign_aware_zero_pad()]);
    hasher.opaque(); // What was written so far.
});

fields!([] std::fmt::Arguments<'_> => |this, hasher| hasher.through_or_opaque(this.as_str()));
fields!([] std::io::Error => |this, hasher| {
    hasher.word(this.kind() as u64);
    hasher.through(&this.raw_os_error());
    if this.get_ref().is_some() {
        hasher.opaque();
    }
});

// Pointers, cells and locks add no level.
fields!(
    [T: ?Sized] &T, [T: ?Sized] &mut T, [T: ?Sized] Box<T>, [T: ?Sized] std::rc::Rc<T>,
    [T: ?Sized] Arc<T>, [T: ?Sized] Ref<'_, T>, [T: ?Sized] RefMut<'_, T>,
    [T: ?Sized] MutexGuard<'_, T>, [T: ?Sized] RwLockReadGuard<'_, T>,
    [T: ?Sized] RwLockWriteGuard<'_, T>
    => |this, hasher| hasher.through::<T>(Deref::deref(this))
);
// The `Deref` of a `Cow` would run the subject's `Borrow`.
fields!([T: ?Sized + ToOwned] Cow<'_, T> => |this, hasher| match this {
    Cow::Borrowed(value) => hasher.through::<T>(value),
    Cow::Owned(value) => hasher.through::<T::Owned>(value),
});
// SAFETY: `Pin` is transparent. Its `Deref` would run the subject's code.
fields!([P] std::pin::Pin<P> => |this, hasher| {
    hasher.through(unsafe { &*std::ptr::from_ref(this).cast::<P>() })
});
// SAFETY: a `Cell` is used by one thread, which is now observing and writes nothing.
fields!([T: ?Sized] Cell<T> => |this, hasher| hasher.through(unsafe { &*this.as_ptr() }));
fields!([T: ?Sized] RefCell<T> => |this, hasher| hasher.through_or_opaque(this.try_borrow().ok()));
fields!([T: ?Sized] Mutex<T> => |this, hasher| hasher.through_or_opaque(this.try_lock().ok()));
fields!([T: ?Sized] RwLock<T> => |this, hasher| hasher.through_or_opaque(this.try_read().ok()));
fields!([T] OnceCell<T>, [T] OnceLock<T> => |this, hasher| hasher.through(&this.get()));
fields!(
    [] atomic::AtomicBool, [] atomic::AtomicU8, [] atomic::AtomicU16, [] atomic::AtomicU32,
    [] atomic::AtomicU64, [] atomic::AtomicUsize, [] atomic::AtomicI8, [] atomic::AtomicI16,
    [] atomic::AtomicI32, [] atomic::AtomicI64, [] atomic::AtomicIsize
    => |this, hasher| hasher.through(&this.load(Relaxed))
);

// Collections.
fields!(
    [T] [T], [T, const N: usize] [T; N], [T] Vec<T>, [T] VecDeque<T>, [T] LinkedList<T>,
    [T] BTreeSet<T>
    => |this, hasher| hasher.sequence(this.iter())
);
fields!(
    [T] std::slice::Iter<'_, T>, [T] std::slice::IterMut<'_, T>, [T] std::vec::IntoIter<T>,
    [T] std::vec::Drain<'_, T>, [T, const N: usize] std::array::IntoIter<T, N>
    => |this, hasher| hasher.through(this.as_slice())
);
fields!([K, V] BTreeMap<K, V> => |this, hasher| hasher.sequence(this.iter().map(|(k, v)| Pair(k, v))));
fields!(
    [T] vec_deque::Iter<'_, T>, [T] btree_set::Iter<'_, T>, [K, V] btree_map::Iter<'_, K, V>,
    [K, V] btree_map::Keys<'_, K, V>, [K, V] btree_map::Values<'_, K, V>
    => |this, hasher| hasher.sequence(this.clone())
);
fields!([K, V, S] HashMap<K, V, S> => |this, hasher| {
    hasher.unordered(this.iter().map(|(k, v)| Pair(k, v)))
});
fields!([T, S] HashSet<T, S>, [T] BinaryHeap<T> => |this, hasher| hasher.unordered(this.iter()));
fields!([K, V] Pair<K, V> => |this, hasher| {
    hasher.through(&this.0);
    hasher.through(&this.1);
});

// Small structs and enums, whose `Debug` would need that of their content.
fields!([T] Option<T> => |this, hasher| {
    hasher.word(this.is_some().into());
    if let Some(value) = this {
        hasher.field(value);
    }
});
fields!([T, E] Result<T, E> => |this, hasher| {
    hasher.word(this.is_ok().into());
    match this {
        Ok(value) => hasher.field(value),
        Err(error) => hasher.field(error),
    }
});
fields!([B, C] ControlFlow<B, C> => |this, hasher| match this {
    ControlFlow::Continue(value) => hasher.through(&Ok::<_, &B>(value)),
    ControlFlow::Break(value) => hasher.through(&Err::<&C, _>(value)),
});
fields!([T] Poll<T> => |this, hasher| match this {
    Poll::Ready(value) => hasher.through(&Some(value)),
    Poll::Pending => hasher.through(&None::<&T>),
});
fields!([T] Bound<T> => |this, hasher| {
    hasher.word(matches!(this, Bound::Included(_)).into());
    match this {
        Bound::Included(value) | Bound::Excluded(value) => hasher.through(&Some(value)),
        Bound::Unbounded => hasher.through(&None::<&T>),
    }
});
fields!([T] Range<T> => |this, hasher| hasher.through(&(&this.start, &this.end)));
fields!([T] RangeInclusive<T> => |this, hasher| hasher.through(&(this.start(), this.end())));
fields!([T] RangeFrom<T> => |this, hasher| hasher.field(&this.start));
fields!([T] RangeTo<T> => |this, hasher| hasher.field(&this.end));
fields!([T] std::num::Wrapping<T>, [T] std::cmp::Reverse<T> => |this, hasher| hasher.field(&this.0));

fields!([] SystemTime => |this, hasher| {
    let distance = this.elapsed().unwrap_or_else(|ahead| ahead.duration());
    match this.duration_since(UNIX_EPOCH) {
        _ if distance < RECENT => hasher.opaque(),
        Ok(after) => hasher.integer(after.as_nanos() as i128),
        Err(before) => hasher.integer(-(before.duration().as_nanos() as i128)),
    }
});

// Unsafe to read, or different in each run.
fields!(
    [T: ?Sized] *const T, [T: ?Sized] *mut T, [T: ?Sized] std::ptr::NonNull<T>,
    [T] atomic::AtomicPtr<T>, [T] MaybeUninit<T>, [T: ?Sized] ManuallyDrop<T>,
    [T: ?Sized] UnsafeCell<T>, [T: ?Sized] std::rc::Weak<T>, [T: ?Sized] std::sync::Weak<T>,
    [] Instant, [] std::hash::DefaultHasher, [] std::hash::RandomState, [] std::fs::File,
    [] std::thread::Thread, [] std::thread::ThreadId, [] std::any::TypeId
    => |_, hasher| hasher.opaque()
);
