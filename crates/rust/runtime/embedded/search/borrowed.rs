//! The values that a call borrows. They are dropped after it, as those of a test are.

use std::cell::RefCell;

/// A pointer to a boxed value of any type, and the function that drops it.
type Owned = (*mut (), unsafe fn(*mut ()));

thread_local! {
    static BORROWED: RefCell<Vec<Owned>> = const { RefCell::new(Vec::new()) };
}

/// Keeps an argument until the call of the function under test has ended, and returns a reference
/// to it. The borrow must end with the call, as that of a variable in a test must.
pub fn lend<'a, T>(value: T) -> &'a mut T {
    unsafe fn release<T>(value: *mut ()) {
        drop(Box::from_raw(value.cast::<T>()));
    }
    let value = Box::into_raw(Box::new(value));
    BORROWED.with_borrow_mut(|values| values.push((value.cast(), release::<T>)));
    // SAFETY: it lives until `release_all`.
    unsafe { &mut *value }
}

/// Drops the arguments that the function under test has borrowed. The latest goes first, since it
/// may borrow an earlier one.
pub fn release_all() {
    while let Some((value, release)) = BORROWED.with_borrow_mut(Vec::pop) {
        // SAFETY: `lend` made the two for each other, and the call is over.
        unsafe { release(value) }
    }
}
