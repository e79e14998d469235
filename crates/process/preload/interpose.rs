//! Puts a function of ours in the place of one of the C library.

/// Defines stand-ins. In each body, the name between the bars is the C library's function.
///
/// A parameter after `...` is one that the C function takes as a variadic argument. The brackets
/// before it fill the list of named parameters up to eight.
macro_rules! interpose {
    ($(
        $(#[$condition:meta])*
        fn $name:ident($($parameter:ident: $type:ty),* $(; [$($unused:tt)+], ... $last:ident)?) -> $result:ty
            = |$real:ident| $body:expr;
    )+) => {$(
        $(#[$condition])*
        const _: () = {
            type Real = real_type!(($($type),*) $($last)? -> $result);

            #[cfg_attr(target_os = "linux", export_name = stringify!($name))]
            unsafe extern "C" fn stand_in(
                $($parameter: $type,)*
                $(
                    // Apple's ARM processors pass a variadic argument on the stack. A named one
                    // goes there once all eight registers are taken.
                    $(
                        #[cfg(all(target_os = "macos", target_arch = "aarch64"))]
                        $unused: usize,
                    )+
                    $last: usize,
                )?
            ) -> $result {
                let $real = std::mem::transmute::<*const (), Real>(real());
                $body
            }

            #[cfg(target_os = "linux")]
            fn real() -> *const () {
                static FOUND: $crate::interpose::Next = $crate::interpose::Next::new();
                FOUND.find(concat!(stringify!($name), "\0"))
            }

            // The loader redirects the calls of all images but this one.
            #[cfg(target_os = "macos")]
            extern "C" {
                #[link_name = stringify!($name)]
                fn original();
            }

            #[cfg(target_os = "macos")]
            fn real() -> *const () {
                original as *const ()
            }

            #[cfg(target_os = "macos")]
            #[used]
            #[link_section = "__DATA,__interpose"]
            static mut PAIR: [*const (); 2] = [stand_in as *const (), original as *const ()];
        };
    )+};
}

macro_rules! real_type {
    (($($type:ty),*) -> $result:ty) => { unsafe extern "C" fn($($type),*) -> $result };
    (($($type:ty),*) $last:ident -> $result:ty) => {
        unsafe extern "C" fn($($type),*, ...) -> $result
    };
}

/// The address of a function in the libraries that were loaded after this one.
#[cfg(target_os = "linux")]
pub struct Next(std::sync::atomic::AtomicPtr<()>);

#[cfg(target_os = "linux")]
impl Next {
    pub const fn new() -> Self {
        Self(std::sync::atomic::AtomicPtr::new(std::ptr::null_mut()))
    }

    /// Looks the function up at the first call. Its name must end in a zero.
    pub fn find(&self, name: &str) -> *const () {
        use std::sync::atomic::Ordering::Relaxed;
        extern "C" {
            fn dlsym(library: isize, name: *const std::ffi::c_char) -> *mut ();
        }
        const NEXT_LIBRARY: isize = -1;
        if self.0.load(Relaxed).is_null() {
            // SAFETY: the name ends in a zero.
            let found = unsafe { dlsym(NEXT_LIBRARY, name.as_ptr().cast()) };
            self.0.store(found, Relaxed);
        }
        self.0.load(Relaxed)
    }
}
