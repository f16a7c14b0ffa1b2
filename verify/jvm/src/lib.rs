//! Runs a Kotlin program on the real compiler and library, under the search in `java/`.
//!
//! A [`Toolchain`] is fetched and built on first use, and kept in the user's cache folder. It compiles
//! a file, and starts a [`Session`]: one JVM that answers questions about that file.

mod cache;
mod jdk;
mod maven;
mod session;
mod tool;
mod toolchain;

pub use session::{Explore, Found, Limit, Ran, Run, Searched, Session};
pub use toolchain::{Compiled, Complaint, Toolchain, Version};
