//! Depth-first search of the states of one phase.
//!
//! From each state it tries one thread first. That yields the state's *futures*: what the other threads
//! can do while this one stands still. Another thread is tried only if it is a *rival*, that is, if one
//! of those steps conflicts with a step that was tried. So the threads tried form a persistent set.
//!
//! Storing a state costs far more than a step. So a step that seems to be the only one worth trying
//! is taken as a *shortcut*, with no state stored before it. If it turns out to have a rival, or to
//! pick among writes, the search goes back to the last stored state and takes no shortcut there again.
//!
//! While a rival is on its way to the conflict, the threads that were tried before it are *asleep*: to
//! take their step in between would only repeat an order that has been searched. So if no other thread
//! is awake, all the rival's steps up to the conflict are shortcuts too.

use std::collections::hash_map::Entry;
use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::accesses::{Bits, Effect};
use super::futures::{Futures, StoredFutures};
use super::hazards::{Hazards, Threats};
use super::machine::{self, Machine, Saved, Situation};
use super::rivalries::Rivalries;
use crate::clock::{MAX_THREADS, ThreadSet};
use crate::execution::with;
use crate::fingerprint::RaceClocks;
use crate::model::touched::Touched;
use crate::options::Search;
use crate::report::Statistics;
use crate::rewind::Sandbox;
use crate::schedule::Choice;
use crate::search::sleep_set::SleepSet;
use crate::search::strategy::NOT_DETERMINISTIC;
use crate::step::{Dependence, Features, Rule, Step};

/// What the searches of a scenario's phases have found. It outlives a search that fails.
#[derive(Default)]
pub struct Findings {
    /// A schedule for each state in which a phase ends.
    pub ends: Vec<Vec<Choice>>,
    pub statistics: Statistics,
    /// Why the scenario cannot be searched by its states.
    pub obstacle: Option<&'static str>,
}

/// Why a pass over the states stops early.
enum Stop {
    Obstacle(&'static str),
    TooManyStates,
    /// The reduction does not hold here, so the search starts again with every thread tried.
    Unreducible,
    /// The keys so far left out what a step has now turned out to need, so the search starts again.
    NewFeature,
}

#[derive(Clone, Copy)]
enum Visit {
    /// The state is on the current path, after this many steps.
    Open { depth: u32 },
    /// The number of its futures.
    Closed(u32),
}

/// A state on the current path.
#[derive(Default)]
struct Frame {
    saved: Saved,
    key: u128,
    race_clocks: RaceClocks,
    /// Whether only the newest writes are picked from here on.
    is_fair: bool,
    /// The threads that must be tried here, and those that have been.
    needed: ThreadSet,
    tried: SleepSet,
    /// The step that is being tried, and the shortcuts from there to the next stored state.
    steps: Vec<Taken>,
    futures: Box<Futures>,
}

#[derive(Clone, Copy)]
struct Taken {
    choice: Choice,
    situation: Situation,
    /// The threads that need not run before it: those that it woke, or all if no other was awake.
    held: ThreadSet,
    /// How many writes it could pick from.
    ages: u16,
    effect: Effect,
}

struct Pass<'a, 'b> {
    machine: &'a mut Machine<'b>,
    findings: &'a Mutex<Findings>,
    rules: Dependence,
    search: Search,
    max_states: u64,
    is_reduced: bool,
    bits: Bits,
    rivalries: Rivalries,
    /// Those that the keys allow for.
    features: Features,
    /// Each state, with the number of the hazards that it has been searched with.
    visits: FxHashMap<[u64; 2], (Visit, u32)>,
    hazards: Hazards,
    stored: StoredFutures,
    /// The futures of the state that the search is coming back from.
    below: Box<Futures>,
    states: u64,
    /// The first `height` are the current path. The rest are kept for their buffers.
    frames: Vec<Frame>,
    height: usize,
}

/// Searches the phase that follows the steps in `prefix`. If a step fails, it does not return.
pub fn search_phase(
    sandbox: &mut Sandbox,
    prefix: &[Choice],
    rules: Dependence,
    findings: &Mutex<Findings>,
) {
    let (search, max_states) = with(|it| (it.options.search, it.options.max_states));
    let mut machine = Machine::start(sandbox);
    let fits = prefix.iter().all(|&choice| {
        let fits = machine.now.ready.contains(choice.thread);
        if fits {
            machine.take(choice);
            machine.leave_phase();
        }
        fits
    });
    if !fits || machine.now.ready.is_empty() {
        with(|execution| execution.cut_short(NOT_DETERMINISTIC));
    }
    machine.seal();
    let mut pass = Pass {
        machine: &mut machine,
        findings,
        rules,
        search,
        max_states,
        is_reduced: true,
        bits: Bits::default(),
        rivalries: Rivalries::default(),
        visits: FxHashMap::default(),
        features: Features::default(),
        hazards: Hazards::default(),
        stored: StoredFutures::default(),
        below: Box::default(),
        states: note(findings, |it| it.statistics.states),
        frames: Vec::new(),
        height: 0,
    };
    let (result, states) = (pass.run_until_sound(), pass.states);
    drop(pass);
    note(findings, |Findings { statistics, obstacle, .. }| {
        statistics.states = states;
        statistics.read_stale_value |= machine.met.read_stale_value;
        statistics.held_back_timeout |= machine.met.held_back_timeout;
        if let Err(Stop::Obstacle(why)) = result {
            *obstacle = Some(why);
        }
    });
    machine.finish();
}

fn note<R>(findings: &Mutex<Findings>, change: impl FnOnce(&mut Findings) -> R) -> R {
    change(&mut findings.lock().expect("no change panics"))
}

impl Pass<'_, '_> {
    fn run_until_sound(&mut self) -> Result<(), Stop> {
        self.machine.check().map_err(Stop::Obstacle)?;
        let (mut root, ends) = (Saved::default(), note(self.findings, |it| it.ends.len()));
        self.machine.key(Features::ALL, &self.rules);
        self.machine.save(&mut root);
        loop {
            self.features = self.machine.features;
            match self.run() {
                Err(Stop::Unreducible) => self.is_reduced = false,
                Err(Stop::NewFeature) => {}
                result => return result,
            }
            self.machine.observe();
            // SAFETY: `root` was saved above, and the machine has just been observed.
            unsafe { self.machine.restore(&root) };
            note(self.findings, |it| it.ends.truncate(ends));
            self.visits.clear();
            self.height = 0;
        }
    }

    fn run(&mut self) -> Result<(), Stop> {
        loop {
            let mut is_closed = self.visit()?;
            while is_closed {
                let Some(top) = self.height.checked_sub(1) else { return Ok(()) };
                is_closed = self.return_to(top)?;
            }
        }
    }

    /// Arrives in a state. Returns whether its futures are known, and are now `self.below`. If not,
    /// it has taken a step from the state.
    fn visit(&mut self) -> Result<bool, Stop> {
        if self.frames.len() == self.height {
            self.frames.push(Frame::default());
        }
        let parent = self.frames[..self.height].last();
        let is_fair = parent.is_some_and(|it| it.is_fair || it.steps.is_empty());
        let key = self.machine.key(self.features, &self.rules) ^ u128::from(is_fair);
        let open = Visit::Open { depth: self.machine.now.depth as u32 };
        let searched = match self.visits.entry(halves(key)) {
            Entry::Vacant(place) => place.insert((open, Hazards::NONE)).1,
            Entry::Occupied(place) => {
                let (earlier, searched) = *place.get();
                match earlier {
                    Visit::Open { depth } => self.close_cycle(depth as usize)?,
                    Visit::Closed(futures) => self.stored.load(futures, &mut self.below),
                }
                let threats = self.threats();
                if !self.rules.heeds(Rule::Hazards)
                    || !self.hazards.has_new(searched, self.machine.race_clocks(), &threats)
                {
                    return Ok(true);
                }
                self.visit_of(key).0 = open;
                searched
            }
        };
        // Without the reduction there can be cycles, so a state can be met again before it is closed.
        if !self.is_reduced {
            let threats = self.threats();
            self.visit_of(key).1 = self.hazards.add(searched, self.machine.race_clocks(), &threats);
        }
        self.open(key, is_fair)
    }

    fn visit_of(&mut self, key: u128) -> &mut (Visit, u32) {
        self.visits.get_mut(&halves(key)).expect("it has been visited")
    }

    /// What could race with the past of the state whose futures are `self.below`.
    fn threats(&self) -> Threats {
        if self.is_reduced { self.below.touched } else { [Touched::ALL; MAX_THREADS] }
    }

    /// As [`Self::visit`], for a state that is to be searched.
    fn open(&mut self, key: u128, is_fair: bool) -> Result<bool, Stop> {
        let (frame, now) = (&mut self.frames[self.height], self.machine.now);
        self.states += 1;
        if self.states > self.max_states {
            return Err(Stop::TooManyStates);
        }
        (frame.key, frame.is_fair) = (key, is_fair);
        std::mem::swap(&mut frame.race_clocks, self.machine.race_clocks());
        frame.futures.clear(now.threads);
        frame.steps.clear();
        let Some(first) = now.default_thread() else {
            note(self.findings, |it| it.ends.extend((!is_fair).then(machine::path)));
            self.close();
            return Ok(true);
        };
        self.machine.save(&mut frame.saved);
        frame.tried = SleepSet::default();
        frame.needed = if self.is_reduced { ThreadSet::NONE } else { now.ready };
        self.height += 1;
        // A livelock among stale cycles is found by first visiting the same state as a fair one.
        if self.is_reduced || is_fair || !self.search.is_rc11() {
            // If the first thread has no rival, no other need be tried.
            let odds =
                |&it: &usize| (self.rivalries.percentage(self.machine.place(it)), it != first);
            let first = now.ready.iter().min_by_key(odds).unwrap_or(first);
            self.try_choice(Choice::of(first))?;
        }
        Ok(false)
    }

    /// Stores the futures of the state just above the path, and makes them `self.below`.
    fn close(&mut self) {
        std::mem::swap(&mut self.below, &mut self.frames[self.height].futures);
        let (threats, frame) = (self.threats(), &self.frames[self.height]);
        let (visit, searched) = self.visits.get_mut(&halves(frame.key)).expect("it was opened");
        *visit = Visit::Closed(self.stored.store(&self.below));
        *searched = self.hazards.add(*searched, &frame.race_clocks, &threats);
    }

    /// A cycle is a livelock, unless it goes on missing a write, which becomes visible in the end.
    /// The futures of a state on a cycle are not known in time.
    fn close_cycle(&self, depth: usize) -> Result<(), Stop> {
        if machine::path()[depth..].iter().all(|choice| choice.age == 0) {
            self.machine.fail_with_cycle(depth);
        }
        if self.is_reduced { Err(Stop::Unreducible) } else { Ok(()) }
    }

    /// Comes back to the top frame from a state whose futures are `self.below`. Takes another step
    /// from it, or closes it if none is left to try. Returns whether there is nothing new to visit.
    fn return_to(&mut self, top: usize) -> Result<bool, Stop> {
        let (frame, below) = (&mut self.frames[top], &mut self.below);
        let ready = frame.saved.status.ready;
        let mut next = None;
        if let Some((&Taken { choice, situation, ages, effect, held }, shortcuts)) =
            frame.steps.split_first()
        {
            for step in shortcuts.iter().rev() {
                let thread = step.choice.thread;
                below.hold_back(step.held, thread);
                let has_rival = !below.rivals(thread, &step.effect, &self.rules).is_empty();
                if (has_rival || step.ages > 1) && self.rules.heeds(Rule::Shortcuts) {
                    self.rivalries.note(step.situation, true, step.ages);
                    next = Some(choice);
                }
                below.prepend(thread, &step.effect);
            }
            if next.is_none() {
                below.hold_back(held, choice.thread);
                let rivals = below.rivals(choice.thread, &effect, &self.rules);
                // Any thread might be the one to wake or start a rival that is not ready.
                let are_ready =
                    (rivals - ready).is_empty() || !self.rules.heeds(Rule::BlockedRival);
                frame.needed = frame.needed | if are_ready { rivals & ready } else { ready };
                below.prepend(choice.thread, &effect);
                self.rivalries.note(situation, !rivals.is_empty(), ages);
                // Once two threads are tried, the paths without one come from trying the other.
                let is_first = frame.tried.threads.len() == 1;
                let left_out =
                    if is_first { ThreadSet::NONE } else { ThreadSet::only(choice.thread) };
                if is_first || self.rules.heeds(Rule::RivalFutures) {
                    frame.futures.join(below, left_out);
                }
                let older = Choice { age: choice.age + 1, ..choice };
                next = (older.age < ages && !frame.is_fair).then_some(older);
            }
        }
        let Some(next) = next.or((frame.needed - frame.tried.threads).first().map(Choice::of))
        else {
            self.height = top;
            self.close();
            return Ok(true);
        };
        if let (1, Some(first)) = (frame.tried.threads.len(), frame.tried.threads.first())
            && first != next.thread
        {
            frame.futures.clear_without(first);
        }
        // SAFETY: a frame is saved as it joins the path, and every run of steps is then observed.
        unsafe { self.machine.restore(&frame.saved) };
        self.try_choice(next)
    }

    /// Takes a step from the top frame, and then any shortcuts. Returns whether those led to where all
    /// threads are asleep, which has no futures but those of the threads tried before.
    fn try_choice(&mut self, choice: Choice) -> Result<bool, Stop> {
        self.frames[self.height - 1].steps.clear();
        let mut step = self.take(choice, ThreadSet::NONE)?;
        let tried = &mut self.frames[self.height - 1].tried;
        let mut asleep = if self.is_reduced { *tried } else { SleepSet::default() };
        tried.add(&step);
        loop {
            if self.rules.heeds(Rule::Waking) {
                asleep = asleep.after(&step, &self.rules);
            }
            let awake = self.machine.now.ready - asleep.threads;
            if asleep.threads.is_empty() || awake.len() > 1 {
                break;
            }
            let Some(thread) = awake.first() else {
                self.machine.observe();
                self.below.clear(self.machine.now.threads);
                return Ok(true);
            };
            if self.search.is_rc11() && self.rivalries.has_had_a_choice(self.machine.place(thread))
            {
                break;
            }
            step = self.take(Choice::of(thread), asleep.threads)?;
        }
        while let Some(thread) = self.shortcut() {
            self.take(Choice::of(thread), ThreadSet::NONE)?;
        }
        Ok(false)
    }

    /// A thread whose next step seems to be the only one worth trying.
    fn shortcut(&self) -> Option<usize> {
        let now = &self.machine.now;
        if now.ready.len() == 1 && !self.search.is_rc11() {
            return now.ready.first();
        }
        let mut threads = now.default_thread().into_iter().chain(now.ready.iter());
        threads.find(|&thread| {
            // Under RC11, going back for a second write costs more than the situation saves.
            let situation = || (!self.search.is_rc11()).then(|| self.machine.situation(thread));
            self.is_reduced
                && !self.rivalries.may_be_contested(self.machine.place(thread), situation)
        })
    }

    fn take(&mut self, choice: Choice, asleep: ThreadSet) -> Result<Step, Stop> {
        let (situation, ready) = (self.machine.situation(choice.thread), self.machine.now.ready);
        let step = self.machine.take(choice);
        let held = match (ready - asleep).len() {
            1 => (0..MAX_THREADS).collect(),
            _ => self.machine.now.ready - ready,
        };
        let effect = self.bits.effect(step.footprint, self.machine.touched);
        self.frames[self.height - 1].steps.push(Taken {
            choice,
            situation,
            held,
            ages: step.ages,
            effect,
        });
        self.machine.check().map_err(Stop::Obstacle)?;
        if self.machine.features != self.features && self.rules.heeds(Rule::Features) {
            return Err(Stop::NewFeature);
        }
        if self.search == Search::StatesWithFreezes {
            self.check_freezes()?;
        }
        Ok(Step { footprint: effect.footprint, ..step })
    }

    /// Fails if a racer waits while only one thread can run, as that thread could be frozen. A racer
    /// that spins on a frozen thread makes a cycle.
    fn check_freezes(&self) -> Result<(), Stop> {
        let now = self.machine.now;
        // The reduction keeps what each thread does, but not which threads wait at the same time.
        if self.is_reduced
            && (now.racer_waits || now.has_helpers)
            && self.rules.heeds(Rule::Waiting)
        {
            return Err(Stop::Unreducible);
        }
        let frozen = now.ready.first().filter(|_| now.racer_waits && now.ready.len() == 1);
        frozen.map_or(Ok(()), |thread| self.machine.fail(self.machine.path_freezing(thread)))
    }
}

/// A `u128` would pad each entry of the table to 32 bytes.
fn halves(key: u128) -> [u64; 2] {
    [key as u64, (key >> 64) as u64]
}
