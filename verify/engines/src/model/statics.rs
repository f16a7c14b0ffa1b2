//! The values of thread-locals and globals. Each is found by its key: the address of its `static`.

use std::any::Any;
use std::rc::Rc;

use crate::clock::View;
use crate::fingerprint::Fingerprint;
use crate::step::ObjectId;

pub struct Local {
    pub key: usize,
    /// `None` once the thread has begun to drop it.
    pub value: Option<Rc<dyn Any>>,
}

pub struct Global {
    pub key: usize,
    /// The object that the steps of its initialisation access.
    pub object: ObjectId,
    pub state: Initialisation,
}

pub enum Initialisation {
    NotStarted,
    Started,
    Done { value: Box<dyn Any>, released: View },
}

impl Global {
    pub fn describe(&self, print: &mut Fingerprint) {
        print.add((self.key, self.object, std::mem::discriminant(&self.state)));
        if let Initialisation::Done { value, released } = &self.state {
            print.add(&raw const **value);
            print.add_view(released);
            // A thread that has reached these times uses the value without a step.
            print.add_marks(&released.happened);
        }
    }
}
