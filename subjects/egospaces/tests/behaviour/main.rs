//! What an application can see of the middleware.

mod access;
mod constraints;
mod fixture;
mod highway;
mod listeners;
mod oracle;
mod paths;
mod refusals;
mod upkeep;
