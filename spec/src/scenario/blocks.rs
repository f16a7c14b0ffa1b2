//! What an action holds, and walks over nested blocks.

use super::{Action, Context, Coroutine, Parent, ScopeKind, Statement};

impl Action {
    /// The blocks directly inside it.
    pub fn blocks(&self) -> Vec<&[Statement]> {
        self.each_block().collect()
    }

    /// The same blocks, with no list to allocate.
    pub(super) fn each_block(&self) -> impl Iterator<Item = &[Statement]> {
        let (body, finally) = match self {
            Action::Launch(Coroutine { body, .. })
            | Action::Async(Coroutine { body, .. })
            | Action::Scope { body, .. }
            | Action::WithLock { body, .. }
            | Action::OnCompletion { body, .. } => (Some(body), None),
            Action::Try { body, finally, .. } => (Some(body), Some(finally)),
            _ => (None, None),
        };
        body.into_iter().chain(finally).map(Vec::as_slice)
    }

    /// The same blocks, to be changed.
    pub fn blocks_mut(&mut self) -> Vec<&mut Vec<Statement>> {
        match self {
            Action::Launch(Coroutine { body, .. })
            | Action::Async(Coroutine { body, .. })
            | Action::Scope { body, .. }
            | Action::WithLock { body, .. }
            | Action::OnCompletion { body, .. } => vec![body],
            Action::Try { body, finally, .. } => vec![body, finally],
            _ => Vec::new(),
        }
    }

    /// What it adds to a context, if it is a builder that takes one.
    pub fn context(&self) -> Option<Context> {
        match self {
            Action::Launch(Coroutine { context, .. })
            | Action::Async(Coroutine { context, .. })
            | Action::Scope { kind: ScopeKind::WithContext(context), .. } => Some(*context),
            _ => None,
        }
    }

    /// The same context, to be changed.
    pub fn context_mut(&mut self) -> Option<&mut Context> {
        match self {
            Action::Launch(Coroutine { context, .. })
            | Action::Async(Coroutine { context, .. })
            | Action::Scope { kind: ScopeKind::WithContext(context), .. } => Some(context),
            _ => None,
        }
    }

    /// Whether it calls a suspending function itself.
    pub fn suspends(&self) -> bool {
        matches!(
            self,
            Action::Scope { .. }
                | Action::Delay { .. }
                | Action::Yield
                | Action::AwaitCancellation
                | Action::CancelAndJoin { .. }
                | Action::Join { .. }
                | Action::JoinAll { .. }
                | Action::Await { .. }
                | Action::AwaitAll { .. }
                | Action::Acquire(_)
                | Action::WithLock { .. }
                | Action::Send { .. }
                | Action::Receive { .. }
                | Action::ReceiveCatching { .. }
                | Action::Select { .. }
        )
    }
}

impl ScopeKind {
    /// Whether it is a `withContext` whose parent is `NonCancellable`.
    pub(super) fn is_non_cancellable(self) -> bool {
        matches!(self, ScopeKind::WithContext(Context { parent: Some(Parent::NonCancellable), .. }))
    }
}

/// The statements of a block, nested ones included, in the order of the text.
pub(super) fn flatten(block: &[Statement]) -> Vec<&Statement> {
    fn add<'a>(block: &'a [Statement], all: &mut Vec<&'a Statement>) {
        for statement in block {
            all.push(statement);
            statement.action.each_block().for_each(|inner| add(inner, all));
        }
    }
    let mut all = Vec::new();
    add(block, &mut all);
    all
}

/// Whether `holds` is true of any action of the block, at any depth.
pub(super) fn any(block: &[Statement], holds: &impl Fn(&Action) -> bool) -> bool {
    block.iter().any(|Statement { action, .. }| {
        holds(action) || action.each_block().any(|inner| any(inner, holds))
    })
}
