//! What each thread may still do from a state, and which of that conflicts with a step.

use rustc_hash::FxHashMap;

use crate::clock::{MAX_THREADS, ThreadSet};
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
    footprint: Footprint,
    /// The bit of its object, or none.
    object: Objects,
    touched: Touched,
}

/// Gives objects their bits, in the order of their first use.
#[derive(Default)]
pub struct Bits {
    by_object: ById<Objects>,
    given: u32,
}

/// What one thread does on the paths from some state.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Accesses {
    reads: Objects,
    writes: Objects,
    /// The counts that it changes without taking them to zero.
    counts: Objects,
    /// At index `n`, the counts from which, at some moment, it has removed over `n` more references than
    /// it has added.
    lowers: [Objects; AMOUNTS],
    touched: Touched,
    calls: bool,
    returns: bool,
}

/// By thread, all its steps on the paths from some state.
#[derive(Default)]
pub struct Futures(Vec<Accesses>);

/// Many states have the same futures, and still more agree on one thread. So each is stored once.
#[derive(Default)]
pub struct StoredFutures {
    accesses: Vec<Accesses>,
    access_numbers: FxHashMap<Accesses, u32>,
    /// For each thread, 1 + the index of its accesses, or 0 for none.
    futures: Vec<[u32; MAX_THREADS]>,
    future_numbers: FxHashMap<[u32; MAX_THREADS], u32>,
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
        if (object == OVERFLOW && footprint.is_count()) || footprint.picks == Some(Pick::Update) {
            footprint.access = Access::Write;
        }
        Effect { footprint, object, touched }
    }
}

impl Accesses {
    /// Puts a step before these.
    fn prepend(&mut self, &Effect { footprint, object, touched }: &Effect) {
        match footprint.access {
            Access::None => {}
            Access::Read => self.reads |= object,
            Access::Write => self.writes |= object,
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
        self.touched.join(touched);
        self.calls |= footprint.calls;
        self.returns |= footprint.returns;
    }

    fn join(&mut self, other: &Self) {
        self.reads |= other.reads;
        self.writes |= other.writes;
        self.counts |= other.counts;
        self.lowers.iter_mut().zip(other.lowers).for_each(|(own, other)| *own |= other);
        self.touched.join(other.touched);
        self.calls |= other.calls;
        self.returns |= other.returns;
    }

    /// Whether something is lost if `step` is taken before all of these, and never after some.
    fn conflict_with(&self, step: &Effect, rules: &Dependence) -> bool {
        let Footprint { access, calls, returns, picks, .. } = step.footprint;
        let on = |objects: Objects, rule| objects & step.object != 0 && rules.heeds(rule);
        let in_memory = match access {
            Access::None => false,
            // An access that comes later can still pick an older write. So the order matters only
            // for what this step could read.
            _ if picks.is_some() => picks != Some(Pick::Store) && on(self.writes, Rule::LaterWrite),
            Access::Read => on(self.writes, Rule::ReadWrite) || on(self.counts, Rule::CountRead),
            Access::Write => {
                on(self.writes, Rule::WriteWrite)
                    || on(self.reads, Rule::ReadWrite)
                    || on(self.counts, Rule::CountWrite)
            }
            Access::CountUp | Access::CountDown => {
                on(self.writes, Rule::CountWrite) || on(self.reads, Rule::CountRead)
            }
        };
        let in_history = (self.calls && returns) || (self.returns && calls);
        in_memory || (in_history && rules.heeds(Rule::CallReturn))
    }

    /// The most references that it takes from a count.
    fn lowering(&self, count: Objects) -> u32 {
        match self.lowers.iter().filter(|&&it| it & count != 0).count() {
            AMOUNTS => u16::MAX.into(),
            amount => amount as u32,
        }
    }
}

impl Futures {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn prepend(&mut self, thread: usize, step: &Effect) {
        if step.footprint.follows_all {
            // Nothing from this step on can come before an earlier one, so none of it is a rival.
            self.0
                .iter_mut()
                .for_each(|it| *it = Accesses { touched: it.touched, ..<_>::default() });
            return self.of(thread).touched.join(step.touched);
        }
        self.of(thread).prepend(step);
    }

    pub fn join(&mut self, other: &Self) {
        other.0.iter().enumerate().for_each(|(thread, steps)| self.of(thread).join(steps));
    }

    /// The other threads that may yet take a step which conflicts with this step of `thread`.
    pub fn rivals(&self, thread: usize, step: &Effect, rules: &Dependence) -> ThreadSet {
        let others = || self.0.iter().enumerate().filter(|&(other, _)| other != thread);
        // Adding a reference is a fault if the others could first have removed all that there were.
        let revives = step.footprint.access == Access::CountUp
            && rules.heeds(Rule::Revival)
            && others().map(|(_, it)| it.lowering(step.object)).sum::<u32>() + 1
                >= step.footprint.count.into();
        let is_rival = |steps: &Accesses| {
            steps.conflict_with(step, rules) || (revives && steps.lowering(step.object) > 0)
        };
        others().filter(|(_, steps)| is_rival(steps)).map(|(other, _)| other).collect()
    }

    /// For each thread, the objects that it may yet touch.
    pub fn touched(&self) -> [Touched; MAX_THREADS] {
        std::array::from_fn(|thread| self.0.get(thread).map_or(Touched::default(), |it| it.touched))
    }

    fn of(&mut self, thread: usize) -> &mut Accesses {
        if self.0.len() <= thread {
            self.0.resize(thread + 1, Accesses::default());
        }
        &mut self.0[thread]
    }
}

impl StoredFutures {
    /// Returns their number.
    pub fn store(&mut self, futures: &Futures) -> u32 {
        let mut numbers = [0; MAX_THREADS];
        for (number, accesses) in numbers.iter_mut().zip(&futures.0) {
            *number = *self.access_numbers.entry(*accesses).or_insert_with(|| {
                self.accesses.push(*accesses);
                self.accesses.len() as u32
            });
        }
        *self.future_numbers.entry(numbers).or_insert_with(|| {
            self.futures.push(numbers);
            self.futures.len() as u32 - 1
        })
    }

    pub fn load(&self, number: u32, futures: &mut Futures) {
        let numbers = self.futures[number as usize].iter().take_while(|&&it| it != 0);
        futures.0.clear();
        futures.0.extend(numbers.map(|&it| self.accesses[it as usize - 1]));
    }
}
