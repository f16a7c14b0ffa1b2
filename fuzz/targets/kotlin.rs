//! The fuzz target for [`jobtree_fuzz::kotlin`].

#![cfg_attr(fuzzing, no_main)]

jobtree_fuzz::target!(kotlin);
