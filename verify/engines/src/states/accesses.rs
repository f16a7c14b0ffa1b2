//! What one thread does on some paths, and whether any of that conflicts with a step.

use crate::model::by_id::ById;
use crate::model::touched::Touched;
use crate::step::{Access, Dependence, Footprint, Pick, Rule};

/// A set of objects, with a bit for each.
type Objects = u128;

/// The bit that all objects share once the others have been given out.
const OVERFLOW: Objects = 1 << (Objects::BITS - 1);

/// [`Accesses::lowers`] tells so many amounts apart. The last stands for any larger one too.
const AMOUNTS: usize = 3;

/// What one step did.
#[derive(Clone, Copy)]
pub struct Effect {
    pub footprint: Footprint,
    /// The bit of its object, or none.
    object: Objects,
    pub touched: Touched,
}

/// Gives objects their bits, in the order of their first use.
#[derive(Default)]
pub struct Bits {
    by_object: ById<Objects>,
    given: u32,
}

/// What one thread does on the paths from some state.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Accesses {
    reads: Objects,
    writes: Objects,
    /// The words of which it uses only the flags.
    flag_reads: Objects,
    flag_writes: Objects,
    /// The counts that it changes without taking them to zero.
    counts: Objects,
    /// At index `n`, the counts from which, at some moment, it has removed over `n` more references than
    /// it has added.
    lowers: [Objects; AMOUNTS],
    calls: bool,
    returns: bool,
}

impl Bits {
    pub fn effect(&mut self, mut footprint: Footprint, touched: Touched) -> Effect {
        let mut object = 0;
        if footprint.access != Access::None {
            let bit = self.by_object.get_or_default(footprint.object as usize);
            if *bit == 0 {
                *bit = 1 << self.given.min(Objects::BITS - 1);
                self.given += 1;
            }
            object = *bit;
        }
        // Sharing a bit only makes more steps conflict, as long as no two counts are confused.
        let may_write =
            footprint.picks == Some(Pick::Update) && footprint.access != Access::WriteCount;
        if (object == OVERFLOW && footprint.is_count()) || may_write {
            footprint.access = Access::Write;
        }
        Effect { footprint, object, touched }
    }
}

impl Accesses {
    /// Puts a step before these.
    pub fn prepend(&mut self, &Effect { footprint, object, .. }: &Effect) {
        match footprint.access {
            Access::None => {}
            Access::Read => self.reads |= object,
            Access::Write => self.writes |= object,
            Access::ReadFlags => self.flag_reads |= object,
            Access::WriteFlags => self.flag_writes |= object,
            Access::WriteCount => self.counts |= object,
            Access::CountDown => {
                self.counts |= object;
                (1..AMOUNTS).rev().for_each(|n| self.lowers[n] |= self.lowers[n - 1] & object);
                self.lowers[0] |= object;
            }
            Access::CountUp => {
                self.counts |= object;
                (1..AMOUNTS).for_each(|n| self.lowers[n - 1] &= self.lowers[n] | !object);
            }
        }
        self.calls |= footprint.calls;
        self.returns |= footprint.returns;
    }

    pub fn join(&mut self, other: &Self) {
        self.reads |= other.reads;
        self.writes |= other.writes;
        self.flag_reads |= other.flag_reads;
        self.flag_writes |= other.flag_writes;
        self.counts |= other.counts;
        self.lowers.iter_mut().zip(other.lowers).for_each(|(own, other)| *own |= other);
        self.calls |= other.calls;
        self.returns |= other.returns;
    }

    /// Whether something is lost if `step` is taken before all of these, and never after some.
    pub fn conflict_with(&self, step: &Effect, rules: &Dependence) -> bool {
        let Footprint { access, calls, returns, picks, .. } = step.footprint;
        let on = |objects: Objects, rule| objects & step.object != 0 && rules.heeds(rule);
        let (reads, writes) = (self.reads | self.flag_reads, self.writes | self.flag_writes);
        let counts =
            if matches!(access, Access::ReadFlags | Access::WriteFlags) { 0 } else { self.counts };
        let in_memory = match access {
            Access::None => false,
            // An access that comes later can still pick an older write. So the order matters only
            // for what this step could read.
            _ if picks.is_some() => {
                picks != Some(Pick::Store) && on(writes | counts, Rule::LaterWrite)
            }
            Access::Read | Access::ReadFlags => {
                on(writes, Rule::ReadWrite) || on(counts, Rule::CountRead)
            }
            Access::Write | Access::WriteFlags | Access::WriteCount => {
                on(writes, Rule::WriteWrite)
                    || on(reads, Rule::ReadWrite)
                    || on(counts, Rule::CountWrite)
            }
            Access::CountUp | Access::CountDown => {
                on(self.writes, Rule::CountWrite) || on(self.reads, Rule::CountRead)
            }
        };
        let in_history = (self.calls && returns) || (self.returns && calls);
        in_memory || (in_history && rules.heeds(Rule::CallReturn))
    }

    /// The most references that it takes from the count that `step` changes.
    pub fn lowering(&self, step: &Effect) -> u32 {
        match self.lowers.iter().filter(|&&it| it & step.object != 0).count() {
            AMOUNTS => u16::MAX.into(),
            amount => amount as u32,
        }
    }
}
