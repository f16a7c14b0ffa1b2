//! Reduces a state to a key that leaves out the values of its clocks.
//!
//! Clocks are used in two ways. A *mark* holds the times of past events, such as each thread's last
//! use of an atomic. A *view* is what some thread knows or could acquire. All that a later step can
//! ask is whether a view has reached a mark, so only the answers to that go into the key. The marks that
//! serve only to detect data races stay out of the key, and come out as [`Hazard`]s.

use std::hash::{Hash, Hasher};

use twox_hash::XxHash3_128;

use crate::clock::{Clock, MAX_THREADS, View};

/// A bit for each view, in the order of their adding.
pub type ViewSet = [u64; 4];

/// One thread's use of an object, with which some thread could still race.
#[derive(Clone, Copy)]
pub struct Hazard {
    /// States with one key number their marks and views alike.
    pub mark: u32,
    pub reached_by: ViewSet,
}

#[derive(Default)]
pub struct Fingerprint {
    bytes: Vec<u8>,
    /// The times that every thread has reached, or will have before it next does anything.
    floor: Clock,
    /// How many marks and views have been added.
    added: u32,
    /// Those with a time above the floor, less the floor, each with its place among those added.
    marks: Vec<(u32, Clock)>,
    views: Vec<(u32, Clock)>,
    /// The same for the marks of hazards, and for the views that could reach those, each with its bit.
    uses: Vec<(u32, Clock)>,
    happened: Vec<(u32, Clock)>,
    bits: u32,
    hazards: Vec<Hazard>,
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
    pub fn start(&mut self, floor: Clock) {
        self.bytes.clear();
        self.marks.clear();
        self.views.clear();
        self.uses.clear();
        self.happened.clear();
        (self.floor, self.added, self.bits) = (floor, 0, 0);
    }

    #[inline]
    pub fn add(&mut self, value: impl Hash) {
        value.hash(self);
    }

    /// Adds bytes that are too many to copy.
    pub fn add_bulk(&mut self, bytes: &[u8]) {
        self.add(XxHash3_128::oneshot(bytes));
    }

    /// A time that every thread has reached counts as none.
    #[inline]
    pub fn add_marks(&mut self, marks: &Clock) {
        self.added += 1;
        self.marks.extend(marks.above(&self.floor).map(|above| (self.added, above)));
    }

    /// Adds marks that decide only whether a later access is a data race.
    #[inline]
    pub fn add_uses(&mut self, marks: &Clock) {
        self.added += 1;
        self.uses.extend(marks.above(&self.floor).map(|above| (self.added, above)));
    }

    pub fn add_mark(&mut self, thread: usize, time: u16) {
        let mut marks = Clock::default();
        marks[thread] = time;
        self.add_marks(&marks);
    }

    #[inline]
    pub fn add_view(&mut self, view: &Clock) {
        self.added += 1;
        self.views.extend(view.above(&self.floor).map(|above| (self.added, above)));
    }

    /// Adds what a thread gains by acquiring `view`. Only weak memory asks which writes are visible.
    #[inline(always)]
    pub fn add_acquirable(&mut self, view: &View, is_weak: bool) {
        self.happened.extend(view.happened.above(&self.floor).map(|above| (self.bits, above)));
        self.bits += 1;
        self.add_view(&view.happened);
        if is_weak {
            self.add_view(&view.visible);
        }
    }

    /// The key. Without `with_clocks` it leaves out all marks and views, which is unsound.
    pub fn key(&mut self, with_clocks: bool) -> u128 {
        self.find_hazards();
        let length = self.bytes.len();
        (0..MAX_THREADS).for_each(|thread| self.renumber(thread));
        for (place, clock) in self.marks.iter().chain(&self.views) {
            if with_clocks && *clock != Clock::default() {
                self.bytes.extend(place.to_ne_bytes());
                self.bytes.extend(clock.to_bytes());
            }
        }
        self.add(length);
        XxHash3_128::oneshot(&self.bytes)
    }

    /// The hazards of the state whose key was taken last.
    pub fn hazards(&self) -> &[Hazard] {
        &self.hazards
    }

    fn find_hazards(&mut self) {
        self.hazards.clear();
        if self.bits as usize > 8 * size_of::<ViewSet>() {
            return self.marks.append(&mut self.uses);
        }
        for (place, times) in &self.uses {
            for thread in (0..MAX_THREADS).filter(|&thread| times[thread] != 0) {
                let mut reached_by = ViewSet::default();
                for (bit, view) in &self.happened {
                    reached_by[*bit as usize / 64] |=
                        u64::from(view[thread] >= times[thread]) << (bit % 64);
                }
                self.hazards
                    .push(Hazard { mark: place * MAX_THREADS as u32 + thread as u32, reached_by });
            }
        }
    }

    /// Replaces each of a thread's times: in a mark by the number of its class, and in a view by that
    /// of the last class which it has reached.
    fn renumber(&mut self, thread: usize) {
        let Self { marks, views, times, .. } = self;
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
