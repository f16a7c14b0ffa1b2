//! Searches for an interleaving of a machine's steps that explains a history.

use super::{Event, EventOf, Impossible, Machine, Mismatch};
use crate::Law;
use crate::search::{Order, Search};

/// Decides whether the machine, from the state `start`, allows a history. If so, gives the thread and
/// the law of each step of an interleaving that explains it.
///
/// An interleaving does if each call's steps lie between its beginning and its end, each callback comes
/// between the step that runs it and the call's next step, every reply and callback is the one
/// recorded, and the events keep their order. The history may end inside a call that has to wait.
///
/// `events` are listed in an order that they could have had. For `i < j`, `precedes(i, j)` says whether
/// that order binds: always for real time, and for weak memory only if `i` happens before `j`. It
/// always binds within a thread.
pub fn judge<M: Machine>(
    start: M,
    events: &[(usize, EventOf<M>)],
    precedes: impl Fn(usize, usize) -> bool,
) -> Result<Vec<(usize, Law)>, Box<Impossible<M>>> {
    let mut judge = Judge::new(events, precedes);
    let idle = Thread { explained: 0, calls: Vec::new(), callback: InCallback::No };
    let mut search = Search::new(Order::DepthFirst);
    search.start(Attempt { machine: start, threads: vec![idle; judge.threads.len()] }, [None]);
    while let Some((from, first)) = search.next_move() {
        let (mut attempt, mut steps) = (search[from].clone(), Vec::new());
        match judge.extend(&mut attempt, first, &mut steps) {
            Verdict::Explained => {
                return Ok(search.graph.path_to(from).flatten().copied().chain(steps).collect());
            }
            Verdict::Open(moves) => {
                search.reach(from, steps, attempt, moves.into_iter().rev().map(Some));
            }
            Verdict::Failed => {}
        }
    }
    Err(Box::new(judge.closest.expect("an attempt that fails leaves a mismatch").1))
}

/// An interleaving so far.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Attempt<M: Machine> {
    machine: M,
    threads: Vec<Thread<M>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Thread<M: Machine> {
    /// How many of its events are explained.
    explained: usize,
    /// Its calls under way, the innermost last.
    calls: Vec<(M::Op, M::Call)>,
    callback: InCallback,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum InCallback {
    No,
    /// A step has run a callback, whose event waits for events of other threads.
    Soon,
    /// The last event was a callback, or the end of a call nested in one. The callback may go on.
    Yes,
}

/// A thread, and the way in which its next step goes.
type Move = (usize, usize);

/// How an attempt stands when no step is forced any more.
enum Verdict {
    Explained,
    Open(Vec<Move>),
    Failed,
}

struct Entry<'a, M: Machine> {
    event: &'a EventOf<M>,
    /// For each thread, how many of its events come before this one.
    after: Vec<usize>,
}

struct Judge<'a, M: Machine> {
    /// Each thread's events.
    threads: Vec<Vec<Entry<'a, M>>>,
    /// The best failure so far, ranked by the events explained and then by [`Machine::is_slight`].
    closest: Option<((usize, bool), Impossible<M>)>,
}

impl<'a, M: Machine> Judge<'a, M> {
    fn new(events: &'a [(usize, EventOf<M>)], precedes: impl Fn(usize, usize) -> bool) -> Self {
        let count = events.iter().map(|(thread, _)| thread + 1).max().unwrap_or(0);
        let mut threads = Vec::from_iter((0..count).map(|_| Vec::new()));
        let mut indices = vec![Vec::new(); count];
        for (j, (thread, event)) in events.iter().enumerate() {
            let preceding = |earlier: &Vec<usize>| {
                earlier.iter().rposition(|&i| precedes(i, j)).map_or(0, |last| last + 1)
            };
            threads[*thread].push(Entry { event, after: indices.iter().map(preceding).collect() });
            indices[*thread].push(j);
        }
        Self { threads, closest: None }
    }

    /// Makes the move `next`, and goes on for as long as there is only one. Adds each step to `steps`.
    fn extend(
        &mut self,
        attempt: &mut Attempt<M>,
        mut next: Option<Move>,
        steps: &mut Vec<(usize, Law)>,
    ) -> Verdict {
        let (all, mut moves) = (0..attempt.threads.len(), Vec::new());
        loop {
            if let Some((thread, choice)) = next {
                let Some(law) = self.step(attempt, thread, choice) else { return Verdict::Failed };
                steps.push((thread, law));
            }
            // Explaining an event early only frees other threads, so that is never a choice.
            while all.clone().any(|thread| self.explain_event(attempt, thread)) {}
            if all.clone().all(|thread| self.is_finished(attempt, thread)) {
                return Verdict::Explained;
            }
            for thread in all.clone() {
                moves.extend((0..self.choices(attempt, thread)).map(|choice| (thread, choice)));
            }
            match moves.len() {
                0 => break,
                1 => next = moves.pop(),
                _ => return Verdict::Open(moves),
            }
        }
        // No thread can step, so each one that waits for no other's event departs from the machine.
        for thread in all {
            let is_cut_off =
                self.next(attempt, thread).is_none() && !self.is_finished(attempt, thread);
            if is_cut_off || self.due(attempt, thread).is_some() {
                let call = attempt.threads[thread].calls.last();
                let reply = call.and_then(|(_, call)| attempt.machine.reply(call));
                self.blame(attempt, thread, reply.map(Event::Return));
            }
        }
        Verdict::Failed
    }

    /// The thread's first event that is not explained.
    fn next(&self, attempt: &Attempt<M>, thread: usize) -> Option<&'a EventOf<M>> {
        Some(self.threads[thread].get(attempt.threads[thread].explained)?.event)
    }

    /// That event, if all that must come before it is explained.
    fn due(&self, attempt: &Attempt<M>, thread: usize) -> Option<&'a EventOf<M>> {
        let Entry { event, after } = self.threads[thread].get(attempt.threads[thread].explained)?;
        after.iter().zip(&attempt.threads).all(|(&n, other)| other.explained >= n).then_some(*event)
    }

    /// Whether the thread has no event left, and is either in no call or in one that has to wait.
    fn is_finished(&self, attempt: &Attempt<M>, thread: usize) -> bool {
        let Attempt { machine, threads } = attempt;
        let waits =
            |(_, call): &(_, _)| machine.reply(call).is_none() && machine.choices(call) == 0;
        self.next(attempt, thread).is_none() && threads[thread].calls.last().is_none_or(waits)
    }

    /// Explains the thread's next event, if that takes no step.
    fn explain_event(&self, attempt: &mut Attempt<M>, index: usize) -> bool {
        let Some(event) = self.due(attempt, index) else { return false };
        let (machine, thread) = (&attempt.machine, &mut attempt.threads[index]);
        thread.callback = match (event, thread.calls.last_mut(), thread.callback) {
            (Event::Callback(_), _, InCallback::Soon) => InCallback::Yes,
            (Event::Call(op), None, _) | (Event::Call(op), _, InCallback::Yes) => {
                let Some(call) = machine.begin(op) else { return false };
                thread.calls.push((op.clone(), call));
                InCallback::No
            }
            (Event::Throw(thrown), Some((_, call)), InCallback::Yes) => {
                M::throw(call, thrown);
                InCallback::No
            }
            (Event::Return(reply), Some((_, call)), _) if machine.may_return(call, reply) => {
                thread.calls.pop();
                if thread.calls.is_empty() { InCallback::No } else { InCallback::Yes }
            }
            _ => return false,
        };
        thread.explained += 1;
        true
    }

    /// In how many ways the thread can take a step now.
    fn choices(&self, attempt: &Attempt<M>, index: usize) -> usize {
        let (machine, thread) = (&attempt.machine, &attempt.threads[index]);
        match (thread.callback, self.next(attempt, index), thread.calls.last()) {
            (InCallback::Soon, ..) => 0,
            (InCallback::Yes, Some(Event::Call(_) | Event::Throw(_)), _) => 0,
            (.., Some((_, call))) if machine.reply(call).is_none() => machine.choices(call),
            _ => 0,
        }
    }

    /// Takes the thread's next step. Gives its law, unless it runs a callback that was not recorded.
    fn step(&mut self, attempt: &mut Attempt<M>, index: usize, choice: usize) -> Option<Law> {
        let Attempt { machine, threads } = attempt;
        let (_, call) = threads[index].calls.last_mut().expect("the thread can step");
        let (law, callback) = machine.step(call, choice);
        threads[index].callback =
            if callback.is_some() { InCallback::Soon } else { InCallback::No };
        threads.iter_mut().flat_map(|it| &mut it.calls).for_each(|(_, call)| machine.watch(call));

        let expected = callback.map(Event::Callback);
        if expected.is_some() && expected.as_ref() != self.next(attempt, index) {
            self.blame(attempt, index, expected);
            return None;
        }
        Some(law)
    }

    /// Notes that the thread does not do what is `expected`, if no attempt has come closer.
    fn blame(&mut self, attempt: &Attempt<M>, thread: usize, expected: Option<EventOf<M>>) {
        let during = attempt.threads[thread].calls.last().map(|(op, _)| op.clone());
        let mismatch =
            Mismatch { thread, during, seen: self.next(attempt, thread).cloned(), expected };
        let explained = attempt.threads.iter().map(|thread| thread.explained).sum();
        let closeness = (explained, M::is_slight(&mismatch));
        if self.closest.as_ref().is_none_or(|(most, _)| closeness > *most) {
            let law = attempt.machine.blame(&mismatch);
            self.closest = Some((closeness, Impossible { mismatch, law }));
        }
    }
}
