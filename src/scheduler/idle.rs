//! The stack of sleeping workers, latest first, so that those not needed reach their keep-alive.
//!
//! Each sleep has a node of its own, reclaimed by epoch, so the stack needs no version tag. A node's
//! state changes once: to an order, and its sleeper frees it; or to `GONE`, and whoever pops it does.

use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::sync::thread::{self, Thread};
use crate::sync::{self, AtomicPtr, AtomicU32, Guard, Instant, UnsafeCell};

/// What a worker is woken or started for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    /// Look for a CPU task. A permit comes with this order.
    Compute,
    /// Look for a blocking task.
    Block,
    /// The scheduler has been shut down.
    Stop,
}

const ORDERS: [Order; 3] = [Order::Compute, Order::Block, Order::Stop];
const WAITING: u32 = 3;
const GONE: u32 = 4;

struct Node {
    state: AtomicU32,
    thread: Thread,
    below: UnsafeCell<*mut Node>,
}

impl Node {
    /// Moves the state on from `WAITING`, or returns what the other side has made it.
    fn settle(&self, state: u32, _: &Guard) -> Result<u32, u32> {
        // ORDERING: Release pairs with the failure here and with `state`. An order shows that the
        // node is off the stack, and `GONE` shows the sleeper that takes this one's place.
        self.state.compare_exchange(WAITING, state, Release, Acquire)
    }

    fn state(&self) -> u32 {
        // ORDERING: Acquire pairs with `settle`.
        self.state.load(Acquire)
    }
}

/// # Safety
/// `node` is off the stack, and the caller is the side that frees it.
unsafe fn retire(node: NonNull<Node>, guard: &Guard) {
    // SAFETY: only threads that are pinned now can still reach it.
    unsafe { guard.defer(move || sync::free(node)) };
}

pub(super) struct IdleStack {
    top: AtomicPtr<Node>,
}

impl IdleStack {
    pub(super) fn new() -> Self {
        Self { top: AtomicPtr::new(ptr::null_mut()) }
    }

    /// Puts the calling thread on the stack.
    pub(super) fn push(&self) -> Sleeper<'_> {
        let mut top = self.top.load(Relaxed);
        let (state, below) = (AtomicU32::new(WAITING), UnsafeCell::new(top));
        let node = sync::allocate(Node { state, thread: thread::current(), below });
        // ORDERING: Release pairs with the Acquire in `pop_if`, and publishes the node.
        while let Err(current) =
            self.top.compare_exchange_weak(top, node.as_ptr(), Release, Relaxed)
        {
            top = current;
            // SAFETY: the node is not shared until the exchange succeeds.
            unsafe { node.as_ref().below.with_mut(|below| *below = top) };
        }
        Sleeper { stack: self, node }
    }

    /// Gives `order` to the latest sleeper. The caller has lowered `Census::idle`, so there is one.
    pub(super) fn deliver(&self, order: Order) {
        let guard = sync::pin();
        loop {
            let popped = self.pop_if(|_| true, &guard).expect("the census counts only sleepers");
            // SAFETY: it was on the stack during this pin.
            let node = unsafe { popped.as_ref() };
            if node.settle(order as u32, &guard).is_ok() {
                if node.thread.id() != thread::current().id() {
                    node.thread.unpark();
                }
                return;
            }
            // SAFETY: this thread popped it, and its sleeper has gone.
            unsafe { retire(popped, &guard) };
        }
    }

    /// Frees the nodes that retired workers left on top, where no order may ever reach them.
    pub(super) fn sweep(&self) {
        if !self.top.load(Relaxed).is_null() {
            let guard = sync::pin();
            while let Some(node) = self.pop_if(|node| node.state() == GONE, &guard) {
                // SAFETY: this thread popped it, and its sleeper has gone.
                unsafe { retire(node, &guard) };
            }
        }
    }

    fn pop_if(&self, wanted: impl Fn(&Node) -> bool, _: &Guard) -> Option<NonNull<Node>> {
        loop {
            // ORDERING: Acquire pairs with every earlier `push`, as they form one release sequence.
            let top = NonNull::new(self.top.load(Acquire))?;
            // SAFETY: it was on the stack during this pin, and `below` is fixed once it is.
            let below = unsafe { Some(top.as_ref()).filter(|top| wanted(top))?.below.with(|b| *b) };
            if self.top.compare_exchange_weak(top.as_ptr(), below, Relaxed, Relaxed).is_ok() {
                return Some(top);
            }
        }
    }
}

impl Drop for IdleStack {
    fn drop(&mut self) {
        self.sweep();
    }
}

/// A worker's place on the stack.
#[must_use = "an order may come, which nobody else would carry out"]
pub(super) struct Sleeper<'s> {
    stack: &'s IdleStack,
    node: NonNull<Node>,
}

impl Sleeper<'_> {
    /// Sleeps until an order comes. Gives the place back if the deadline comes first.
    pub(super) fn wait(self, deadline: Option<Instant>) -> Result<Order, Self> {
        loop {
            if let Some(&order) = ORDERS.get(self.node().state() as usize) {
                // SAFETY: it was popped before it was given the order.
                unsafe { retire(self.node, &sync::pin()) };
                return Ok(order);
            }
            match deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())) {
                None => thread::park(),
                Some(left) if left.is_zero() => return Err(self),
                Some(left) => thread::park_timeout(left),
            }
        }
    }

    /// Leaves for good. The caller has lowered `Census::idle`, so if an order has come after all,
    /// there is another sleeper to pass it to.
    pub(super) fn leave(self) {
        let guard = sync::pin();
        if let Err(order) = self.node().settle(GONE, &guard) {
            // SAFETY: it was popped before it was given the order.
            unsafe { retire(self.node, &guard) };
            self.stack.deliver(ORDERS[order as usize]);
        }
    }

    fn node(&self) -> &Node {
        // SAFETY: only this sleeper frees the node, until it has said that it is gone.
        unsafe { self.node.as_ref() }
    }
}
