//! Stand-ins for `include_str!` and `include_bytes!`, which read the uninstrumented copy of a
//! file. With `__lab::` before them, their names are as long as those that they replace.

#[macro_export]
macro_rules! text {
    ($path:expr $(,)?) => {
        ::core::include_str!(::core::concat!($path, ".lab-pristine"))
    };
}

#[macro_export]
macro_rules! octets {
    ($path:expr $(,)?) => {
        ::core::include_bytes!(::core::concat!($path, ".lab-pristine"))
    };
}
