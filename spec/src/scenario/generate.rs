//! Turns bytes into a scenario. Any bytes give a valid one, and running out of them only makes it smaller.

use arbitrary::{Arbitrary, Unstructured};

use super::generate_queues::QUEUE_ACTIONS;
use super::names::{self, Binding, Need};
use super::patterns::PATTERNS;
use super::{
    Action, Catch, Class, Context, Coroutine, Dispatcher, Handler, Id, JobKind, Parent, Receiver,
    Scenario, ScopeKind, Start, Statement, Thrown,
};

const MAX_DEPTH: usize = 6;

/// What generated scenarios may contain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// Roughly the most statements.
    pub size: u8,
    /// Whether to use Default, IO and a limited view of Default. Without them only a timer can leave the first thread.
    pub threads: bool,
    /// Whether a completion handler may throw (`JOB-8`).
    pub throwing_handlers: bool,
    /// Whether to mix in patterns: arrangements of statements for the laws that plain chance seldom applies.
    pub patterns: bool,
    /// Whether most statements are on locks and channels, or are a `select`.
    pub queues: bool,
}

impl Default for Profile {
    fn default() -> Profile {
        Profile {
            size: 40,
            threads: false,
            throwing_handlers: true,
            patterns: false,
            queues: false,
        }
    }
}

impl Profile {
    /// As many random bytes as a scenario of this size can use.
    pub fn bytes(&self) -> usize {
        (usize::from(self.size) + 8) * 16
    }
}

#[doc(hidden)]
impl Scenario {
    /// A random scenario. It takes [`Profile::bytes`] bytes from `random`, so a seed fixes it.
    pub fn random(random: &mut fastrand::Rng, profile: Profile) -> Scenario {
        let mut bytes = vec![0; profile.bytes()];
        random.fill(&mut bytes);
        Scenario::generate(&mut Unstructured::new(&bytes), profile)
    }

    /// The scenario that `bytes` stand for under `profile`. The mapping may change between releases: store JSON.
    pub fn generate(bytes: &mut Unstructured<'_>, profile: Profile) -> Scenario {
        let in_sight = vec![(Id::ROOT, Binding::Enclosing)];
        let mut generator =
            Generator { bytes, profile, in_sight, last_id: 0, depth: 0, in_handler: false };
        let mut body = if profile.queues { generator.queues() } else { Vec::new() };
        body.extend(generator.program());
        if profile.patterns && generator.chance(10) {
            let id = generator.fresh_id();
            body.extend(generator.orphan(id).map(|action| Statement { id, action }));
        }
        Scenario::new(body).expect("the generator uses only what is in sight")
    }
}

pub(super) struct Generator<'a, 'data> {
    bytes: &'a mut Unstructured<'data>,
    profile: Profile,
    pub in_sight: Vec<(Id, Binding)>,
    last_id: u16,
    pub depth: usize,
    pub in_handler: bool,
}

/// Makes one kind of action, unless nothing in sight suits it.
pub(super) type Maker = fn(&mut Generator<'_, '_>, Id) -> Option<Action>;

/// Actions with no blocks that do not suspend, by weight.
const CALLS: &[(u8, Maker)] = &[
    (8, |_, _| Some(Action::Print)),
    (1, |_, _| Some(Action::PrintName)),
    (6, |g, _| Some(Action::Inspect { job: g.pick(Need::Job)? })),
    (9, |g, _| Some(g.new_job())),
    (1, |_, _| Some(Action::EnsureActive)),
    (3, |g, _| Some(Action::Start { job: g.pick(Need::Job)? })),
    (8, |g, _| Some(Action::Cancel { job: g.pick(Need::Job)?, named: g.chance(50) })),
    (2, |g, _| Some(Action::CancelChildren { job: g.pick(Need::Job)? })),
    (8, |g, _| Some(Action::Complete { job: g.pick(Need::Completable)? })),
    (5, |g, _| {
        Some(Action::CompleteExceptionally {
            job: g.pick(Need::Completable)?,
            exception: g.thrown(),
        })
    }),
    (4, |g, _| Some(Action::Dispose { handler: g.pick(Need::Handler)? })),
];

const WAITS: &[(u8, Maker)] = &[
    (9, |g, _| Some(Action::Delay { millis: g.millis() })),
    (9, |_, _| Some(Action::Yield)),
    (2, |_, _| Some(Action::AwaitCancellation)),
    (3, |g, _| Some(Action::CancelAndJoin { job: g.target()? })),
    (7, |g, _| Some(Action::Join { job: g.target()? })),
    (2, |g, _| Some(Action::JoinAll { jobs: g.several(Generator::target)? })),
    (14, |g, _| Some(Action::Await { job: g.pick(Need::Deferred)? })),
    (5, |g, _| Some(Action::AwaitAll { jobs: g.several(|g| g.pick(Need::Deferred))? })),
];

/// The groups above, and the actions with blocks.
const ACTIONS: &[(u8, Maker)] = &[
    (30, |g, id| g.weighted(CALLS)(g, id)),
    (16, |g, id| g.weighted(WAITS)(g, id).filter(|_| !g.in_handler)),
    (11, |g, _| g.guarded(|g, id| g.weighted(WAITS)(g, id))),
    (17, |g, id| Some(Action::Launch(g.coroutine(id)?))),
    (10, |g, id| Some(Action::Async(g.coroutine(id)?))),
    (3, |g, id| g.scope(id)),
    (7, |g, _| g.guarded(|g, id| g.scope(id))),
    (9, |g, _| g.on_completion()),
    (2, |g, _| g.nested(|g| g.block(3)).map(|body| g.guard(body))),
];

impl Generator<'_, '_> {
    /// The body of the root. Most run under a time limit, so that a scenario which would hang shows its clean-up instead.
    fn program(&mut self) -> Vec<Statement> {
        if !self.chance(70) {
            return self.block(12);
        }
        let (guard, id) = (self.fresh_id(), self.fresh_id());
        let action =
            Action::Scope { kind: ScopeKind::WithTimeoutOrNull(1000), body: self.body(id, 12) };
        let catch = Some(Catch { class: Class::Any, rethrow: false });
        let action =
            Action::Try { body: vec![Statement { id, action }], catch, finally: Vec::new() };
        vec![
            Statement { id: guard, action },
            Statement { id: self.fresh_id(), action: Action::Delay { millis: 1000 } },
        ]
    }

    pub fn block(&mut self, longest: usize) -> Vec<Statement> {
        let outside = self.in_sight.len();
        let mut block = Vec::new();
        for _ in 0..longest / 3 + self.below(longest - longest / 3 + 1) {
            if self.bytes.is_empty() || self.last_id >= u16::from(self.profile.size) {
                break;
            }
            let id = self.fresh_id();
            let has_pattern =
                self.profile.patterns && self.depth < MAX_DEPTH / 2 && self.chance(12);
            let makers = match has_pattern {
                true => PATTERNS,
                false if self.profile.queues && self.chance(80) => QUEUE_ACTIONS,
                false => ACTIONS,
            };
            let action =
                (0..3).find_map(|_| self.weighted(makers)(self, id)).unwrap_or(Action::Print);
            self.in_sight.extend(names::declares(&action).map(|binding| (id, binding)));
            block.push(Statement { id, action });
        }
        self.in_sight.truncate(outside);
        // A throw comes last, as anything after it would be dead.
        if self.depth > 0 && (self.profile.throwing_handlers || !self.in_handler) && self.chance(22)
        {
            block.push(Statement {
                id: self.fresh_id(),
                action: Action::Throw { exception: self.thrown() },
            });
        }
        block
    }

    pub fn nested<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.depth < MAX_DEPTH).then(|| {
            self.depth += 1;
            let made = make(self);
            self.depth -= 1;
            made
        })
    }

    pub fn body(&mut self, id: Id, longest: usize) -> Vec<Statement> {
        self.in_sight.push((id, Binding::Enclosing));
        let in_handler = std::mem::replace(&mut self.in_handler, false);
        let body = self.block(longest);
        self.in_handler = in_handler;
        self.in_sight.pop();
        body
    }

    fn coroutine(&mut self, id: Id) -> Option<Coroutine> {
        let mut context = self.context();
        let on = match self.weighted(&[(20, 0), (3, 1), (1, 2)]) {
            0 => Receiver::Current,
            1 => Receiver::Enclosing(self.pick(Need::Scope)?),
            _ => Receiver::Global,
        };
        if on == Receiver::Global && !self.profile.threads {
            context.dispatcher = Some(Dispatcher::Unconfined);
        }
        let start = self.weighted(&[
            (10, Start::Default),
            (2, Start::Lazy),
            (3, Start::Atomic),
            (4, Start::Undispatched),
        ]);
        Some(Coroutine { on, context, start, body: self.nested(|g| g.body(id, 4))? })
    }

    fn scope(&mut self, id: Id) -> Option<Action> {
        if self.in_handler {
            return None;
        }
        let kind = match self.below(7) {
            0 => ScopeKind::CoroutineScope,
            1 | 2 => ScopeKind::SupervisorScope,
            3 => ScopeKind::WithTimeout(self.millis()),
            4 => ScopeKind::WithTimeoutOrNull(self.millis()),
            5 => ScopeKind::WithContext(self.context()),
            _ => ScopeKind::WithContext(Context {
                parent: Some(Parent::NonCancellable),
                ..self.context()
            }),
        };
        Some(Action::Scope { kind, body: self.nested(|g| g.body(id, 4))? })
    }

    pub fn context(&mut self) -> Context {
        use Dispatcher::{Default, Io, Serial, Unconfined};
        let parent = match self.weighted(&[(14, 0), (4, 1), (2, 2), (1, 3)]) {
            0 => None,
            1 => self.pick(Need::Completable).map(Parent::Job),
            2 => self.pick(Need::Job).map(Parent::Job),
            _ => Some(Parent::NonCancellable),
        };
        let dispatcher = if self.profile.threads && self.chance(40) {
            let serial = if self.profile.patterns { 5 } else { 1 };
            Some(self.weighted(&[(4, Default), (1, Io), (serial, Serial)]))
        } else {
            self.chance(16).then_some(Unconfined)
        };
        let handler =
            self.weighted(&[(6, Handler::Return), (1, Handler::Rethrow), (1, Handler::Throw)]);
        Context {
            parent,
            dispatcher,
            handler: self.chance(25).then_some(handler),
            named: self.chance(10),
        }
    }

    pub fn new_job(&mut self) -> Action {
        let kind = self.weighted(&[
            (3, JobKind::Job),
            (2, JobKind::SupervisorJob),
            (3, JobKind::CompletableDeferred),
        ]);
        Action::NewJob { kind, parent: self.pick(Need::Job).filter(|_| self.chance(55)) }
    }

    fn on_completion(&mut self) -> Option<Action> {
        let job = self.pick(Need::Job)?;
        let in_handler = std::mem::replace(&mut self.in_handler, true);
        let body = self.nested(|g| g.block(2));
        self.in_handler = in_handler;
        Some(Action::OnCompletion { job, body: body? })
    }

    /// Puts one suspending action in a `try`, which is where a program sees what it throws.
    pub fn guarded(&mut self, make: Maker) -> Option<Action> {
        let id = self.fresh_id();
        let action = make(self, id).filter(|_| !self.in_handler)?;
        Some(self.guard(vec![Statement { id, action }]))
    }

    /// A `try` around `body`, with random clauses.
    pub fn guard(&mut self, body: Vec<Statement>) -> Action {
        let class = self.weighted(&[
            (10, Class::Any),
            (1, Class::Failure),
            (2, Class::Cancellation),
            (1, Class::Timeout),
        ]);
        let catch = self.chance(75).then(|| Catch { class, rethrow: self.chance(20) });
        let finally =
            if catch.is_none() || self.chance(10) { self.nested(|g| g.block(2)) } else { None };
        Action::Try { body, catch, finally: finally.unwrap_or_default() }
    }

    pub fn thrown(&mut self) -> Thrown {
        self.weighted(&[
            (7, Thrown::Failure),
            (1, Thrown::SharedFailure),
            (2, Thrown::Cancellation),
        ])
    }

    /// A duration. There are few distinct ones, so that timers often tie.
    pub fn millis(&mut self) -> u32 {
        self.weighted(&[(6, 100), (4, 200), (2, 300), (1, 0)])
    }

    /// A job to wait for. Waiting for an enclosing one is mostly a deadlock, so that is rare.
    fn target(&mut self) -> Option<Id> {
        let job = self.pick(Need::Job)?;
        (!self.in_sight.contains(&(job, Binding::Enclosing)) || self.chance(10)).then_some(job)
    }

    fn several(&mut self, one: fn(&mut Self) -> Option<Id>) -> Option<Vec<Id>> {
        (0..self.weighted(&[(12, 2), (5, 3), (2, 1), (1, 0)])).map(|_| one(self)).collect()
    }

    /// An id in sight that meets `need`, more often a recent one than an old one.
    pub fn pick(&mut self, need: Need) -> Option<Id> {
        let count = self.suitable(need).count();
        let index = self.below(count).min(self.below(count));
        self.suitable(need).nth(index)
    }

    /// The ids in sight that meet `need`, with the most recent first.
    fn suitable(&self, need: Need) -> impl Iterator<Item = Id> {
        self.in_sight.iter().rev().filter(move |(_, it)| need.met_by(*it)).map(|(id, _)| *id)
    }

    pub fn fresh_id(&mut self) -> Id {
        self.last_id += 1;
        Id(self.last_id)
    }

    pub fn weighted<T: Copy>(&mut self, choices: &[(u8, T)]) -> T {
        let ticket = self.below(choices.iter().map(|(weight, _)| usize::from(*weight)).sum());
        let mut tickets = choices
            .iter()
            .flat_map(|(weight, choice)| std::iter::repeat_n(*choice, usize::from(*weight)));
        tickets.nth(ticket).expect("the ticket is below the total")
    }

    pub fn chance(&mut self, percent: usize) -> bool {
        self.below(100) >= 100 - percent
    }

    /// A number below `bound`, scaled from one byte, so that a smaller byte is an earlier, simpler choice.
    pub fn below(&mut self, bound: usize) -> usize {
        usize::from(u8::arbitrary(self.bytes).unwrap_or(0)) * bound / 256
    }
}
