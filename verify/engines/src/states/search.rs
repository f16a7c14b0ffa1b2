//! Depth-first search of the states of one phase.
//!
//! From each state it tries one thread first. That yields all the steps that the other threads take
//! on the paths from there, which are stored with each state. Another thread is tried only if one of
//! its steps conflicts with a step that was tried. So the threads tried form a persistent set.
//!
//! Storing a state costs far more than a step. So a step that seems to be the only one worth trying
//! is taken as a *shortcut*, with no state stored before it. If it turns out to have a rival, or to
//! pick among writes, the search goes back to the last stored state and takes no shortcut there again.

use std::sync::Mutex;

use rustc_hash::{FxHashMap, FxHashSet};

use super::futures::{Accesses, Bits, Futures};
use super::hazards::{Searched, ViewSets};
use super::machine::{self, Machine, Place, Saved};
use crate::clock::ThreadSet;
use crate::execution::with;
use crate::options::Search;
use crate::rewind::Sandbox;
use crate::schedule::Choice;
use crate::search::strategy::NOT_DETERMINISTIC;
use crate::step::{Dependence, Rule};

/// What the searches of a scenario's phases have found. It outlives a search that fails.
#[derive(Default)]
pub struct Findings {
    /// A schedule for each state in which a phase ends.
    pub ends: Vec<Vec<Choice>>,
    pub states: u64,
    pub read_stale_value: bool,
    /// Why the scenario cannot be searched by its states.
    pub obstacle: Option<&'static str>,
}

/// Why a pass over the states stops early.
enum Stop {
    Obstacle(&'static str),
    TooManyStates,
    /// The reduction does not hold here, so the search starts again with every thread tried.
    Unreducible,
}

#[derive(Clone, Copy, Default)]
enum Visit {
    #[default]
    New,
    /// The state is on the current path, after this many steps.
    Open { depth: u32 },
    /// The index of its futures.
    Closed(u32),
}

/// A state on the current path.
#[derive(Default)]
struct Frame {
    saved: Saved,
    key: u128,
    /// Whether only the newest writes are picked from here on.
    is_fair: bool,
    /// The threads that must be tried here, and those that have been.
    needed: ThreadSet,
    tried: ThreadSet,
    /// The step that is being tried, and the shortcuts from there to the next stored state.
    steps: Vec<Taken>,
    futures: Futures,
}

#[derive(Clone, Copy)]
struct Taken {
    choice: Choice,
    place: Place,
    /// Whether no other thread was ready.
    was_alone: bool,
    /// How many writes it could pick from.
    ages: u16,
    accesses: Accesses,
}

struct Pass<'a, 'b> {
    machine: &'a mut Machine<'b>,
    findings: &'a Mutex<Findings>,
    rules: Dependence,
    search: Search,
    max_states: u64,
    is_reduced: bool,
    bits: Bits,
    /// Where a shortcut was wrong.
    contested: FxHashSet<Place>,
    visits: FxHashMap<[u64; 2], (Visit, Searched)>,
    view_sets: ViewSets,
    /// Many states have the same futures, so each is stored once.
    futures: Vec<Futures>,
    future_indices: FxHashMap<Futures, u32>,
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
        contested: FxHashSet::default(),
        visits: FxHashMap::default(),
        view_sets: ViewSets::default(),
        futures: Vec::new(),
        future_indices: FxHashMap::default(),
        frames: Vec::new(),
        height: 0,
    };
    let result = pass.run_until_sound();
    drop(pass);
    machine.finish();
    match result {
        Err(Stop::Obstacle(obstacle)) => note(findings, |it| it.obstacle = Some(obstacle)),
        Err(Stop::TooManyStates | Stop::Unreducible) | Ok(()) => {}
    }
}

fn note<R>(findings: &Mutex<Findings>, change: impl FnOnce(&mut Findings) -> R) -> R {
    change(&mut findings.lock().expect("no change panics"))
}

impl Pass<'_, '_> {
    fn run_until_sound(&mut self) -> Result<(), Stop> {
        self.machine.check().map_err(Stop::Obstacle)?;
        let (mut root, ends) = (Saved::default(), note(self.findings, |it| it.ends.len()));
        self.machine.key(&mut root, &self.rules);
        self.machine.save(&mut root);
        let result = self.run();
        if !matches!(result, Err(Stop::Unreducible)) {
            return result;
        }
        // SAFETY: `root` was saved above.
        unsafe { self.machine.restore(&root) };
        note(self.findings, |it| it.ends.truncate(ends));
        self.visits.clear();
        (self.is_reduced, self.height) = (false, 0);
        self.run()
    }

    fn run(&mut self) -> Result<(), Stop> {
        loop {
            let mut below = self.visit()?;
            while let Some(futures) = below {
                let Some(top) = self.height.checked_sub(1) else { return Ok(()) };
                below = self.return_to(top, futures)?;
            }
        }
    }

    /// Arrives in a state. Returns its futures if they are known, and else takes a step from it.
    fn visit(&mut self) -> Result<Option<Futures>, Stop> {
        if self.frames.len() == self.height {
            self.frames.push(Frame::default());
        }
        let parent = self.frames[..self.height].last();
        let is_fair = parent.is_some_and(|it| it.is_fair || it.steps.is_empty());
        let (frame, now) = (&mut self.frames[self.height], self.machine.now);
        let key = self.machine.key(&mut frame.saved, &self.rules) ^ u128::from(is_fair);
        (frame.key, frame.is_fair) = (key, is_fair);
        let (visit, searched) = self.visits.entry(halves(key)).or_default();
        let has_new_hazard = searched.add(self.machine.hazards(), &mut self.view_sets)
            && self.rules.heeds(Rule::Hazards);
        let earlier = *visit;
        if has_new_hazard || matches!(earlier, Visit::New) {
            *visit = Visit::Open { depth: now.depth as u32 };
        }
        if let Visit::Open { depth } = earlier {
            self.close_cycle(depth as usize)?;
        }
        match earlier {
            Visit::Closed(index) if !has_new_hazard => Ok(Some(self.futures[index as usize])),
            Visit::Open { .. } if !has_new_hazard => Ok(Some(Futures::default())),
            _ => self.open(),
        }
    }

    /// As [`Self::visit`], for a state that is to be searched.
    fn open(&mut self) -> Result<Option<Futures>, Stop> {
        let (frame, now) = (&mut self.frames[self.height], self.machine.now);
        let states = note(self.findings, |findings| {
            findings.ends.extend((now.ready.is_empty() && !frame.is_fair).then(machine::path));
            findings.states += 1;
            findings.states
        });
        if states > self.max_states {
            return Err(Stop::TooManyStates);
        }
        frame.futures = Futures::default();
        frame.steps.clear();
        let Some(first) = now.default_thread() else { return Ok(Some(self.close())) };
        self.machine.save(&mut frame.saved);
        frame.tried = ThreadSet::NONE;
        frame.needed = if self.is_reduced { ThreadSet::NONE } else { now.ready };
        self.height += 1;
        // A livelock among stale cycles is found by first visiting the same state as a fair one.
        if self.is_reduced || frame.is_fair || !self.search.is_rc11() {
            self.try_choice(Choice::of(first))?;
        }
        Ok(None)
    }

    /// Stores the futures of the state just above the path.
    fn close(&mut self) -> Futures {
        let Frame { key, futures, .. } = self.frames[self.height];
        let index = *self.future_indices.entry(futures).or_insert_with(|| {
            self.futures.push(futures);
            self.futures.len() as u32 - 1
        });
        self.visits.get_mut(&halves(key)).expect("it was opened").0 = Visit::Closed(index);
        futures
    }

    /// A cycle is a livelock, unless it goes on missing a write, which becomes visible in the end.
    /// The futures of a state on a cycle are not known in time.
    fn close_cycle(&self, depth: usize) -> Result<(), Stop> {
        if machine::path()[depth..].iter().all(|choice| choice.age == 0) {
            self.machine.fail_with_cycle(depth);
        }
        if self.is_reduced { Err(Stop::Unreducible) } else { Ok(()) }
    }

    /// Comes back to the top frame from a state with these futures. Takes another step from it, or
    /// returns its own futures if none is left to try.
    fn return_to(&mut self, top: usize, mut below: Futures) -> Result<Option<Futures>, Stop> {
        let frame = &mut self.frames[top];
        let ready = frame.saved.status.ready;
        let mut next = None;
        if let Some((&Taken { choice, ages, accesses, .. }, shortcuts)) = frame.steps.split_first()
        {
            for step in shortcuts.iter().rev() {
                let thread = step.choice.thread;
                let has_rival = !step.was_alone
                    && !below.rivals(thread, &step.accesses, &self.rules).is_empty();
                if (has_rival || step.ages > 1) && self.rules.heeds(Rule::Shortcuts) {
                    self.contested.insert(step.place);
                    next = Some(choice);
                }
                below.add(thread, &step.accesses);
            }
            if next.is_none() {
                let rivals = below.rivals(choice.thread, &accesses, &self.rules);
                // Any thread might be the one to wake or start a rival that is not ready.
                let are_ready =
                    (rivals - ready).is_empty() || !self.rules.heeds(Rule::BlockedRival);
                frame.needed = frame.needed | if are_ready { rivals & ready } else { ready };
                frame.futures.join(&below);
                frame.futures.add(choice.thread, &accesses);
                let older = Choice { age: choice.age + 1, ..choice };
                next = (older.age < ages && !frame.is_fair).then_some(older);
            }
        }
        let Some(next) = next.or((frame.needed - frame.tried).first().map(Choice::of)) else {
            self.height = top;
            return Ok(Some(self.close()));
        };
        // SAFETY: a frame is saved as it joins the path.
        unsafe { self.machine.restore(&frame.saved) };
        self.try_choice(next).map(|()| None)
    }

    /// Takes a step from the top frame, and then any shortcuts.
    fn try_choice(&mut self, choice: Choice) -> Result<(), Stop> {
        let frame = &mut self.frames[self.height - 1];
        frame.tried.insert(choice.thread);
        frame.steps.clear();
        self.take(choice)?;
        while let Some(thread) = self.shortcut() {
            self.take(Choice::of(thread))?;
        }
        Ok(())
    }

    /// A thread whose next step seems to be the only one worth trying.
    fn shortcut(&self) -> Option<usize> {
        let now = &self.machine.now;
        if now.ready.len() == 1 && !self.search.is_rc11() {
            return now.ready.first();
        }
        let mut threads = now.default_thread().into_iter().chain(now.ready.iter());
        threads.find(|&thread| {
            self.is_reduced && !self.contested.contains(&self.machine.place(thread))
        })
    }

    fn take(&mut self, choice: Choice) -> Result<(), Stop> {
        let (place, was_alone) =
            (self.machine.place(choice.thread), self.machine.now.ready.len() == 1);
        let step = self.machine.take(choice);
        let accesses = self.bits.accesses(&step.footprint);
        self.frames[self.height - 1].steps.push(Taken {
            choice,
            place,
            was_alone,
            ages: step.ages,
            accesses,
        });
        self.machine.check().map_err(Stop::Obstacle)?;
        if choice.age > 0 && with(|execution| execution.memory.has_read_stale) {
            note(self.findings, |it| it.read_stale_value = true);
        }
        if self.search == Search::StatesWithFreezes {
            self.check_freezes()?;
        }
        Ok(())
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
        match frozen.and_then(|thread| self.machine.path_freezing(thread)) {
            Some(choices) => self.machine.fail(choices),
            None => Ok(()),
        }
    }
}

/// A `u128` would pad each entry of the table to 32 bytes.
fn halves(key: u128) -> [u64; 2] {
    [key as u64, (key >> 64) as u64]
}
