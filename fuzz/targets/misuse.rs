//! The fuzz target for [`jobtree_fuzz::misuse`].

#![cfg_attr(fuzzing, no_main)]

jobtree_fuzz::target!(misuse);
