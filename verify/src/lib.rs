//! Checks that the `jobtree` runtime does what `jobtree-spec` says.

mod budget;
#[doc(hidden)]
pub mod checks;
mod child;
pub mod conform;
#[doc(hidden)]
pub mod explore;
mod files;
#[doc(hidden)]
pub mod kotlin;
#[doc(hidden)]
pub mod laws;
#[doc(hidden)]
pub mod mutate;
#[doc(hidden)]
pub mod run;
#[doc(hidden)]
pub mod terminal;
#[doc(hidden)]
pub mod verify;
