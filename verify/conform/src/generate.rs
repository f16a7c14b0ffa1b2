//! The generated scenarios. Each depends only on the seed, its number and the runtime's greeting.

use fastrand::Rng;
use jobtree_spec::job::check::{self, Alphabet, Start};
use jobtree_spec::job::{JobId, Kind, Op, Phase, Query, Recipe};
use jobtree_spec::protocol::race::Race;
use jobtree_spec::protocol::{Hello, Level};
use jobtree_spec::scenario::{
    Action, Catch, Channel, Class, Feature, Features, Handler, Id, Profile, Scenario, ScopeKind,
    Statement, Thrown,
};

use super::race;

/// What a generated program may use at the portable level. With the rest, such as bodiless jobs,
/// the portable laws leave more open than `portable.kt` does.
const PORTABLE: &[Feature] = &[
    Feature::Yield,
    Feature::AwaitCancellation,
    Feature::EnsureActive,
    Feature::Cancel,
    Feature::Join,
    Feature::Async,
    Feature::AwaitAll,
    Feature::Inspect,
    Feature::OnCompletion,
    Feature::Timeouts,
    Feature::SupervisorScope,
    Feature::WithContext,
    Feature::NonCancellable,
    Feature::ExceptionHandler,
    Feature::Name,
    Feature::Enclosing,
    Feature::Semaphore,
    Feature::Mutex,
    Feature::Channel,
    Feature::Rendezvous,
    Feature::DropPolicies,
    Feature::Close,
    Feature::CancelChannel,
];

const CATCH_ALL: Option<Catch> = Some(Catch { class: Class::Any, rethrow: false });

fn random(seed: u64, number: u64) -> Rng {
    Rng::with_seed(Rng::with_seed(seed).u64(..) ^ Rng::with_seed(!number).u64(..))
}

pub fn program(hello: &Hello, queues: bool, seed: u64, number: u64) -> Scenario {
    let (mut random, mut profile) = (random(seed, number), Profile::default());
    let is_portable = hello.level == Level::Portable;
    // The spec interleaves the pools' tasks step by step, which it can afford only for a few.
    profile.threads =
        !is_portable && !queues && hello.features.contains(&Feature::Pools) && random.u8(..8) == 0;
    (profile.patterns, profile.queues) = (!queues, queues);
    profile.size = random.u8(match (profile.threads, is_portable) {
        (true, _) => 6..=14,
        (_, true) => 8..=28,
        _ => 12..=60,
    });
    let scenario = Scenario::random(&mut random, profile);
    if !is_portable {
        return scenario.restricted(&hello.features);
    }
    let features: Features =
        PORTABLE.iter().copied().filter(|it| hello.features.contains(it)).collect();
    let mut rewrite = PortableRewrite { last_id: 200, bounded: Vec::new() };
    let body = rewrite.block(scenario.restricted(&features).body().to_vec());
    // The root ends a moment after all else, since a portable runtime need run nothing after it.
    let scope = rewrite.statement(Action::Scope { kind: ScopeKind::CoroutineScope, body });
    let body = vec![rewrite.guard(scope), rewrite.statement(Action::Delay { millis: 1 })];
    Scenario::new(body).expect("the rewrite removes nothing that is used")
}

/// Rewrites a program to avoid whatever the portable laws leave open and `portable.kt` does not.
struct PortableRewrite {
    last_id: u16,
    /// The channels so far that can make a sender wait.
    bounded: Vec<Id>,
}

impl PortableRewrite {
    fn statement(&mut self, action: Action) -> Statement {
        self.last_id += 1;
        Statement { id: Id(self.last_id), action }
    }

    /// Puts the statement in a `try` that catches everything.
    fn guard(&mut self, statement: Statement) -> Statement {
        self.statement(Action::Try { body: vec![statement], catch: CATCH_ALL, finally: Vec::new() })
    }

    fn block(&mut self, block: Vec<Statement>) -> Vec<Statement> {
        let mut rewritten = Vec::new();
        for mut statement in block {
            // Each statement gets a time offset of its own, so that timers seldom tie and most bodies
            // begin at different instants. That keeps the orders that the spec must search few.
            let offset = u32::from(statement.id.0);
            match &mut statement.action {
                Action::Delay { millis }
                | Action::Scope {
                    kind: ScopeKind::WithTimeout(millis) | ScopeKind::WithTimeoutOrNull(millis),
                    ..
                } => *millis += offset,
                Action::Throw { exception } => *exception = Thrown::Failure,
                Action::OnCompletion { body, .. } => body.clear(),
                Action::NewChannel(Channel { capacity: Some(_), drops: None, .. }) => {
                    self.bounded.push(statement.id)
                }
                // Only Kotlin says what a close does to waiting senders (`CHAN-3`).
                Action::Close { channel, .. } if self.bounded.contains(channel) => continue,
                // Only Kotlin says what a surplus release does (`LOCK-4`), so `with_lock` makes them all.
                Action::Release(_) => continue,
                Action::Try {
                    catch: Some(Catch { class: class @ Class::Timeout, .. }), ..
                } => {
                    *class = Class::Cancellation;
                }
                _ => {}
            }
            if let Some(context) = statement.action.context_mut() {
                context.handler = context.handler.and(Some(Handler::Return));
            }
            for inner in statement.action.blocks_mut() {
                *inner = self.block(std::mem::take(inner));
            }
            if let Action::Launch(coroutine) | Action::Async(coroutine) = &mut statement.action
                && offset % 4 > 0
            {
                coroutine.body.insert(0, self.statement(Action::Delay { millis: offset }));
            }
            if needs_delay(&statement.action) {
                rewritten.push(self.statement(Action::Delay { millis: offset }));
            }
            rewritten.push(if is_timeout(&statement) { self.guard(statement) } else { statement });
        }
        rewritten
    }
}

/// Whether the action could see a job that is about to be final. A delay before it lets such jobs finish.
fn needs_delay(action: &Action) -> bool {
    matches!(action, Action::Inspect { .. } | Action::Dispose { .. })
}

/// A `withTimeout` must stand in a `try`, since only Kotlin ignores an uncaught timeout (`CAN-3`).
fn is_timeout(statement: &Statement) -> bool {
    matches!(statement.action, Action::Scope { kind: ScopeKind::WithTimeout(_), .. })
}

/// Whether a shrunk program still has the delays and the `try` blocks that [`PortableRewrite`] added.
pub fn is_fit_for_portable(scenario: &Scenario) -> bool {
    fn holds(block: &[Statement], is_guarded: bool) -> bool {
        block.iter().enumerate().all(|(index, statement @ Statement { action, .. })| {
            let follows_delay = matches!(block[..index].last(), Some(it) if matches!(it.action, Action::Delay { .. }));
            let guards = matches!(action, Action::Try { catch, finally, .. } if *catch == CATCH_ALL && finally.is_empty());
            (follows_delay || !needs_delay(action))
                && (is_guarded || !is_timeout(statement))
                && action.blocks().into_iter().all(|inner| holds(inner, guards))
        })
    }
    let has_handler = |it: &&Statement| matches!(it.action, Action::OnCompletion { .. });
    let ends_late = matches!(
        scenario.body(),
        [
            Statement { action: Action::Try { .. }, .. },
            Statement { action: Action::Delay { .. }, .. }
        ]
    );
    holds(scenario.body(), false) && (ends_late || !scenario.statements().iter().any(has_handler))
}

/// A race of two threads on a small tree, or none if the runtime has no races.
pub fn race(hello: &Hello, seed: u64, number: u64) -> Option<Race> {
    let mut random = random(!seed, number);
    let has_races = hello.level == Level::Kotlin && hello.features.contains(&Feature::Races);
    let mut attempts = (0..if has_races { 1_000 } else { 0 }).map(|_| attempt(&mut random));
    attempts
        .find_map(|it| race::from_spec(&it).filter(|it| it.features().is_subset(&hello.features)))
}

const KINDS: &[Kind] =
    &[Kind::Job, Kind::Launch, Kind::SupervisorJob, Kind::CompletableDeferred, Kind::Async];

/// A random race, which may use calls that the protocol or the runtime lacks.
fn attempt(random: &mut Rng) -> check::Scenario {
    let mut start = Start::new(&[]);
    for job in 0..random.u32(1..=3) {
        let kind = KINDS[random.usize(..KINDS.len()).min(random.usize(..KINDS.len()))];
        let lazy = kind.can_be_lazy() && random.u8(..6) == 0;
        let parent = (job > 0).then(|| JobId(random.u32(..job)));
        start = start.after(&[Op::Create(JobId(job), Recipe { kind, lazy, parent })]);
    }
    for _ in 0..random.u8(..=3) {
        let next = start.after(&pick(&start, 0, random));
        // A tree that is all final has nothing left to race for.
        if next.tree.jobs().any(|(_, job)| job.phase < Phase::Cancelled) {
            start = next;
        }
    }
    // Each move has a number of its own, which names the job, handler or exception that it makes.
    let mut thread = |first: u32| {
        let numbers = first..first + random.u32(1..=2);
        numbers.flat_map(|number| pick(&start, number, random)).collect()
    };
    let threads = vec![thread(1), thread(3)];
    check::Scenario { setup: start.setup, threads, ..check::Scenario::default() }.finished()
}

/// A random move from `start`. The sort of move is picked first, or the many reads would crowd out the rest.
fn pick(start: &Start, number: u32, random: &mut Rng) -> Vec<Op> {
    const SORTS: &[fn(&Op) -> bool] = &[
        |op| matches!(op, Op::End(_, None) | Op::Start(_)),
        |op| matches!(op, Op::End(_, None)),
        |op| matches!(op, Op::End(_, Some(_))),
        |op| matches!(op, Op::Cancel(..)),
        |op| matches!(op, Op::Create(..)),
        |op| matches!(op, Op::Create(..)),
        |op| matches!(op, Op::Register(..)),
        |op| matches!(op, Op::Dispose(..)),
        |op| matches!(op, Op::Read(_, query) if *query != Query::Exceptions),
    ];
    let alphabet = Alphabet { handlers: true, reads: number > 0, attach: KINDS, ..Alphabet::BASIC };
    let moves = start.moves(alphabet, number);
    loop {
        let sort = SORTS[random.usize(..SORTS.len())];
        if let Some(ops) = random.choice(Vec::from_iter(moves.iter().filter(|ops| sort(&ops[0])))) {
            return ops.clone();
        }
    }
}
