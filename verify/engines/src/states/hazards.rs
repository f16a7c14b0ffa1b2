//! Finds every data race, although the clocks that detect them are not in the key of a state.
//!
//! A *hazard* is one thread's use of an object, with which another thread's later access could race.
//! Whether it does depends only on which of the views that the others may yet acquire have reached that use: the fewer have, the more can
//! race. So a state is searched again only if it is reached with a hazard whose set of views includes
//! none of the sets that it had there before.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::clock::{Clock, MAX_THREADS, ThreadSet};
use crate::fingerprint::{Ahead, RaceClocks, Uses};
use crate::model::touched::Touched;

/// For each thread, the objects that it may yet touch.
pub type Threats = [Touched; MAX_THREADS];

/// Lists of hazards, each stored once. A hazard is written as its object, its thread and kind of use,
/// the number of views that have reached it, and their places in order.
pub struct Hazards {
    lists: Vec<Rc<[u32]>>,
    numbers: FxHashMap<Rc<[u32]>, u32>,
    found: Vec<u32>,
    /// Kept for their buffers. By thread, the views that could order its uses: their times and places.
    gainable: [Vec<(u16, u32)>; MAX_THREADS],
}

impl Default for Hazards {
    fn default() -> Self {
        let empty = Rc::<[u32]>::default();
        let numbers = [(Rc::clone(&empty), Self::NONE)].into_iter().collect();
        Self { lists: vec![empty], numbers, found: Vec::new(), gainable: Default::default() }
    }
}

impl Hazards {
    /// The number of the empty list.
    pub const NONE: u32 = 0;

    /// Whether a state has a hazard that the list `searched` does not cover.
    pub fn has_new(&mut self, searched: u32, clocks: &RaceClocks, threats: &Threats) -> bool {
        self.find_new(searched, clocks, threats);
        !self.found.is_empty()
    }

    /// The number of the list that covers both `searched` and a state's hazards.
    pub fn add(&mut self, searched: u32, clocks: &RaceClocks, threats: &Threats) -> u32 {
        if !self.has_new(searched, clocks, threats) {
            return searched;
        }
        self.found.extend(&*self.lists[searched as usize]);
        self.numbers.get(&self.found[..]).copied().unwrap_or_else(|| {
            let (list, number) = (Rc::<[u32]>::from(&self.found[..]), self.lists.len() as u32);
            self.lists.push(Rc::clone(&list));
            self.numbers.insert(list, number);
            number
        })
    }

    fn find_new(&mut self, searched: u32, clocks: &RaceClocks, threats: &Threats) {
        let (found, searched) = (&mut self.found, &self.lists[searched as usize]);
        found.clear();
        let (mut by_any, mut has_gainable) = (Touched::default(), ThreadSet::NONE);
        threats.iter().for_each(|&touched| by_any.join(touched));
        for &Uses { object, written, used } in &clocks.uses {
            let id = object as usize;
            if !by_any.has_used(id) {
                continue;
            }
            // Any access can race with a write, and an exclusive one with any use.
            let mut unordered = [Clock::default(); 2];
            for (threat, least) in threats.iter().zip(&clocks.least) {
                if threat.has_used(id) {
                    unordered[0].join(&written.above(least));
                }
                if threat.has_used_exclusively(id) {
                    unordered[1].join(&used.above(least));
                }
            }
            for (kind, times) in [written, used].iter().enumerate() {
                for thread in unordered[kind].threads().iter() {
                    let start = found.len();
                    found.extend([object, (2 * thread + kind) as u32, 0]);
                    let gainable = &mut self.gainable[thread];
                    if !has_gainable.contains(thread) {
                        has_gainable.insert(thread);
                        list_gainable(thread, clocks, threats, gainable);
                    }
                    for &(time, place) in gainable.iter() {
                        if time >= times[thread] {
                            found.push(place);
                        }
                    }
                    found[start + 2] = (found.len() - start - 3) as u32;
                    if hazards(searched).any(|old| covers(old, &found[start..])) {
                        found.truncate(start);
                    }
                }
            }
        }
    }
}

/// Lists the views that are ahead in the time of `thread`, and that another thread may yet acquire.
fn list_gainable(
    thread: usize,
    clocks: &RaceClocks,
    threats: &Threats,
    list: &mut Vec<(u16, u32)>,
) {
    let mut by_others = Touched::default();
    let others = threats.iter().enumerate().filter(|it| it.0 != thread);
    others.for_each(|(_, &threat)| by_others.join(threat));
    list.clear();
    for &Ahead { place, source, ref view } in &clocks.views {
        let time = view.happened[thread];
        if time > clocks.floor[thread] && source.is_none_or(|it| by_others.has_used(it as usize)) {
            list.push((time, place));
        }
    }
}

fn hazards(mut list: &[u32]) -> impl Iterator<Item = &[u32]> {
    std::iter::from_fn(move || list.split_off(..3 + *list.get(2)? as usize))
}

/// Whether the two are of one use, and each view that had reached `old` has reached `new`.
fn covers(old: &[u32], new: &[u32]) -> bool {
    let mut places = new[3..].iter();
    (old[0], old[1]) == (new[0], new[1]) && old[3..].iter().all(|old| places.any(|it| it == old))
}
