//! One run, told in the user's terms: what happened, and why.

mod exceptions;
mod losses;
mod omissions;
mod run;
mod timeline;
mod warnings;

use std::borrow::Cow;

use jobtree_eval::address;
use jobtree_spec::Law;
use jobtree_spec::coroutine::{Entry, Event, Model};
use jobtree_spec::explore::{Explorer, Limit, NEVER_FINISHES, Outcome, Schedule, Trace};
use serde::{Deserialize, Serialize, Serializer};

use super::hang;
use exceptions::Fate;
pub(crate) use exceptions::Route;
use jobtree_kotlin::Source;
use run::Run;
pub use timeline::Moment;
pub use warnings::{Warning, WarningKind};

/// The longest schedule that is explained. Nobody would read more, and its events would fill memory.
pub const MAX_STEPS: usize = 500_000;

/// The most characters of a line, message or name of the program's that a sentence quotes.
const MAX_QUOTED: usize = 200;

/// The text, or its start if it is too long to quote.
fn quoted(text: &str) -> Cow<'_, str> {
    match text.char_indices().nth(MAX_QUOTED) {
        Some((end, _)) => format!("{}…", address::shown(&text[..end])).into(),
        None => address::shown(text),
    }
}

/// About how many bytes the story of this trace takes. It leaves out most uses of variables.
fn size_of_story(trace: &Trace) -> usize {
    let is_told = |entry: &&Entry| !matches!(entry.event, Event::Accessed { .. });
    trace.entries.iter().filter(is_told).count() * (size_of::<Moment>() + 2 * MAX_QUOTED)
}

/// A sentence about the program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remark {
    /// What it says.
    pub text: String,
    /// The source line that it is about.
    pub line: Option<u32>,
    /// The law behind it.
    #[serde(serialize_with = "law_id", skip_deserializing)]
    pub law: Option<Law>,
}

impl Remark {
    pub(super) fn new(
        text: String,
        line: impl Into<Option<u32>>,
        law: impl Into<Option<Law>>,
    ) -> Remark {
        Remark { text, line: line.into(), law: law.into() }
    }
}

fn law_id<S: Serializer>(law: &Option<Law>, serializer: S) -> Result<S::Ok, S::Error> {
    law.map(Law::id).serialize(serializer)
}

/// A job of the run.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct NamedJob {
    /// What the story calls it.
    pub name: String,
    /// Where it was made, unless the library did that.
    pub line: Option<u32>,
    /// The index of the job that it was attached to.
    pub parent: Option<usize>,
}

/// A link in the chain of who waits for whom.
#[derive(Debug, Serialize)]
pub struct Link {
    /// How many links lead here from main.
    pub depth: usize,
    /// Who waits, and for what.
    #[serde(flatten)]
    pub remark: Remark,
}

/// The explanation of one schedule.
#[derive(Debug, Serialize)]
pub struct Story {
    /// The steps of the model that it takes.
    pub(crate) steps: usize,
    /// The jobs, in the order of their making.
    pub(crate) jobs: Vec<NamedJob>,
    /// The steps that a user can see.
    pub schedule: Vec<Moment>,
    /// Where each failure and timeout went.
    pub(crate) exceptions: Vec<Route>,
    /// Who cancelled each job that was cancelled.
    pub(crate) cancellations: Vec<Remark>,
    /// Why the program never finishes, if it does not.
    pub waits: Vec<Link>,
    /// What the author probably did not mean.
    pub warnings: Vec<Warning>,
}

impl Story {
    /// Runs a schedule that `explorer` has found, and tells it unless it is too long.
    ///
    /// # Errors
    /// If a limit of time or memory stops the run.
    pub fn tell(
        explorer: &mut Explorer,
        source: &Source,
        schedule: &Schedule,
    ) -> Result<(Outcome, Option<Story>), Limit> {
        let steps = schedule.0.len();
        let trace = explorer.trace(schedule, steps <= MAX_STEPS)?;
        let has_room = explorer.model().program().reserve(size_of_story(&trace)).is_ok();
        let story = (steps <= MAX_STEPS && has_room)
            .then(|| Story::of(explorer.model(), source, &trace, steps));
        Ok((trace.outcome, story))
    }

    fn of(model: &Model, source: &Source, trace: &Trace, steps: usize) -> Story {
        let run = Run::new(model, source, trace);
        let exceptions = exceptions::routes(&run);
        let hangs = trace.outcome.exit == NEVER_FINISHES;
        Story {
            steps,
            jobs: run.named_jobs(),
            schedule: timeline::moments(&run),
            cancellations: timeline::cancellations(&run),
            waits: if hangs { waits(&run) } else { Vec::new() },
            warnings: warnings::find(&run, &exceptions),
            exceptions,
        }
    }
}

fn waits(run: &Run) -> Vec<Link> {
    let hang = run.model.hang(run.world, run.jobs().map(|job| (job, run.job(job).to_owned())));
    if hang.root.is_none() {
        let text = "main, or a coroutine that it lets run on, loops for ever".to_owned();
        return vec![Link { depth: 0, remark: Remark::new(text, None, None) }];
    }
    hang::links(&hang, run.source).map(|link| Link::from(&link)).collect()
}
