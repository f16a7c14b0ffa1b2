//! What the scheduler tells [`Task::observe`](super::Task::observe), so that a check can hold each
//! execution to the spec's model of the protocol. The library's own tasks ignore it, at no cost.

use super::census::Census;
use super::idle::Order;
use crate::sys::thread::Thread;

/// Something that the calling thread has just done. An [`Order`] also stands for a kind of task.
#[derive(Clone, Copy)]
#[cfg_attr(not(jt_checked), expect(dead_code, reason = "only the checks read an event"))]
pub enum Event<'a> {
    /// It read the census.
    Read(Census),
    /// It changed the census to this.
    Wrote(Census),
    /// It read the number of unfinished blocking tasks.
    ReadUnfinished(usize),
    /// It changed that number to this.
    WroteUnfinished(usize),
    /// It counted its CPU task as one that it is about to recruit for.
    Announced,
    /// It began to move a CPU task to its own queue, which is to take one and submit it again.
    Moves,
    /// It took a task from the queues, or found none.
    Took(Option<Order>),
    /// It looked for a task of one kind, and saw one or none.
    Looked(Order, bool),
    /// It started this thread, or was refused one.
    Started(Option<&'a Thread>),
    /// It put itself on the idle stack.
    Stacked,
    /// It took this thread's node off the idle stack.
    Popped(&'a Thread),
    /// It gave an order to that thread.
    Ordered(Order),
    /// It began to carry out an order.
    Woke(Order),
    /// It closed its own node to orders, or found that one had come.
    Left,
}
