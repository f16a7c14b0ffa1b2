//! Seeded random programs over all the primitives, whose control flow depends on what they read.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use fastrand::Rng;

use crate::sys::{
    self, AtomicU64, AtomicUsize, Instant, count_down, count_down_unless_last, count_up, pin,
    thread,
};
use crate::{History, Kind, Recorder, race, wait_until_idle};

/// The count's unit. The bit below it is a flag.
const REFERENCE: u64 = 2;

#[derive(Clone, Debug)]
pub enum Op {
    Load(usize),
    Store(usize, usize),
    Add(usize),
    Exchange(usize, usize, usize),
    /// Runs only if the thread's last result was odd.
    IfOdd(Box<Op>),
    /// A recorded call of these.
    Call(Vec<Op>),
    Event,
    /// Each thread starts with one reference, and skips `Retain` and `Release` once it has none.
    Retain,
    Release,
    ReleaseUnlessLast,
    /// Adds a reference without holding one, which is a fault if there are none.
    Revive,
    ReadCount,
    FlagCount,
    /// These use only the flag beside the count. The second sets it, unless it is set.
    ReadFlag,
    SetFlag,
    Pinned(Vec<Op>),
    /// Defers an addition to this atomic, and a note of who ran it.
    Defer(usize),
    /// Sleeps with a timeout, and reads the clock.
    Sleep,
    /// Unparks the first racer.
    Unpark,
    /// Starts a thread that unparks this one; parks, adds to this atomic, and joins.
    SpawnAndJoin(usize),
    Global,
    /// Only the first racer does this: it waits until the others are idle, and reads this atomic.
    AwaitIdle(usize),
}

/// Which operations a program is made of. Few kinds at a time make them meet often.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Theme {
    Atomics,
    Histories,
    Counts,
    Epochs,
    Parking,
}

pub const THEMES: [Theme; 5] =
    [Theme::Atomics, Theme::Histories, Theme::Counts, Theme::Epochs, Theme::Parking];

#[derive(Clone, Debug)]
pub struct Program(pub Vec<Vec<Op>>);

/// All that can be observed of an execution.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Observed {
    pub results: Vec<Vec<usize>>,
    pub memory: [usize; 3],
    /// For each piece of garbage, the thread that deferred it and the thread that reclaimed it.
    pub reclaimers: Vec<(usize, usize)>,
    /// For each thread's calls and events, how many returns and events of each thread precede it.
    pub history: Vec<Vec<[usize; 4]>>,
}

impl Program {
    /// Two or three threads with about `steps` steps in all.
    pub fn random(theme: Theme, steps: usize, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut threads = vec![Vec::new(); rng.usize(2..=3)];
        // Starting is a step, and a third thread multiplies the interleavings.
        let mut left = steps - 3 * (threads.len() - 2);
        for thread in (0..threads.len()).cycle() {
            let op = Op::random(theme, &mut rng);
            let Some(rest) = left.checked_sub(op.steps()) else { break };
            left = rest;
            threads[thread].push(op);
        }
        Self(threads)
    }

    pub fn run(&self) -> Observed {
        let shared = Rc::new(Shared {
            atomics: [AtomicUsize::new(0), AtomicUsize::new(0)],
            count: AtomicU64::new(self.0.len() as u64 * REFERENCE),
            start: Instant::now(),
            reclaimers: RefCell::default(),
        });
        let results = race(self.0.len(), |index| {
            let mut thread = Runner { shared: &shared, results: Vec::new(), references: 1 };
            thread.run_all(&self.0[index]);
            thread.results
        });
        let [a, b] = &shared.atomics;
        let mut reclaimers = shared.reclaimers.take();
        reclaimers.sort_unstable();
        Observed {
            results,
            memory: [a.load(SeqCst), b.load(SeqCst), shared.count.load(SeqCst) as usize],
            reclaimers,
            history: order_of(&Recorder::new().history()),
        }
    }
}

fn order_of(history: &History<()>) -> Vec<Vec<[usize; 4]>> {
    let (entries, mut order) = (history.entries(), vec![Vec::new(); 4]);
    for (later, entry) in entries.iter().enumerate().filter(|(_, it)| it.kind != Kind::Return) {
        let mut ended = [0; 4];
        for (earlier, other) in entries[..later].iter().enumerate() {
            ended[other.thread] +=
                usize::from(other.kind != Kind::Call && history.precedes(earlier, later));
        }
        order[entry.thread].push(ended);
    }
    order
}

impl Op {
    fn random(theme: Theme, rng: &mut Rng) -> Self {
        let atomic = usize::from(rng.u8(..3) == 0);
        let some = |rng: &mut Rng| {
            (0..rng.usize(..3)).map(|_| Self::random(Theme::Atomics, rng)).collect()
        };
        match (theme, rng.u8(..12)) {
            (_, 0) => Self::IfOdd(Box::new(Self::random(theme, rng))),
            (Theme::Histories, 1..=7) => Self::Call(some(rng)),
            (Theme::Histories, 8) => Self::Event,
            (Theme::Counts, 1..=5) => Self::Release,
            (Theme::Counts, 6 | 7) => Self::Retain,
            (Theme::Counts, 8) if rng.bool() => Self::ReadCount,
            (Theme::Counts, 9) if rng.bool() => Self::FlagCount,
            (Theme::Counts, 8) => Self::ReadFlag,
            (Theme::Counts, 9) => Self::SetFlag,
            (Theme::Counts, 10) if rng.bool() => Self::Revive,
            (Theme::Counts, 11) => Self::ReleaseUnlessLast,
            (Theme::Epochs, 1..=4) => Self::Pinned(some(rng)),
            (Theme::Epochs, 5..=8) => Self::Defer(atomic),
            (Theme::Parking, 1 | 2) => Self::Sleep,
            (Theme::Parking, 3 | 4) => Self::Unpark,
            (Theme::Parking, 5) => Self::SpawnAndJoin(atomic),
            (Theme::Parking, 6 | 7) => Self::Global,
            (Theme::Parking, 8) => Self::AwaitIdle(atomic),
            _ => match rng.u8(..6) {
                0 | 1 => Self::Load(atomic),
                2 => Self::Store(atomic, rng.usize(..3)),
                3 => Self::Add(atomic),
                _ => Self::Exchange(atomic, rng.usize(..2), rng.usize(1..3)),
            },
        }
    }

    fn steps(&self) -> usize {
        let all = |ops: &[Op]| ops.iter().map(Op::steps).sum::<usize>();
        match self {
            Self::IfOdd(op) => op.steps(),
            Self::Call(ops) => all(ops).max(1),
            Self::Pinned(ops) => 2 + all(ops),
            Self::Global | Self::AwaitIdle(_) => 2,
            Self::Sleep => 3,
            Self::Defer(_) => 4,
            Self::SpawnAndJoin(_) => 6,
            _ => 1,
        }
    }
}

struct Shared {
    atomics: [AtomicUsize; 2],
    count: AtomicU64,
    start: Instant,
    reclaimers: RefCell<Vec<(usize, usize)>>,
}

struct Runner<'a> {
    shared: &'a Rc<Shared>,
    results: Vec<usize>,
    references: usize,
}

sys::lazy_global!(
    static MAKER: usize = thread::current().id().number();
);

impl Runner<'_> {
    fn run_all(&mut self, ops: &[Op]) {
        for op in ops {
            let result = self.run(op);
            self.results.extend(result);
        }
    }

    fn run(&mut self, op: &Op) -> Option<usize> {
        let Shared { atomics, count, .. } = &**self.shared;
        let log = Recorder::new();
        match op {
            &Op::Load(atomic) => return Some(atomics[atomic].load(SeqCst)),
            &Op::Store(atomic, value) => atomics[atomic].store(value, SeqCst),
            &Op::Add(atomic) => return Some(atomics[atomic].fetch_add(1, SeqCst)),
            &Op::Exchange(atomic, old, new) => {
                let (Ok(seen) | Err(seen)) =
                    atomics[atomic].compare_exchange(old, new, SeqCst, SeqCst);
                return Some(seen);
            }
            Op::IfOdd(op) if self.results.last().is_some_and(|last| last % 2 == 1) => {
                return self.run(op);
            }
            Op::IfOdd(_) => {}
            Op::Call(ops) => {
                log.call(());
                self.run_all(ops);
                log.ret(());
            }
            Op::Event => log.event(()),
            Op::Retain | Op::Release | Op::ReleaseUnlessLast if self.references == 0 => {}
            Op::Retain | Op::Revive => {
                self.references += 1;
                count_up(count, REFERENCE);
            }
            Op::Release => {
                self.references -= 1;
                return Some(
                    count_down(count, REFERENCE, SeqCst).map_or(0, |last| 2 * last as usize + 1),
                );
            }
            Op::ReleaseUnlessLast => {
                let last = count_down_unless_last(count, REFERENCE, SeqCst, SeqCst);
                self.references -= usize::from(last.is_none());
                return Some(last.map_or(0, |last| 2 * last as usize + 1));
            }
            Op::ReadCount => return Some(count.load(SeqCst) as usize),
            Op::FlagCount => return Some(count.fetch_xor(1, SeqCst) as usize),
            Op::ReadFlag => return Some(sys::load_flags(count, REFERENCE, SeqCst) as usize),
            Op::SetFlag => {
                let set = |flag| (flag == 0).then_some(1);
                return Some(
                    sys::update_flags(count, REFERENCE, SeqCst, SeqCst, set).is_ok().into(),
                );
            }
            Op::Pinned(ops) => {
                let _guard = pin();
                self.run_all(ops);
            }
            &Op::Defer(atomic) => self.defer(atomic),
            Op::Sleep => {
                thread::park_timeout(Duration::from_secs(1));
                return Some(self.shared.start.elapsed().as_secs() as usize);
            }
            Op::Unpark => thread::Thread::numbered(1).unpark(),
            &Op::SpawnAndJoin(atomic) => {
                let me = thread::current();
                let helper = thread::Builder::new().spawn(move || me.unpark()).unwrap();
                thread::park();
                let seen = atomics[atomic].fetch_add(1, SeqCst);
                let number = helper.thread().id().number();
                helper.join().unwrap();
                return Some(10 * number + seen);
            }
            Op::Global => return Some(*MAKER),
            Op::AwaitIdle(_) if thread::current().id().number() != 1 => {}
            &Op::AwaitIdle(atomic) => {
                wait_until_idle();
                return Some(atomics[atomic].load(SeqCst));
            }
        }
        None
    }

    fn defer(&self, atomic: usize) {
        let (shared, owner) = (Rc::clone(self.shared), thread::current().id().number());
        let reclaim = move || {
            shared.atomics[atomic].fetch_add(1, SeqCst);
            shared.reclaimers.borrow_mut().push((owner, thread::current().id().number()));
        };
        // SAFETY: all threads of an execution share an OS thread.
        unsafe { pin().defer(reclaim) };
    }
}
