//! Tests a runtime against jobtree's spec. The `jobtree` command is this package's binary.

#[doc(inline)]
pub use jobtree_conform as conform;
