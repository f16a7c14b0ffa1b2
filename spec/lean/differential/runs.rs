//! Random operations and schedules on the Rust spec, and the lines that tell Lean to do the same.

use std::fmt::{self, Display};

use fastrand::Rng;
use jobtree_eval::{Context, Dispatcher, Element};
use jobtree_spec::coroutine::plus;
use jobtree_spec::job::{
    Attach, Call, Effect, Exception, Failure, HandlerId, JobId, Kind, Op, Query, Recipe, Step,
    Tree, Trigger,
};

/// How many different failures there are. They are few, so that jobs often share one.
const FAILURES: u32 = 6;
const QUERIES: [Query; 5] =
    [Query::IsActive, Query::IsCompleted, Query::IsCancelled, Query::Exceptions, Query::Children];

/// One line of input for Lean, and what the Rust spec made of the same input.
pub struct Move<'a> {
    pub line: String,
    /// What Lean must answer. It is printed only if it is asked for.
    pub state: fmt::Arguments<'a>,
    /// For a step: the item of work that it did, and what came of that.
    pub step: Option<(String, Step)>,
}

struct Run<'a, E> {
    random: Rng,
    tree: Tree,
    calls: Vec<Call>,
    /// The numbers of the jobs that are yet to be made, shuffled.
    unused: Vec<JobId>,
    /// Exceptions that the machine has handed out, which a program may throw again.
    caught: Vec<Exception>,
    /// The job of each handler so far, by its id.
    handlers: Vec<JobId>,
    show: &'a mut dyn FnMut(Move<'_>) -> Result<(), E>,
}

/// Makes the run with this seed to its end, or until `show` fails.
pub fn run<E>(seed: u64, show: &mut dyn FnMut(Move<'_>) -> Result<(), E>) -> Result<(), E> {
    let mut random = Rng::with_seed(seed);
    let (machine, threads, throws) = (random.usize(..3), random.usize(1..=6), random.bool());
    let jobs = if random.u8(..16) == 0 { random.u32(10..=40) } else { random.u32(1..10) };
    let mut unused: Vec<_> = (0..jobs).map(JobId).collect();
    random.shuffle(&mut unused);
    let tree = match machine {
        0 => Tree::new(Attach::Strict),
        1 => Tree::new(Attach::Kotlin),
        _ => Tree::new(Attach::Kotlin).with_one_step_completion(),
    };
    let line = format!("new {machine} {FAILURES}");
    show(Move { line, state: format_args!("{tree:?}"), step: None })?;

    let mut run = Run {
        random,
        tree,
        calls: Vec::new(),
        unused,
        caught: Vec::new(),
        handlers: Vec::new(),
        show,
    };
    let mut ops_left = 6 * jobs;
    loop {
        let busy = (0..run.calls.len()).filter(|&call| run.calls[call].reply().is_none());
        let busy: Vec<_> = busy.collect();
        match busy.get(run.random.usize(..threads)) {
            Some(&call) => run.step(call, throws)?,
            None if ops_left > 0 => {
                ops_left -= 1;
                run.begin()?;
            }
            None if busy.is_empty() => return run.add_contexts(),
            None => {}
        }
    }
}

impl<E> Run<'_, E> {
    fn tell(&mut self, line: String, call: usize, step: Option<(String, Step)>) -> Result<(), E> {
        let (taken, call, tree) = (step.as_ref().map(|it| it.1), &self.calls[call], &self.tree);
        let is_amid_step = tree.is_amid_step(call);
        let state = format_args!("{taken:?} {call:?} {is_amid_step} {tree:?}");
        (self.show)(Move { line, state, step })
    }

    fn begin(&mut self) -> Result<(), E> {
        let Some(op) = self.op() else { return Ok(()) };
        self.calls.push(Call::new(op));
        self.tell(line_for(op), self.calls.len() - 1, None)
    }

    fn step(&mut self, call: usize, throws: bool) -> Result<(), E> {
        let work = self.calls[call].describe_upcoming();
        let step = self.tree.step(&mut self.calls[call]).expect("the call has work");
        self.tell(format!("step {call}"), call, Some((work, step)))?;
        if let Some(Effect::Report(it) | Effect::Cancelled(it, _)) = step.effect {
            self.caught.push(it);
        }
        if matches!(step.effect, Some(Effect::Fire(..))) && throws && self.random.bool() {
            let thrown = self.exception();
            self.calls[call].throw(thrown);
            self.tell(format!("throw {call} {}", numbers(thrown)), call, None)?;
        }
        if self.tree.is_amid_step(&self.calls[call]) { self.step(call, throws) } else { Ok(()) }
    }

    /// `None` if there is no job or handler for it yet.
    fn op(&mut self) -> Option<Op> {
        let made: Vec<_> = self.tree.jobs().map(|(id, _)| id).collect();
        let job = self.random.choice(made);
        // While many numbers are left, most operations add a job, so that trees grow before they end.
        let creates = job.is_none() || self.random.usize(..self.unused.len() + 2) >= 2;
        if let Some(new) = self.unused.pop_if(|_| creates) {
            let kind = Kind::ALL[self.random.usize(..Kind::ALL.len())];
            let lazy = kind.can_be_lazy() && self.random.u8(..3) == 0;
            let parent = job.filter(|_| self.random.u8(..8) > 0);
            return Some(Op::Create(new, Recipe { kind, lazy, parent }));
        }
        let job = job?;
        Some(match self.random.u8(..16) {
            0 => Op::Start(job),
            1 | 2 => Op::Cancel(job, self.exception()),
            3..=6 => Op::End(job, None),
            7..=9 => Op::End(job, Some(self.exception())),
            10..=12 => Op::Register(job, self.new_handler(job), Trigger::Completion),
            13 => Op::Register(job, self.new_handler(job), Trigger::Cancelling),
            14 => {
                let handler = self.random.choice(0..self.handlers.len())?;
                Op::Dispose(self.handlers[handler], HandlerId(handler as u32))
            }
            _ => Op::Read(job, QUERIES[self.random.usize(..QUERIES.len())]),
        })
    }

    fn new_handler(&mut self, job: JobId) -> HandlerId {
        self.handlers.push(job);
        HandlerId(self.handlers.len() as u32 - 1)
    }

    fn exception(&mut self) -> Exception {
        match (self.random.u8(..8), self.random.choice(&self.caught)) {
            (0, _) => Exception::Cancellation(self.random.u32(..2)),
            (1 | 2, _) => Exception::Timeout(self.random.u32(..3)),
            (3, Some(&caught)) => caught,
            _ => Exception::failure(self.random.u32(..FAILURES)),
        }
    }

    /// Adds up random contexts, each of which is an earlier sum or one element.
    fn add_contexts(&mut self) -> Result<(), E> {
        let mut pool = vec![Context::default()];
        for _ in 0..4 {
            let value = self.random.u32(..3);
            let elements = [
                Element::Dispatcher(Dispatcher::Made(value)),
                Element::Name(value.to_string().into()),
                Element::NonCancellable,
            ];
            pool.push(self.random.choice(elements).into_iter().collect());
            let [left, right] = [(); 2].map(|()| &pool[self.random.usize(..pool.len())]);
            let both = left.elements().iter().chain(right.elements()).map(element_number);
            let line = line("plus", [left.elements().len() as u32].into_iter().chain(both));
            let sum = plus(left, right);
            let numbers: Vec<_> = sum.elements().iter().map(element_number).collect();
            (self.show)(Move { line, state: format_args!("{numbers:?}"), step: None })?;
            pool.push(sum);
        }
        Ok(())
    }
}

fn element_number(element: &Element) -> u32 {
    match element {
        Element::Dispatcher(Dispatcher::Made(value)) => *value,
        Element::Name(name) => 100 + name.parse::<u32>().expect("it is a number"),
        _ => 200,
    }
}

fn line(first: impl Display, rest: impl IntoIterator<Item = impl Display>) -> String {
    rest.into_iter().fold(first.to_string(), |line, word| format!("{line} {word}"))
}

const KOTLIN_ONLY: &str = "the Lean rules have only Kotlin's semantics";

fn line_for(op: Op) -> String {
    let job = op.job().0;
    match op {
        Op::Create(_, Recipe { kind, lazy, parent }) => {
            line(format!("create {job} {} {}", kind as u8, u8::from(lazy)), parent.map(|it| it.0))
        }
        Op::Start(_) => format!("start {job}"),
        Op::Cancel(_, cause) => format!("cancel {job} {}", numbers(cause)),
        Op::End(_, thrown) => line(format!("end {job}"), thrown.map(numbers)),
        Op::Register(_, handler, trigger) => {
            format!("register {job} {} {}", handler.0, trigger as u8)
        }
        Op::Dispose(_, handler) => format!("dispose {job} {}", handler.0),
        Op::Read(_, query) => format!("read {job} {}", query as u8),
        Op::Release(_) => unreachable!("{KOTLIN_ONLY}"),
    }
}

fn numbers(exception: Exception) -> String {
    match exception {
        Exception::Failure(Failure::Given(id)) => format!("0 {id}"),
        Exception::Failure(Failure::Wrapper(job, walk)) => format!("1 {} {}", job.0, walk as u8),
        Exception::Failure(Failure::Refusal(_)) => unreachable!("{KOTLIN_ONLY}"),
        Exception::Cancellation(id) => format!("2 {id}"),
        Exception::Timeout(id) => format!("3 {id}"),
        Exception::Derived { from, phase, cause } => line(
            format!("4 {} {}", from.0, phase as u8),
            cause.map(Exception::Failure).map(numbers),
        ),
    }
}
