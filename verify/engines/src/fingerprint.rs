//! Reduces a state to a key that leaves out the values of its clocks.
//!
//! Clocks are used in two ways. A *mark* holds the times of past events, such as each thread's last
//! use of an atomic. A *view* is what some thread knows or could acquire. All that a later step can
//! ask is whether a view has reached a mark, so only the answers to that go into the key. The marks that
//! serve only to detect data races stay out of the key, and come out as [`RaceClocks`].

use std::hash::{Hash, Hasher};

use twox_hash::XxHash3_128;

use crate::clock::{Clock, MAX_THREADS, View};

/// A view that is ahead of some thread.
pub struct Ahead {
    /// Its place among all the views of its state, which is the same in all states with one key.
    pub place: u32,
    /// The object that a thread must access to gain it, if there is one.
    pub source: Option<u32>,
    pub view: View,
}

/// What decides whether a later access is a data race.
#[derive(Default)]
pub struct RaceClocks {
    /// The times that every thread has reached, or will have before it next does anything.
    pub floor: Clock,
    /// The objects that have a time above the floor.
    pub uses: Vec<Uses>,
    pub views: Vec<Ahead>,
    /// The least that each thread will know when it next does anything.
    pub least: [Clock; MAX_THREADS],
}

/// The marks of one object.
pub struct Uses {
    pub object: u32,
    /// When it was made or written, and when each thread last used it.
    pub written: Clock,
    pub used: Clock,
}

#[derive(Default)]
pub struct Fingerprint {
    bytes: Vec<u8>,
    pub clocks: RaceClocks,
    /// How many views have been added.
    view_count: u32,
    mark_count: u32,
    /// The marks with a time above the floor, less the floor, each with its place among all the marks.
    marks: Vec<(u32, Clock)>,
    /// The same for the views, as they are renumbered.
    renumbered: Vec<(u32, Clock)>,
    /// For one thread, by time above the floor.
    times: Vec<Time>,
}

#[derive(Clone, Copy, Default)]
struct Time {
    is_marked: bool,
    is_viewed: bool,
    /// Marks that no view tells apart are one class. This counts the classes that a view with this
    /// time has reached.
    classes: u16,
}

impl Fingerprint {
    pub fn start(&mut self, floor: Clock, least: [Clock; MAX_THREADS]) {
        self.clocks.least = least;
        self.bytes.clear();
        self.marks.clear();
        self.clocks.uses.clear();
        self.clocks.views.clear();
        (self.clocks.floor, self.view_count, self.mark_count) = (floor, 0, 0);
    }

    #[inline]
    pub fn add(&mut self, value: impl Hash) {
        value.hash(self);
    }

    /// Adds bytes whose number is fixed.
    #[inline]
    pub fn add_bytes<const N: usize>(&mut self, bytes: [u8; N]) {
        self.bytes.extend_from_slice(&bytes);
    }

    /// The hash of what `describe` adds, which is no mark or view and is then taken out again. A sum
    /// of such hashes stands for a set.
    pub fn hash_of(&mut self, describe: impl FnOnce(&mut Self)) -> u128 {
        let start = self.bytes.len();
        describe(self);
        let hash = XxHash3_128::oneshot(&self.bytes[start..]);
        self.bytes.truncate(start);
        hash
    }

    /// A time that every thread has reached counts as none.
    #[inline]
    pub fn add_marks(&mut self, marks: &Clock) {
        self.mark_count += 1;
        let above = marks.above(&self.clocks.floor);
        if !above.is_zero() {
            self.marks.push((self.mark_count, above));
        }
    }

    pub fn add_mark(&mut self, thread: usize, time: u16) {
        let mut marks = Clock::default();
        marks[thread] = time;
        self.add_marks(&marks);
    }

    /// Adds marks that decide only whether a later access is a data race.
    #[inline]
    pub fn add_uses(&mut self, uses: Uses) {
        let floor = &self.clocks.floor;
        if !(uses.written.above(floor).is_zero() & uses.used.above(floor).is_zero()) {
            self.clocks.uses.push(uses);
        }
    }

    /// Adds what a thread has, or gains by acquiring `view`.
    #[inline]
    pub fn add_view(&mut self, view: &View) {
        self.add_view_from(None, view);
    }

    /// Adds what a thread gains by acquiring from an object.
    #[inline]
    pub fn add_view_of(&mut self, object: usize, view: &View) {
        self.add_view_from(Some(object as u32), view);
    }

    #[inline]
    fn add_view_from(&mut self, source: Option<u32>, view: &View) {
        self.view_count += 1;
        // No view has happened further than it is visible.
        if !view.visible.above(&self.clocks.floor).is_zero() {
            self.clocks.views.push(Ahead { place: self.view_count, source, view: *view });
        }
    }

    /// Adds the `rank` of each view so far that has one above `least`. A view with none above the
    /// floor must have no such rank.
    #[inline]
    pub fn add_ranks(&mut self, least: usize, rank: impl Fn(&View) -> usize) {
        for Ahead { place, view, .. } in &self.clocks.views {
            let rank = rank(view);
            if rank > least {
                self.bytes.extend((u64::from(*place) << 32 | rank as u64).to_ne_bytes());
            }
        }
        self.add(least as u64);
    }

    /// The key. Without `with_clocks` it leaves out all marks, which is unsound.
    pub fn key(&mut self, with_clocks: bool) -> u128 {
        let length = self.bytes.len();
        if with_clocks && !self.marks.is_empty() {
            let RaceClocks { floor, views, .. } = &self.clocks;
            self.renumbered.clear();
            self.renumbered
                .extend(views.iter().map(|it| (!it.place, it.view.happened.above(floor))));
            (0..MAX_THREADS).for_each(|thread| self.renumber(thread));
            for (place, clock) in self.marks.iter().chain(&self.renumbered) {
                if !clock.is_zero() {
                    self.bytes.extend(place.to_ne_bytes());
                    self.bytes.extend(clock.to_bytes());
                }
            }
        }
        self.add(length);
        XxHash3_128::oneshot(&self.bytes)
    }

    /// Replaces each of a thread's times: in a mark by the number of its class, and in a view by that
    /// of the last class which it has reached.
    fn renumber(&mut self, thread: usize) {
        let Self { marks, renumbered: views, times, .. } = self;
        let latest = marks.iter().map(|(_, it)| it[thread]).max().unwrap_or(0);
        if latest == 0 {
            return views.iter_mut().for_each(|(_, view)| view[thread] = 0);
        }
        let index = |clock: &Clock| usize::from(clock[thread].min(latest));
        times.clear();
        times.resize(usize::from(latest) + 1, Time::default());
        marks.iter().for_each(|(_, mark)| times[index(mark)].is_marked = true);
        views.iter().for_each(|(_, view)| times[index(view)].is_viewed = true);
        let (mut classes, mut is_open) = (0, false);
        for time in &mut times[1..] {
            classes += u16::from(time.is_marked && !is_open);
            is_open = (is_open || time.is_marked) && !time.is_viewed;
            time.classes = classes;
        }
        for (_, clock) in marks.iter_mut().chain(views) {
            clock[thread] = times[index(clock)].classes;
        }
    }
}

impl Hasher for Fingerprint {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        XxHash3_128::oneshot(&self.bytes) as u64
    }
}
