//! The `jobtree` command.

fn main() {}
