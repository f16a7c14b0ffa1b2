//! The fuzz target for [`jobtree_fuzz::scenario`].

#![cfg_attr(fuzzing, no_main)]

jobtree_fuzz::target!(scenario);
