//! Finds a `runBlocking` inside a coroutine, even through calls of top-level functions.

use std::collections::{HashMap, HashSet};

use jobtree_eval::Position;

use super::Lowering;
use super::scope::Place;
use crate::unsupported;

#[derive(Default)]
pub struct Calls {
    from_coroutines: Vec<usize>,
    from_functions: HashMap<usize, Vec<usize>>,
    entries: Vec<(Place, Position)>,
    /// The bodies of the functions called `main`.
    mains: Vec<Place>,
}

impl Calls {
    pub fn note_main(&mut self, body: Place) {
        self.mains.push(body);
    }

    /// `suspend fun main` is plain code until it suspends. Only a host can tell whether it has.
    fn is_in_coroutine(&self, place: Place) -> bool {
        place.in_coroutine && self.mains.iter().all(|main| main.frame != place.frame)
    }

    pub fn note_call(&mut self, from: Place, callee: usize) {
        if self.mains.iter().any(|main| main.owner == Some(callee)) {
            return;
        }
        if self.is_in_coroutine(from) {
            self.from_coroutines.push(callee);
        } else if let Some(caller) = from.owner {
            self.from_functions.entry(caller).or_default().push(callee);
        }
    }

    pub fn note_entry(&mut self, from: Place, at: Position) {
        self.entries.push((from, at));
    }

    pub fn check(mut self) -> Lowering<()> {
        let mut reached = HashSet::new();
        while let Some(function) = self.from_coroutines.pop() {
            reached.insert(function);
            self.from_coroutines.extend(self.from_functions.remove(&function).unwrap_or_default());
        }
        let nested = self.entries.iter().filter(|(place, _)| {
            self.is_in_coroutine(*place)
                || place.owner.is_some_and(|owner| reached.contains(&owner))
        });
        nested
            .map(|(_, at)| *at)
            .min()
            .map_or(Ok(()), |at| Err(unsupported(at, "a nested `runBlocking`")))
    }
}
