//! The fuzz target for [`jobtree_fuzz::job`].

#![cfg_attr(fuzzing, no_main)]

jobtree_fuzz::target!(job);
