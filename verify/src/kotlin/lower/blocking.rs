//! Finds a `runBlocking` inside a coroutine, even through calls of top-level functions.

use std::collections::{HashMap, HashSet};

use jobtree_spec::program::Position;

use super::Lowering;
use super::scope::Place;
use crate::kotlin::unsupported;

#[derive(Default)]
pub struct Calls {
    from_coroutines: Vec<usize>,
    from_functions: HashMap<usize, Vec<usize>>,
    entries: Vec<(Place, Position)>,
}

impl Calls {
    pub fn note_call(&mut self, from: Place, callee: usize) {
        if from.in_coroutine {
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
            place.in_coroutine || place.owner.is_some_and(|owner| reached.contains(&owner))
        });
        nested
            .map(|(_, at)| *at)
            .min()
            .map_or(Ok(()), |at| Err(unsupported(at, "a nested `runBlocking`")))
    }
}
