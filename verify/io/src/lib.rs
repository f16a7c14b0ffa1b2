//! How the `jobtree` command reads files, prints, and starts processes.

pub mod child;
pub mod files;
pub mod terminal;
