//! The arguments of the statements on locks and channels, and of `select`.

use serde::{Deserialize, Serialize};

use super::Id;
use super::names::Need;

/// The arguments of a call on a semaphore or a mutex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LockCall {
    /// The semaphore or mutex.
    pub lock: Id,
    /// Only a mutex takes one (`LOCK-3`).
    pub owner: Option<Owner>,
}

/// One of two objects that the whole scenario shares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Owner {
    /// `Owner.First`.
    First,
    /// `Owner.Second`.
    Second,
}

/// The arguments of `Channel`. The default is an unlimited one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Channel {
    /// How many elements its buffer holds, if there is a limit.
    pub capacity: Option<u8>,
    /// Its drop policy.
    pub drops: Option<DropPolicy>,
    /// Its `onUndeliveredElement`.
    pub hook: Option<Hook>,
}

/// Which element a send to a full channel discards (`CHAN-1`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DropPolicy {
    /// `DROP_OLDEST`.
    Oldest,
    /// `DROP_LATEST`.
    Latest,
}

/// What a channel's hook does after it has printed its element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hook {
    /// Returns.
    Return,
    /// Throws `IOException("e7")`, where 7 is the channel's id.
    Throw,
}

/// A clause of a `select`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Clause {
    /// `onSend` of the statement's id to this channel.
    Send(Id),
    /// `onReceive`.
    Receive(Id),
    /// `onReceiveCatching`.
    ReceiveCatching(Id),
    /// `onJoin`.
    Join(Id),
    /// `onAwait`.
    Await(Id),
    /// `onTimeout`, in milliseconds.
    Timeout(u32),
}

impl Clause {
    /// The channel or job that it waits for.
    pub(super) fn target(self) -> Option<(Id, Need)> {
        match self {
            Clause::Send(id) | Clause::Receive(id) | Clause::ReceiveCatching(id) => {
                Some((id, Need::Channel))
            }
            Clause::Join(id) => Some((id, Need::Job)),
            Clause::Await(id) => Some((id, Need::Deferred)),
            Clause::Timeout(_) => None,
        }
    }
}
