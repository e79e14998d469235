//! Names the type behind std's pointers, for checks that are compiled and never run.

use std::cell::{Ref, RefMut};
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::{Arc, MutexGuard, RwLockReadGuard, RwLockWriteGuard};

/// Stands for the type `T` in a compile-time check of what a pointer leads to. Calling `peel` on it
/// goes through one pointer whose `Deref` is std's own.
pub struct Pointee<T: ?Sized>(NoPointer<T>);

/// Supplies a `peel` that changes nothing for each type that is not a pointer of std's. Method
/// lookup tries it last, as it is the `Deref` target of [`Pointee`].
pub struct NoPointer<T: ?Sized>(PhantomData<T>);

impl<T: ?Sized> Pointee<T> {
    const NEW: Self = Self(NoPointer(PhantomData));

    pub fn of(_: &T) -> Self {
        Self::NEW
    }

    pub fn get<'a>(&self) -> &'a T {
        unreachable!("a check is never run")
    }
}

impl<T: ?Sized> Deref for Pointee<T> {
    type Target = NoPointer<T>;

    fn deref(&self) -> &NoPointer<T> {
        &self.0
    }
}

impl<T: ?Sized> NoPointer<T> {
    pub fn peel(&self) -> Pointee<T> {
        Pointee::NEW
    }
}

macro_rules! pointers {
    ($($pointer:ty),+) => {$(
        impl<T: ?Sized> Pointee<$pointer> {
            pub fn peel(&self) -> Pointee<T> {
                Pointee::NEW
            }
        }
    )+};
}

pointers! {
    &T, &mut T, Box<T>, Rc<T>, Arc<T>, Ref<'_, T>, RefMut<'_, T>, MutexGuard<'_, T>,
    RwLockReadGuard<'_, T>, RwLockWriteGuard<'_, T>, ManuallyDrop<T>, Pin<&T>, Pin<&mut T>,
    Pin<Box<T>>
}
