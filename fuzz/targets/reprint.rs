//! The fuzz target for [`jobtree_fuzz::reprint`].

#![cfg_attr(fuzzing, no_main)]

jobtree_fuzz::target!(reprint);
