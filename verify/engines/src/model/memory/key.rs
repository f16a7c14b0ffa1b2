//! The memory's part of the key of a state. In such a search, no thread borrows a view that is less
//! than its own.

use super::{Memory, Object, ThreadViews};
use crate::clock::{Clock, MAX_THREADS, ThreadSet, View};
use crate::fingerprint::{Fingerprint, Uses};
use crate::step::{Dependence, Features, Rule};

/// The least view of each thread that may yet act on its own.
pub struct LeastViews([View; MAX_THREADS], ThreadSet);

impl LeastViews {
    /// The times that all have reached for good.
    pub fn floor(&self) -> Clock {
        let mut floor = self.all().first().expect("some thread can act").happened;
        self.all().iter().for_each(|view| floor.meet(&view.happened));
        floor
    }

    /// By thread, the times that it will have reached when it next acts.
    pub fn by_thread(&self) -> [Clock; MAX_THREADS] {
        let mut clocks = [self.floor(); MAX_THREADS];
        self.1.iter().zip(self.all()).for_each(|(thread, view)| clocks[thread] = view.happened);
        clocks
    }

    fn all(&self) -> &[View] {
        &self.0[..self.1.len()]
    }
}

/// The least view that a thread can have from now on.
fn least_view(memory: &Memory, thread: usize) -> View {
    let own = memory.own_views.iter().find(|it| it.0 == thread);
    own.map_or(memory.threads[thread].current, |&(_, own)| memory.at_own_time(thread, own))
}

pub fn least_views(memory: &Memory, acting: ThreadSet) -> LeastViews {
    let mut views = LeastViews(Default::default(), acting);
    views.0.iter_mut().zip(acting.iter()).for_each(|(it, thread)| *it = least_view(memory, thread));
    views
}

/// Under RC11, drops the writes that no thread can pick. No choice changes.
pub fn forget_unreadable(memory: &mut Memory, least: &LeastViews) {
    if let Some(rc11) = &mut memory.rc11 {
        rc11.forget_unreadable(least.all(), |id| memory.objects[id].dropped);
    }
}

pub fn describe(
    memory: &Memory,
    unfinished: ThreadSet,
    features: Features,
    rules: &Dependence,
    print: &mut Fingerprint,
) {
    for (first, objects) in memory.objects.lanes() {
        print.add(objects.len() as u32);
        for (id, object) in (first..).zip(objects) {
            describe_object(id as u32, object, rules, print);
        }
    }
    print.add((memory.threads.len() as u8, unfinished));
    for (thread, views) in memory.threads.iter().enumerate() {
        let &ThreadViews { current, fenced, mut unacquired } = views;
        print.add_view(&current);
        // Only a fence uses the other two.
        if unfinished.contains(thread) && features.fences {
            unacquired.join(&least_view(memory, thread));
            print.add_view(&unacquired);
            print.add_view(&fenced);
        }
        let own_views = memory.own_views.iter().filter(|it| it.0 == thread);
        print.add(own_views.clone().count() as u32);
        own_views.for_each(|&(_, own)| print.add_view(&memory.at_own_time(thread, own)));
    }
}

/// Call this once all other views have been added.
pub fn describe_old_writes(
    memory: &Memory,
    least: &LeastViews,
    features: Features,
    rules: &Dependence,
    print: &mut Fingerprint,
) {
    if let Some(rc11) = &memory.rc11 {
        rc11.describe(least.all(), features, rules, print);
    }
}

#[inline]
fn describe_object(id: u32, object: &Object, rules: &Dependence, print: &mut Fingerprint) {
    let &Object {
        value,
        ref released,
        ref released_by_counts,
        written,
        used,
        made_at,
        dropped,
        is_arc,
        readers,
        writing,
    } = object;
    if made_at.is_none() || dropped {
        return print.add(u8::from(dropped));
    }
    let mut bytes = [2 | u8::from(is_arc) << 2 | u8::from(writing) << 3; 11];
    bytes[1..3].copy_from_slice(&readers.to_ne_bytes());
    bytes[3..].copy_from_slice(&if rules.heeds(Rule::KeyValues) { value } else { 0 }.to_ne_bytes());
    print.add_bytes(bytes);
    print.add_view_of(id as usize, released);
    print.add_view_of(id as usize, released_by_counts);
    print.add_uses(Uses { object: id, written, used });
}
