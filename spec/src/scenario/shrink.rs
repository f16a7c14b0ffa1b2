//! Makes a scenario simpler, one small change at a time.

use super::{
    Action, Catch, Channel, Context, Coroutine, Receiver, Scenario, ScopeKind, Start, Statement,
    Thrown,
};

#[doc(hidden)]
impl Scenario {
    /// The scenarios that are one step simpler, the biggest steps first. Every chain of such steps ends.
    pub fn simpler(&self) -> Vec<Scenario> {
        let mut bodies = simpler_blocks(&self.body);
        bodies.sort_by_cached_key(|body| super::blocks::flatten(body).len());
        bodies.into_iter().filter_map(|body| Scenario::new(body).ok()).collect()
    }

    /// Simplifies for as long as the result `still_fails`. Statements keep their ids.
    pub fn shrink(mut self, mut still_fails: impl FnMut(&Scenario) -> bool) -> Scenario {
        while let Some(simpler) = self.simpler().into_iter().find(&mut still_fails) {
            self = simpler;
        }
        self
    }
}

fn simpler_blocks(block: &[Statement]) -> Vec<Vec<Statement>> {
    let mut blocks = Vec::new();
    for (index, Statement { id, action }) in block.iter().enumerate() {
        let mut replace =
            |with: &[Statement]| blocks.push([&block[..index], with, &block[index + 1..]].concat());
        replace(&[]);
        if action.blocks().iter().any(|block| !block.is_empty()) {
            replace(&action.blocks().concat());
        }
        for action in simpler_actions(action) {
            replace(&[Statement { id: *id, action }]);
        }
    }
    blocks
}

fn simpler_actions(action: &Action) -> Vec<Action> {
    let mut simpler = match action.clone() {
        Action::Launch(coroutine) => simpler_coroutines(&coroutine).map(Action::Launch).collect(),
        Action::Async(coroutine) => simpler_coroutines(&coroutine)
            .map(Action::Async)
            .chain([Action::Launch(coroutine.clone())])
            .collect(),
        Action::Scope { kind, body } => {
            let mut kinds = vec![ScopeKind::CoroutineScope];
            if let ScopeKind::WithContext(context) = kind {
                kinds.extend(simpler_contexts(context).map(ScopeKind::WithContext));
            }
            let bodies = simpler_blocks(&body).into_iter().map(|body| Action::Scope { kind, body });
            bodies
                .chain(kinds.into_iter().map(|kind| Action::Scope { kind, body: body.clone() }))
                .collect()
        }
        Action::OnCompletion { job, body } => simpler_blocks(&body)
            .into_iter()
            .map(|body| Action::OnCompletion { job, body })
            .collect(),
        Action::Try { body, catch, finally } => {
            let make = |body: &[_], catch, finally: &[_]| Action::Try {
                body: body.into(),
                catch,
                finally: finally.into(),
            };
            let catches = [None, catch.map(|catch| Catch { rethrow: false, ..catch })];
            (catches.into_iter().map(|catch| make(&body, catch, &finally)))
                .chain(simpler_blocks(&body).iter().map(|body| make(body, catch, &finally)))
                .chain(simpler_blocks(&finally).iter().map(|finally| make(&body, catch, finally)))
                .collect()
        }
        Action::NewJob { kind, .. } => vec![Action::NewJob { kind, parent: None }],
        Action::Delay { .. } => vec![Action::Yield],
        Action::Cancel { job, .. } => vec![Action::Cancel { job, named: false }],
        Action::CancelAndJoin { job } => {
            vec![Action::Cancel { job, named: false }, Action::Join { job }]
        }
        Action::Await { job } => vec![Action::Join { job }],
        Action::JoinAll { jobs } => jobs.into_iter().map(|job| Action::Join { job }).collect(),
        Action::AwaitAll { jobs } => {
            let without = |index: usize| Action::AwaitAll {
                jobs: [&jobs[..index], &jobs[index + 1..]].concat(),
            };
            (0..jobs.len())
                .map(without)
                .chain(jobs.iter().map(|&job| Action::Await { job }))
                .collect()
        }
        Action::WithLock { lock, body } => {
            simpler_blocks(&body).into_iter().map(|body| Action::WithLock { lock, body }).collect()
        }
        Action::NewChannel(channel) => {
            [Channel { hook: None, ..channel }, Channel { drops: None, ..channel }]
                .map(Action::NewChannel)
                .into()
        }
        Action::Close { channel, .. } => vec![Action::Close { channel, cause: None }],
        Action::Select { clauses } => (0..clauses.len())
            .map(|index| Action::Select {
                clauses: [&clauses[..index], &clauses[index + 1..]].concat(),
            })
            .collect(),
        Action::Throw { .. } => vec![Action::Throw { exception: Thrown::Failure }],
        _ => Vec::new(),
    };
    simpler.retain(|candidate| candidate != action);
    simpler
}

fn simpler_coroutines(coroutine: &Coroutine) -> impl Iterator<Item = Coroutine> {
    let Coroutine { on, context, start, ref body } = *coroutine;
    let headers = [(Receiver::Current, context, start), (on, context, Start::Default)];
    // Without its dispatcher a coroutine of `GlobalScope` would move to Default, and so bring threads in.
    let contexts = simpler_contexts(context)
        .filter(move |simpler| on != Receiver::Global || simpler.dispatcher == context.dispatcher);
    (headers.into_iter().chain(contexts.map(move |context| (on, context, start))))
        .map(|(on, context, start)| Coroutine { on, context, start, body: body.clone() })
        .chain(simpler_blocks(body).into_iter().map(move |body| Coroutine {
            on,
            context,
            start,
            body,
        }))
}

fn simpler_contexts(context: Context) -> impl Iterator<Item = Context> {
    [
        Context { parent: None, ..context },
        Context { dispatcher: None, ..context },
        Context { handler: None, ..context },
        Context { named: false, ..context },
    ]
    .into_iter()
}
