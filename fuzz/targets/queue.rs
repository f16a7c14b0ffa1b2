//! The fuzz target for [`jobtree_fuzz::queue`].

#![cfg_attr(fuzzing, no_main)]

jobtree_fuzz::target!(queue);
