//! Tests a runtime against jobtree's spec.
//!
//! The default feature `command` adds the `jobtree` binary. A runtime's own tests need only
//! [`conform`], and build far fewer crates with `default-features = false`.

#[doc(inline)]
pub use jobtree_conform as conform;
