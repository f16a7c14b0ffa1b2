//! The stack of sleeping workers. The latest sleeper is woken first, so workers that are not needed
//! sleep through their keep-alive and end.
//!
//! ```text
//! top ──► node ──below──► node ──below──► node        each with its state and its thread
//!          ▲ its Sleeper
//! ```
//!
//! 1. Each sleep allocates a new node, so the stack has no ABA problem. The sleeper holds one reference
//!    to the node. The stack holds another, until a grace period after the node is popped.
//! 2. A node's `below` is written only before the node is pushed.
//!
//! A push and a pop take effect at their exchange of `top`. An order is given at the exchange of the
//! node's state, where it races with the sleeper's retirement.
//!
//! A worker that gets an order sees all that its waker had seen, so a
//! [`Look`](super::pool::Look) that finds a task gone sees the announcement that its taker came for.

use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::{Event, Task};
use crate::sys::thread::{self, Thread};
use crate::sys::{self, AtomicPtr, AtomicU32, AtomicU64, Guard, Instant, UnsafeCell};

/// What a worker is woken or started for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Look for a CPU task. A permit comes with this order.
    Compute,
    /// Look for a blocking task.
    Block,
    /// The scheduler has been shut down.
    Stop,
}

/// A node's state changes once: from `WAITING` to `GONE`, or to the index of an order in this
/// array.
const ORDERS: [Order; 3] = [Order::Compute, Order::Block, Order::Stop];
const WAITING: u32 = 3;
const GONE: u32 = 4;

struct Node {
    state: AtomicU32,
    thread: Thread,
    /// The address of the next node. It is no pointer, because `push` does not pin: by the time its
    /// exchange succeeds, the node that it saw on top may have been freed, and another allocated at
    /// the same address.
    below: UnsafeCell<usize>,
    references: AtomicU64,
}

impl Node {
    /// Changes the state from `WAITING`. Returns false if the sleeper or its waker got there first.
    fn settle(&self, state: u32) -> bool {
        // ORDERING: Release pairs with the Acquire in `order`.
        self.state.compare_exchange(WAITING, state, Release, Relaxed).is_ok()
    }

    fn order(&self) -> Option<Order> {
        // ORDERING: Acquire, for `settle`.
        ORDERS.get(self.state.load(Acquire) as usize).copied()
    }

    /// # Safety
    /// The caller gives up a reference that it holds (invariant 1).
    unsafe fn release(node: NonNull<Self>) {
        // SAFETY: invariant 1: the caller's reference keeps the node until the count falls.
        unsafe {
            // ORDERING: AcqRel orders both sides' use before the free.
            if sys::count_down(&node.as_ref().references, 1, AcqRel).is_some() {
                sys::free(node);
            }
        }
    }
}

pub(super) struct IdleStack<T: Task> {
    top: AtomicPtr<Node>,
    observer: PhantomData<fn(T)>,
}

impl<T: Task> IdleStack<T> {
    pub(super) fn new() -> Self {
        Self { top: AtomicPtr::new(ptr::null_mut()), observer: PhantomData }
    }

    /// Puts the calling thread on the stack.
    pub(super) fn push(&self) -> Sleeper<'_, T> {
        let mut top = self.top.load(Relaxed);
        let node = sys::allocate(Node {
            state: AtomicU32::new(WAITING),
            thread: thread::current(),
            below: UnsafeCell::new(top.addr()),
            references: AtomicU64::new(2),
        });
        node.expose_provenance();
        // ORDERING: Release pairs with the Acquire in `pop_if`, and publishes the node.
        while let Err(current) =
            self.top.compare_exchange_weak(top, node.as_ptr(), Release, Relaxed)
        {
            top = current;
            // SAFETY: invariant 2: the node is not shared until the exchange succeeds.
            unsafe { node.as_ref().below.with_mut(|below| *below = top.addr()) };
        }
        T::observe(Event::Stacked);
        Sleeper { stack: self, node }
    }

    /// Gives `order` to the latest sleeper. The caller has lowered `Census::idle`, so a sleeper
    /// exists. If the stack looks empty, the load was stale, and the loop tries again.
    pub(super) fn deliver(&self, order: Order) {
        let guard = sys::pin();
        loop {
            if let Some(node) = self.pop_if(|_| true, &guard)
                && node.settle(order as u32)
            {
                T::observe(Event::Ordered(order));
                if node.thread.id() != thread::current().id() {
                    node.thread.unpark();
                }
                return;
            }
        }
    }

    /// Pops the nodes that retired workers left on top, where no order may ever reach them.
    pub(super) fn sweep(&self) {
        if !self.top.load(Relaxed).is_null() {
            let guard = sys::pin();
            while self.pop_if(|node| node.state.load(Relaxed) == GONE, &guard).is_some() {}
        }
    }

    fn pop_if<'g>(&self, wanted: impl Fn(&Node) -> bool, guard: &'g Guard) -> Option<&'g Node> {
        loop {
            // ORDERING: Acquire pairs with every earlier `push`, as they form one release sequence.
            let top = NonNull::new(self.top.load(Acquire))?;
            // SAFETY: invariant 1: the node was on the stack during this pin.
            let node = Some(unsafe { top.as_ref() }).filter(|node| wanted(node))?;
            // SAFETY: invariant 2.
            let below = ptr::with_exposed_provenance_mut(node.below.with(|it| unsafe { *it }));
            if self.top.compare_exchange_weak(top.as_ptr(), below, Relaxed, Relaxed).is_ok() {
                T::observe(Event::Popped(&node.thread));
                // SAFETY: invariant 1: only pinned threads still rely on the stack's reference.
                unsafe { guard.defer(move || Node::release(top)) };
                return Some(node);
            }
        }
    }
}

impl<T: Task> Drop for IdleStack<T> {
    fn drop(&mut self) {
        self.sweep();
    }
}

/// A worker's place on the stack.
#[must_use = "an order may come, which nobody else would carry out"]
pub(super) struct Sleeper<'s, T: Task> {
    stack: &'s IdleStack<T>,
    node: NonNull<Node>,
}

impl<T: Task> Sleeper<'_, T> {
    /// Sleeps until an order comes, or until the deadline if there is one.
    pub(super) fn wait(&self, deadline: Option<Instant>) -> Option<Order> {
        loop {
            if let Some(order) = self.node().order() {
                return Some(order);
            }
            match deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())) {
                Some(left) if left.is_zero() => return None,
                left => thread::rest(left),
            }
        }
    }

    /// Leaves for good. The caller has lowered `Census::idle`, so if an order has come after all,
    /// there is another sleeper to pass it to.
    pub(super) fn leave(self) {
        let has_order = !self.node().settle(GONE);
        T::observe(Event::Left);
        if has_order && let Some(order) = self.node().order() {
            // MUTANT: r7-order-dies-with-worker
            self.stack.deliver(order);
        }
    }

    fn node(&self) -> &Node {
        // SAFETY: invariant 1: the sleeper holds a reference.
        unsafe { self.node.as_ref() }
    }
}

impl<T: Task> Drop for Sleeper<'_, T> {
    fn drop(&mut self) {
        // SAFETY: invariant 1: this is the sleeper's reference.
        unsafe { Node::release(self.node) };
    }
}
