//! Random programs on larger trees, with handlers that call back into the tree or throw.

use std::fmt;
use std::sync::Arc;

use arbitrary::{Arbitrary, Unstructured};
use jobtree_engines::{Options, Search, Violation, explore};
use jobtree_spec::job::check::{Reaction, Scenario, Start, ops};
use jobtree_spec::job::{
    Exception, HandlerId, JobId, Kind, Op, Phase, Query, Recipe, Semantics, Trigger,
};
use proptest::prelude::{Just, Strategy, any, prop, prop_oneof};

use super::execution::Handles;
use super::judge::execute;

/// A random scenario. Its `Debug` is the scenario's text, which proptest shows for the smallest failure.
pub struct Program(Scenario);

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0)
    }
}

impl Program {
    fn new(root: Kind, setup: &[Step], threads: &[Vec<Step>]) -> Program {
        let mut writer = Writer { numbers: 1, jobs: 1, reactions: Vec::new() };
        let start = writer.write(Start::new(&[ops::root(0, root)]), setup);
        let threads = threads
            .iter()
            .map(|steps| writer.write(start.clone(), steps).setup.split_off(start.setup.len()));
        let threads = threads.filter(|ops| !ops.is_empty()).collect();
        let (setup, reactions) = (start.setup, writer.reactions);
        Program(Scenario { setup, threads, reactions, ..Scenario::default() })
    }

    /// How many operations it has, those of its handlers included.
    pub fn operations(&self) -> usize {
        self.0.ops().count()
    }

    /// Whether it has threads that race. If not, all its schedules do the same.
    pub fn races(&self) -> bool {
        self.0.threads.len() > 1
    }

    /// Runs each schedule of a search, under each of `semantics`, and judges its history.
    pub fn search(&self, semantics: &[Semantics], options: &Options) -> Result<(), Violation> {
        semantics.iter().try_for_each(|&semantics| {
            self.search_under(semantics, options).map_err(|violation| Violation {
                message: format!("under {semantics:?}'s semantics, {}", violation.message),
                ..violation
            })
        })
    }

    fn search_under(&self, semantics: Semantics, options: &Options) -> Result<(), Violation> {
        let scenario = Arc::new(Scenario { semantics, ..self.0.clone() }.finished());
        match explore(options, || execute(&scenario, Handles::Kept)).result {
            Ok(coverage) if coverage == options.coverage() => Ok(()),
            Ok(coverage) => Err(Violation::unlabelled(coverage.to_string())),
            Err(failure) => Err(Violation {
                message: format!("{}\n\n{}", failure.violation.message, failure.trace),
                ..failure.violation
            }),
        }
    }
}

/// Up to 32 operations on one thread, and then up to three on each of two. A small tree gets a third
/// thread; on a large one the judge can take minutes.
impl<'a> Arbitrary<'a> for Program {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> arbitrary::Result<Program> {
        let root = *bytes.choose(&Kind::ALL)?;
        let mut steps = |most: u8| -> arbitrary::Result<Vec<Step>> {
            let count = bytes.int_in_range(0..=most)?;
            (0..count).map_while(|_| (!bytes.is_empty()).then(|| bytes.arbitrary())).collect()
        };
        let (setup, threads) = (steps(32)?, [steps(3)?, steps(3)?, steps(3)?]);
        let creates = |(draft, _): &&Step| matches!(draft.verb, Verb::Create);
        let is_small = setup.iter().chain(threads.iter().flatten()).filter(creates).count() < 4;
        Ok(Program::new(root, &setup, &threads[..if is_small { 3 } else { 2 }]))
    }
}

/// A position in a list of any length, as a fraction of 256. It shrinks towards the front.
#[derive(Clone, Copy, Debug, Arbitrary)]
struct Index(u8);

impl Index {
    fn get<T>(self, list: &[T]) -> &T {
        &list[usize::from(self.0) * list.len() / 256]
    }
}

/// An operation that names no job yet. Any list of drafts can be fitted to a tree, so lists shrink
/// freely.
#[derive(Clone, Copy, Debug, Arbitrary)]
struct Draft {
    verb: Verb,
    target: Index,
    variant: Index,
}

#[derive(Clone, Copy, Debug, Arbitrary)]
enum Verb {
    Read,
    Start,
    End,
    Cancel,
    Dispose,
    Register,
    Create,
}

/// What a handler does: a call, and whether it then throws.
type Response = (Option<Draft>, bool);

type Step = (Draft, Response);

/// `building` is the weight of making jobs and handlers. A high one grows a tree before finishing it.
fn draft(building: u32) -> impl Strategy<Value = Draft> {
    let verb = prop_oneof![
        1 => Just(Verb::Read),
        1 => Just(Verb::Start),
        4 => Just(Verb::End),
        2 => Just(Verb::Cancel),
        1 => Just(Verb::Dispose),
        building => Just(Verb::Register),
        building => Just(Verb::Create),
    ];
    (verb, any::<u8>(), any::<u8>()).prop_map(|(verb, target, variant)| Draft {
        verb,
        target: Index(target),
        variant: Index(variant),
    })
}

/// Up to 20 operations on one thread, and then up to two on each of two.
pub fn programs() -> impl Strategy<Value = Program> {
    let steps = |building, most| {
        let response = (prop::option::weighted(0.4, draft(1)), prop::bool::weighted(0.25));
        prop::collection::vec((draft(building), response), 0..=most)
    };
    let kind = prop::sample::select(&Kind::ALL[..]);
    (kind, steps(40, 12), steps(2, 8), [steps(2, 2), steps(2, 2)]).prop_map(
        |(kind, growth, use_, threads)| Program::new(kind, &[growth, use_].concat(), &threads),
    )
}

/// Runs every schedule with at most one preemption.
pub fn test(program: &Program) -> Result<(), Violation> {
    program
        .search(&[Semantics::Kotlin, Semantics::Rust], &Search::Bounded { preemptions: 1 }.into())
}

/// Turns drafts into operations.
struct Writer {
    /// The next number for an exception or a handler.
    numbers: u32,
    /// The next number for a job.
    jobs: u32,
    reactions: Vec<Reaction>,
}

impl Writer {
    fn write(&mut self, mut start: Start, steps: &[Step]) -> Start {
        for &(draft, (nested, throws)) in steps {
            let op = self.fit(&start, draft);
            if let Op::Register(_, handler, _) = op
                && (nested.is_some() || throws)
            {
                let calls = nested.map(|draft| self.fit(&start, draft)).into_iter().collect();
                let throws = throws.then_some(Exception::failure(handler.0));
                self.reactions.push(Reaction { handler, calls, throws });
            }
            start = start.after(&[op]);
        }
        start
    }

    /// An operation that is legal in `start`, and stays so whatever else happens.
    fn fit(&mut self, start: &Start, Draft { verb, target, variant }: Draft) -> Op {
        let made = |op: &Op| matches!(op, Op::Create(..)).then(|| op.job());
        let job = *target.get(&start.setup.iter().filter_map(made).collect::<Vec<_>>());
        let n = self.numbers;
        self.numbers += 1;
        let (cancellation, timeout) = (Exception::Cancellation(n), Exception::Timeout(n));
        let disposals = start.setup.iter().filter_map(|op| match *op {
            Op::Register(job, handler, _) => Some(Op::Dispose(job, handler)),
            _ => None,
        });
        let disposals: Vec<_> = disposals.collect();
        match verb {
            Verb::End if start.tree[job].phase != Phase::New => {
                let failure = Some(Exception::failure(n));
                Op::End(job, *variant.get(&[None, None, failure, failure, Some(timeout)]))
            }
            Verb::Start | Verb::End => Op::Start(job),
            Verb::Cancel => Op::Cancel(job, *variant.get(&[cancellation, timeout])),
            Verb::Dispose if !disposals.is_empty() => *target.get(&disposals),
            Verb::Read | Verb::Dispose => {
                use Query::{Children, Exceptions, IsActive, IsCancelled, IsCompleted};
                let queries = [IsActive, IsCompleted, IsCancelled, Children, Exceptions];
                Op::Read(job, *variant.get(&queries))
            }
            Verb::Register => {
                let trigger = *variant.get(&[Trigger::Completion, Trigger::Cancelling]);
                Op::Register(job, HandlerId(n), trigger)
            }
            Verb::Create => {
                let eager = Kind::ALL.map(|kind| (kind, false));
                let (kind, lazy) = *variant.get(&[&eager[..], &[(Kind::Launch, true)]].concat());
                self.jobs += 1;
                Op::Create(JobId(self.jobs - 1), Recipe { kind, lazy, parent: Some(job) })
            }
        }
    }
}
