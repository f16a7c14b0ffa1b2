//! Steps, and which of them commute. `docs/internals/engines.md` argues each rule.

use crate::clock::Clock;

/// Numbers an atomic, a cell or a piece of the machine's own state, in order of creation.
pub type ObjectId = usize;

/// 1 + the index of a step in its execution, or 0 for no step. A [`Clock`] can hold one per thread.
pub type StepNumber = u16;

/// What a step did to its object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Access {
    /// The step accessed no object.
    #[default]
    None,
    /// A load, a failed compare-exchange, or the like.
    Read,
    Write,
    /// The step added to a reference count.
    CountUp,
    /// The step removed a reference other than the last. Removing the last is a write.
    CountDown,
    /// The step used only the bits below the word's reference count, and learnt nothing of that.
    ReadFlags,
    WriteFlags,
    /// Under RC11, where the order of two changes to a count matters, the step made one.
    WriteCount,
}

/// What an access under RC11 does with the write that it picks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pick {
    Load,
    Store,
    /// Also a compare-exchange that fails, since with another pick it might not.
    Update,
}

/// All that decides whether a step commutes with another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    pub object: u32,
    pub access: Access,
    /// The number of references after a `CountUp` or `CountDown`.
    pub count: u16,
    /// A recorded call or event starts with this step.
    pub calls: bool,
    /// A recorded call or event ends with this step.
    pub returns: bool,
    /// Under RC11, why the step picked one of an atomic's writes.
    pub picks: Option<Pick>,
    /// The step could be taken only because no other thread was ready.
    pub follows_all: bool,
}

/// Parts of the machine that most scenarios never use. The key of a state can then leave out what
/// only they depend on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features {
    pub fences: bool,
    pub seq_cst_accesses: bool,
}

impl Features {
    pub const ALL: Self = Self { fences: true, seq_cst_accesses: true };

    pub fn with(self, other: Self) -> Self {
        Self {
            fences: self.fences | other.fences,
            seq_cst_accesses: self.seq_cst_accesses | other.seq_cst_accesses,
        }
    }
}

impl Footprint {
    pub fn is_count(&self) -> bool {
        matches!(self.access, Access::CountUp | Access::CountDown)
    }
}

/// One access to shared state, and all that the thread then does on its own.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub thread: usize,
    pub footprint: Footprint,
    /// For each thread, the number of its step that made this one possible: by spawning or waking
    /// this step's thread, or by being the last of a thread that this step joins.
    pub enabled_by: Clock,
    /// Under RC11, the `Choice::age` of the write that it picked, and how many it could pick from.
    /// Both are 0 if it picked none.
    pub age: u16,
    pub ages: u16,
}

/// Decides which steps conflict, that is, do not commute.
#[derive(Clone, Copy, Debug)]
pub struct Dependence {
    /// Whether two changes to one reference count commute. It is always safe to say no.
    pub counts_commute: bool,
    /// A rule to leave out, which makes a search unsound. Tests use it to show that each is needed.
    #[cfg(test)]
    pub ignored: Option<Rule>,
}

/// A reason why two steps do not commute, or why a search of states tries a step or tells two states apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    WriteWrite,
    ReadWrite,
    CountWrite,
    CountRead,
    CallReturn,
    /// Two threads remove a count's last two references, so their order decides which one frees.
    BecomesLast,
    /// A reference is added to a count that another order would have brought to zero first.
    Revival,
    /// Under RC11, a step could pick a write that another thread has yet to make.
    LaterWrite,
    /// The search starts again when a scenario turns out to use one of the [`Features`].
    Features,
    /// A thread that is not ready conflicts with a step, so every thread that is ready is tried.
    BlockedRival,
    /// The futures of a state include the paths that begin with a rival of its first step.
    RivalFutures,
    /// A step that was taken as the only choice, but is not, is taken again from a stored state.
    Shortcuts,
    /// A thread that is asleep is tried again after a step that conflicts with its own.
    Waking,
    /// A racer that waits turns the reduction off, in a search with freezes.
    Waiting,
    /// A state is searched again if it is reached with less happens-before.
    Hazards,
    /// The parts of a state's key: stacks and arenas, the values of atomics, their older writes, and so on.
    KeyBytes,
    KeyValues,
    KeyWrites,
    KeyKnownWrites,
    KeySeqCst,
    KeyClocks,
    KeyThreads,
    KeyEpoch,
    KeyHistory,
}

impl Dependence {
    pub fn new() -> Self {
        Self {
            counts_commute: true,
            #[cfg(test)]
            ignored: None,
        }
    }

    #[cfg(not(test))]
    pub fn heeds(&self, _: Rule) -> bool {
        true
    }

    #[cfg(test)]
    pub fn heeds(&self, rule: Rule) -> bool {
        self.ignored != Some(rule)
    }

    pub fn conflict(&self, a: &Footprint, b: &Footprint) -> bool {
        self.conflict_in_history(a, b) || self.conflict_on_object(a, b)
    }

    pub fn conflict_on_object(&self, a: &Footprint, b: &Footprint) -> bool {
        a.object == b.object && self.conflict_in_memory(a, b)
    }

    /// Whether `taken` removes from a sleep set the thread whose next step would be `sleeper`.
    pub fn wakes(&self, taken: &Footprint, sleeper: &Footprint) -> bool {
        let both_release = taken.access == Access::CountDown && sleeper.access == Access::CountDown;
        let becomes_last = both_release && taken.object == sleeper.object && taken.count == 1;
        self.conflict(taken, sleeper) || (becomes_last && self.heeds(Rule::BecomesLast))
    }

    fn conflict_in_history(&self, a: &Footprint, b: &Footprint) -> bool {
        ((a.calls && b.returns) || (a.returns && b.calls)) && self.heeds(Rule::CallReturn)
    }

    fn conflict_in_memory(&self, a: &Footprint, b: &Footprint) -> bool {
        use Access::{CountDown, CountUp, None, Read, ReadFlags, Write, WriteCount, WriteFlags};
        let on_whole_word = |access| match access {
            ReadFlags => Read,
            WriteFlags | WriteCount => Write,
            access => access,
        };
        let uses_flags = |it: &Footprint| matches!(it.access, ReadFlags | WriteFlags);
        match (on_whole_word(a.access), on_whole_word(b.access)) {
            _ if uses_flags(a) && b.is_count() || uses_flags(b) && a.is_count() => false,
            (None, _) | (_, None) | (Read, Read) => false,
            (Write, Write) => self.heeds(Rule::WriteWrite),
            (Read, Write) | (Write, Read) => self.heeds(Rule::ReadWrite),
            (CountUp | CountDown, CountUp | CountDown) => !self.counts_commute,
            (Write, _) | (_, Write) => self.heeds(Rule::CountWrite),
            _ => self.heeds(Rule::CountRead),
        }
    }
}
