//! All that the commands print or write for the user.

mod bar;
pub mod export;
pub mod files;
mod forecast;
mod format;
pub mod github;
pub mod json;
pub mod live;
pub mod measured;
pub mod omissions;
pub mod paper;
pub mod terminal;

pub use bar::Bar;
pub use format::Format;
