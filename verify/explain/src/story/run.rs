//! What a story calls its jobs and exceptions.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use jobtree_eval::{self as eval, NewJob};
use jobtree_spec::coroutine::{Awaited, CodeId, Entry, Event, Form, Model, ScopeForm, World};
use jobtree_spec::explore::Trace;
use jobtree_spec::job::{Effect, Exception, JobId};

use super::{NamedJob, quoted};
use crate::variable::{split_at, variable};
use jobtree_kotlin::Source;

/// A trace of the spec, with a name for each job and exception in it.
pub(super) struct Run<'a> {
    pub model: &'a Model<'a>,
    pub world: &'a World,
    pub source: &'a Source,
    pub entries: &'a [Entry],
    /// The name of each job, in the order of their making.
    names: IndexMap<JobId, String>,
    /// The jobs that their would-be parents refused (`JOB-4`).
    refused: HashSet<JobId>,
    /// Each scope whose time ran out, with the timeout that its timer made.
    pub timeouts: HashSet<(JobId, Exception)>,
    /// For each entry that ends a suspending call, what the call had waited for.
    waited: HashMap<usize, &'a [Awaited]>,
}

impl<'a> Run<'a> {
    pub fn new(model: &'a Model<'a>, source: &'a Source, trace: &'a Trace) -> Self {
        let lines: Vec<_> = source.text.split('\n').collect();
        let (mut titles, mut refused, mut timeouts) = (Vec::new(), HashSet::new(), HashSet::new());
        let (mut waited, mut waiting) = (HashMap::new(), HashMap::new());
        for (index, entry) in trace.entries.iter().enumerate() {
            match entry.event {
                Event::Made { job, .. } => {
                    titles.push((job, (title(model, &lines, job), model.origin(job).at.line)));
                }
                Event::Tree(job, Effect::Refused(_)) => drop(refused.insert(job)),
                Event::TimedOut(job, timeout) => drop(timeouts.insert((job, timeout))),
                Event::Waits(job, ref on) => drop(waiting.insert(job, &on[..])),
                Event::Continues(job, _) => {
                    waited.extend(waiting.remove(&job).map(|on| (index, on)))
                }
                _ => {}
            }
        }
        let (mut totals, mut uses, mut counts) = (HashMap::new(), HashMap::new(), HashMap::new());
        for (_, title) in &titles {
            *totals.entry(title).or_insert(0) += 1;
            *uses.entry(&title.0).or_insert(0) += 1;
        }
        let names = titles.iter().map(|(job, title @ (words, line))| {
            let count = counts.entry(title).and_modify(|count| *count += 1).or_insert(1);
            let number = if totals[title] > 1 { format!(" #{count}") } else { String::new() };
            // A name that the program gave needs no line, unless a job on another line has the same name.
            let is_named = words.contains(' ') || matches!(model.origin(*job).form, Form::Root(_));
            let is_alone = uses[words] == totals[title];
            let place =
                if is_named && is_alone { String::new() } else { format!(" (line {line})") };
            (*job, format!("{words}{number}{place}"))
        });
        let (world, entries) = (&trace.world, &trace.entries[..]);
        Run { model, world, source, entries, names: names.collect(), refused, timeouts, waited }
    }

    pub fn named_jobs(&self) -> Vec<NamedJob> {
        let named_job = |(&job, name): (&JobId, &String)| NamedJob {
            name: name.clone(),
            line: Some(self.line(job)),
            parent: self.parent(job).map(|parent| self.index(parent)),
        };
        self.names.iter().map(named_job).collect()
    }

    pub fn jobs(&self) -> impl DoubleEndedIterator<Item = JobId> {
        self.names.keys().copied()
    }

    pub fn job(&self, job: JobId) -> &str {
        &self.names[&job]
    }

    pub fn index(&self, job: JobId) -> usize {
        self.names.get_index_of(&job).expect("the trace made it")
    }

    pub fn line(&self, job: JobId) -> u32 {
        self.model.origin(job).at.line
    }

    pub fn form(&self, job: JobId) -> Form {
        self.model.origin(job).form
    }

    /// The job that `job` was attached to.
    pub fn parent(&self, job: JobId) -> Option<JobId> {
        self.model.origin(job).parent().filter(|_| !self.refused.contains(&job))
    }

    /// If the entry with this index ends a suspending call, what that call had waited for.
    pub fn waited(&self, index: usize) -> Option<&'a [Awaited]> {
        self.waited.get(&index).copied()
    }

    /// The name of the code that was running.
    pub fn actor(&self, entry: &Entry) -> String {
        match entry.code.map(|(author, _)| author) {
            None | Some(CodeId::Main) => "main".to_owned(),
            Some(CodeId::Body(job)) => self.job(job).to_owned(),
            Some(CodeId::Handler(_)) => "a completion handler".to_owned(),
            Some(CodeId::ExceptionHandler(..)) => "the exception handler".to_owned(),
            Some(CodeId::Dispatch(..)) => "the program's dispatcher".to_owned(),
            Some(CodeId::Hook(..)) => "a channel's onUndeliveredElement".to_owned(),
        }
    }

    /// Such as `IOException("boom")`.
    pub fn exception(&self, exception: Exception) -> String {
        let details = self.model.details(self.world, exception);
        let class = self.model.program().classes().simple_name(details.class);
        match &details.message {
            Some(message) => format!("{class}(\"{}\")", quoted(message)),
            None => class.to_owned(),
        }
    }

    /// As [`exception`](Self::exception), but short for a plain cancellation.
    pub fn briefly(&self, exception: Exception) -> String {
        match exception {
            Exception::Failure(_) => self.exception(exception),
            Exception::Timeout(_) => "a TimeoutCancellationException".to_owned(),
            _ => "a CancellationException".to_owned(),
        }
    }

    /// The name of a call that waits for these things.
    pub fn call(&self, on: &[Awaited]) -> String {
        let name = |it: &Awaited| format!("{}{}", it.words, it.job.map_or("", |job| self.job(job)));
        on.iter().map(name).collect::<Vec<_>>().join(" or ")
    }

    /// The scope whose result a call waits for, if there is one.
    pub fn scope_in(&self, on: &[Awaited]) -> Option<JobId> {
        results(on).find(|&job| matches!(self.form(job), Form::Scope(_)))
    }
}

/// The jobs whose results a call hands to its caller.
pub(super) fn results(on: &[Awaited]) -> impl Iterator<Item = JobId> {
    on.iter().flat_map(|awaited| awaited.results.iter().copied())
}

/// The line at which the running code stood.
pub(super) fn line_of(entry: &Entry) -> Option<u32> {
    entry.code.map(|(_, at)| at.line)
}

/// The call that made a job, and its `CoroutineName` or the variable that holds it.
fn title(model: &Model, lines: &[&str], job: JobId) -> String {
    let origin = model.origin(job);
    let (before, from) = split_at(lines, origin.at);
    let call = match origin.form {
        Form::Root(eval::Entry::Blocking) => "runBlocking",
        Form::Root(eval::Entry::Test { .. }) => "runTest",
        Form::Root(_) => "main",
        Form::Builder(builder, _) => builder.name(),
        Form::Scope(ScopeForm::Coroutine) => "coroutineScope",
        Form::Scope(ScopeForm::Supervisor) => "supervisorScope",
        Form::Scope(ScopeForm::Timeout(_)) => "withTimeout",
        Form::Scope(ScopeForm::TimeoutOrNull(_)) => "withTimeoutOrNull",
        Form::Scope(_) => "withContext",
        Form::Bodiless(NewJob::Job) if from.starts_with("CoroutineScope") => "CoroutineScope",
        Form::Bodiless(NewJob::Job) => "Job",
        Form::Bodiless(NewJob::Supervisor) => "SupervisorJob",
        Form::Bodiless(NewJob::Deferred) => "CompletableDeferred",
    };
    // A scope's variable holds its result, and a name that is only inherited tells nothing apart.
    let inherited = origin.parent().and_then(|parent| model.origin(parent).name());
    let variable =
        variable(before).filter(|_| !matches!(origin.form, Form::Scope(_) | Form::Root(_)));
    match (origin.name().filter(|&name| Some(name) != inherited), variable) {
        (Some(name), _) => format!("{call} \"{}\"", quoted(name)),
        (None, Some(variable)) => format!("{call} `{}`", quoted(variable)),
        (None, None) => call.to_owned(),
    }
}
