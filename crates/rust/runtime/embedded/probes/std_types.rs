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

use crate::hasher::{Fields, Hasher};

/// A time this close to the present is taken for a reading of the clock.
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
    => |it, hasher| hasher.integer(it as i128));
scalars!(u128 => |it, hasher| hasher.unsigned(it));
scalars!(f32, f64 => |it, hasher| hasher.float(it as f64));
scalars!(Duration => |it, hasher| hasher.integer(it.as_nanos() as i128));
tuples!(A B C D E F G H I J K L);

// Text.
fields!([] str, [] String => |it, hasher| hasher.text(it));
fields!([] std::str::Chars<'_> => |it, hasher| hasher.text(it.as_str()));
fields!([] std::str::CharIndices<'_> => |it, hasher| {
    hasher.word(it.offset() as u64);
    hasher.text(it.as_str());
});
fields!([] std::fmt::Formatter<'_> => |it, hasher| {
    hasher.field(&it.width());
    hasher.field(&it.precision());
    hasher.field(&it.fill());
    hasher.field(&it.align().map(|align| align as u8));
    hasher.field(&[it.alternate(), it.sign_plus(), it.sign_aware_zero_pad()]);
    hasher.opaque(); // What was written so far.
});

fields!([] std::fmt::Arguments<'_> => |it, hasher| hasher.through_or_opaque(it.as_str()));
fields!([] std::io::Error => |it, hasher| {
    hasher.word(it.kind() as u64);
    hasher.through(&it.raw_os_error());
    if it.get_ref().is_some() {
        hasher.opaque();
    }
});

// Pointers, cells and locks add no level.
fields!(
    [T: ?Sized] &T, [T: ?Sized] &mut T, [T: ?Sized] Box<T>, [T: ?Sized] std::rc::Rc<T>,
    [T: ?Sized] Arc<T>, [T: ?Sized] Ref<'_, T>, [T: ?Sized] RefMut<'_, T>,
    [T: ?Sized] MutexGuard<'_, T>, [T: ?Sized] RwLockReadGuard<'_, T>,
    [T: ?Sized] RwLockWriteGuard<'_, T>
    => |it, hasher| hasher.through::<T>(Deref::deref(it))
);
// The `Deref` of a `Cow` would run the subject's `Borrow`.
fields!([T: ?Sized + ToOwned] Cow<'_, T> => |it, hasher| match it {
    Cow::Borrowed(value) => hasher.through::<T>(value),
    Cow::Owned(value) => hasher.through::<T::Owned>(value),
});
// SAFETY: `Pin` is transparent. Its `Deref` would run the subject's code.
fields!([P] std::pin::Pin<P> => |it, hasher| {
    hasher.through(unsafe { &*std::ptr::from_ref(it).cast::<P>() })
});
// SAFETY: a `Cell` is used by one thread, which is now observing and writes nothing.
fields!([T: ?Sized] Cell<T> => |it, hasher| hasher.through(unsafe { &*it.as_ptr() }));
fields!([T: ?Sized] RefCell<T> => |it, hasher| hasher.through_or_opaque(it.try_borrow().ok()));
fields!([T: ?Sized] Mutex<T> => |it, hasher| hasher.through_or_opaque(it.try_lock().ok()));
fields!([T: ?Sized] RwLock<T> => |it, hasher| hasher.through_or_opaque(it.try_read().ok()));
fields!([T] OnceCell<T>, [T] OnceLock<T> => |it, hasher| hasher.through(&it.get()));
fields!(
    [] atomic::AtomicBool, [] atomic::AtomicU8, [] atomic::AtomicU16, [] atomic::AtomicU32,
    [] atomic::AtomicU64, [] atomic::AtomicUsize, [] atomic::AtomicI8, [] atomic::AtomicI16,
    [] atomic::AtomicI32, [] atomic::AtomicI64, [] atomic::AtomicIsize
    => |it, hasher| hasher.through(&it.load(Relaxed))
);

// Collections.
fields!(
    [T] [T], [T, const N: usize] [T; N], [T] Vec<T>, [T] VecDeque<T>, [T] LinkedList<T>,
    [T] BTreeSet<T>
    => |it, hasher| hasher.sequence(it.iter())
);
fields!(
    [T] std::slice::Iter<'_, T>, [T] std::slice::IterMut<'_, T>, [T] std::vec::IntoIter<T>,
    [T] std::vec::Drain<'_, T>, [T, const N: usize] std::array::IntoIter<T, N>
    => |it, hasher| hasher.through(it.as_slice())
);
fields!([K, V] BTreeMap<K, V> => |it, hasher| hasher.sequence(it.iter().map(|(k, v)| Pair(k, v))));
fields!(
    [T] vec_deque::Iter<'_, T>, [T] btree_set::Iter<'_, T>, [K, V] btree_map::Iter<'_, K, V>,
    [K, V] btree_map::Keys<'_, K, V>, [K, V] btree_map::Values<'_, K, V>
    => |it, hasher| hasher.sequence(it.clone())
);
fields!([K, V, S] HashMap<K, V, S> => |it, hasher| {
    hasher.unordered(it.iter().map(|(k, v)| Pair(k, v)))
});
fields!([T, S] HashSet<T, S>, [T] BinaryHeap<T> => |it, hasher| hasher.unordered(it.iter()));
fields!([K, V] Pair<K, V> => |it, hasher| {
    hasher.through(&it.0);
    hasher.through(&it.1);
});

// Small structs and enums, whose `Debug` would need that of their content.
fields!([T] Option<T> => |it, hasher| {
    hasher.word(it.is_some().into());
    if let Some(value) = it {
        hasher.field(value);
    }
});
fields!([T, E] Result<T, E> => |it, hasher| {
    hasher.word(it.is_ok().into());
    match it {
        Ok(value) => hasher.field(value),
        Err(error) => hasher.field(error),
    }
});
fields!([B, C] ControlFlow<B, C> => |it, hasher| match it {
    ControlFlow::Continue(value) => hasher.through(&Ok::<_, &B>(value)),
    ControlFlow::Break(value) => hasher.through(&Err::<&C, _>(value)),
});
fields!([T] Poll<T> => |it, hasher| match it {
    Poll::Ready(value) => hasher.through(&Some(value)),
    Poll::Pending => hasher.through(&None::<&T>),
});
fields!([T] Bound<T> => |it, hasher| {
    hasher.word(matches!(it, Bound::Included(_)).into());
    match it {
        Bound::Included(value) | Bound::Excluded(value) => hasher.through(&Some(value)),
        Bound::Unbounded => hasher.through(&None::<&T>),
    }
});
fields!([T] Range<T> => |it, hasher| hasher.through(&(&it.start, &it.end)));
fields!([T] RangeInclusive<T> => |it, hasher| hasher.through(&(it.start(), it.end())));
fields!([T] RangeFrom<T> => |it, hasher| hasher.field(&it.start));
fields!([T] RangeTo<T> => |it, hasher| hasher.field(&it.end));
fields!([T] std::num::Wrapping<T>, [T] std::cmp::Reverse<T> => |it, hasher| hasher.field(&it.0));

fields!([] SystemTime => |it, hasher| {
    let distance = it.elapsed().unwrap_or_else(|ahead| ahead.duration());
    match it.duration_since(UNIX_EPOCH) {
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
