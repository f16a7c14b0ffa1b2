//! A `runBlocking` inside a task of another, which shares that one's event loop (`DISP-9`).

use super::builders::with;
use super::names::dispatcher_in;
use super::state::{Check, Resume, Work};
use super::transition::Transition;
use super::{Event, Form, QueueId, ThreadId};
use crate::Law;
use crate::job::JobId;
use jobtree_eval::{Closure, Context, Dispatcher, Element, Entry};

impl Transition<'_, '_> {
    /// Whether a call that `caller` makes with this context shares a loop, and is within the subset.
    pub fn may_share_loop(&self, caller: JobId, context: &Context) -> bool {
        let event_loop = self.world.dispatchers.event_loop;
        let is_open =
            |work: &Work| matches!(work, Work::Block { entry: Entry::Blocking, closed: false, .. });
        self.id == Some(ThreadId::Main)
            && self.thread.unconfined.is_none()
            && self.thread.stack.iter().any(is_open)
            && event_loop.is_some()
            && self.model.origin(caller).dispatcher() == event_loop
            && dispatcher_in(context).is_none_or(|own| {
                Some(own) == event_loop || matches!(own, Dispatcher::Default | Dispatcher::Io)
            })
    }

    pub fn enter_nested(&mut self, mut context: Context, body: Closure) {
        self.apply(Law::Disp9);
        if dispatcher_in(&context).is_none() {
            let event_loop = self.world.dispatchers.event_loop.expect("the caller runs on it");
            context = with(&context, Element::Dispatcher(event_loop));
        }
        let root = self.name_job(Form::Root(Entry::Blocking), context);
        let create = self.make(root, Some(body), None);
        let start = Work::Dispatch(Resume::start(root, Check::Value), Check::Value);
        self.do_next([create, start, Work::ShareLoop(root)]);
    }

    /// The call runs a task, if there is one, before it looks at its root.
    pub fn share_loop(&mut self, root: JobId, choice: usize) {
        let task = self.take_task(QueueId::Main, choice);
        self.do_next(task.into_iter().chain([Work::LeaveLoopIfFinal(root)]));
    }

    pub fn leave_loop_if_final(&mut self, root: JobId) {
        if !self.world.tree[root].phase.is_final() {
            return self.do_next([Work::ShareLoop(root)]);
        }
        let answer = self.result_of(root);
        self.emit(None, |_| Event::Fetched(root));
        self.answer(answer);
    }
}
