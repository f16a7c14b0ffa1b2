//! The calls, returns and events that the code under test records, with values of any type.

use std::any::Any;
use std::fmt::{self, Debug};
use std::hash::Hash;

use crate::clock::Clock;
use crate::fingerprint::Fingerprint;

/// What an entry of a history marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    /// An operation starts.
    Call,
    /// The thread's innermost operation ends.
    Return,
    /// Something happens at one instant, such as a callback running.
    Event,
}

pub trait Value: Any + Debug {
    fn describe(&self, print: &mut Fingerprint);
}

impl<T: Any + Debug + Hash> Value for T {
    fn describe(&self, print: &mut Fingerprint) {
        print.add((self.type_id(), self));
    }
}

pub struct Record {
    pub thread: usize,
    pub kind: Kind,
    pub value: Box<dyn Value>,
    /// The thread's happens-before clock as it recorded this.
    pub happened: Clock,
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            Kind::Call => "CALL",
            Kind::Return => "RETURN",
            Kind::Event => "EVENT",
        };
        write!(f, "{kind} {:?}", self.value)
    }
}
