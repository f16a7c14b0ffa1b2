//! The `MEM` laws, as conditions on which events of a history happen before which.
//!
//! A call stands for all that its thread wrote before it. Only under loom can these conditions fail, as
//! under shuttle a history is ordered by real time.

use jobtree_engines::Violation;
use jobtree_spec::Law;
use jobtree_spec::job::check::{Scenario, Start};
use jobtree_spec::job::{Callback, Event, JobId, Op, Query, Reply, Semantics, Tree, Trigger};

use jobtree_harness::applied;

/// A call, and the indices of its events.
struct Span<'a> {
    thread: usize,
    op: Op,
    call: usize,
    end: usize,
    reply: &'a Reply<jobtree_spec::job::Seen>,
}

/// Checks a history that the spec allows. It skips scenarios whose handlers call or throw.
pub fn check(
    scenario: &Scenario,
    events: &[(usize, Event)],
    precedes: impl Fn(usize, usize) -> bool,
    has_weak_memory: bool,
) -> Result<(), Violation> {
    if !scenario.reactions.is_empty() {
        return Ok(());
    }
    let start = Start::new(&scenario.setup).tree;
    let spans = racing_spans(events);
    let require = |law: Law, before: &Span<'_>, after: usize| {
        let (thread, event) = &events[after];
        if has_weak_memory && before.thread != *thread {
            applied(law);
        }
        if before.thread == *thread || (before.call < after && precedes(before.call, after)) {
            return Ok(());
        }
        let (op, caller) = (before.op, before.thread);
        let message = format!(
            "thread {thread} {event}, yet may not see what thread {caller} wrote before {op}"
        );
        Err(Violation::new(law.id(), message))
    };
    let require_bodies = |job: JobId, after: usize| {
        let mut ends = spans.iter().filter(|span| {
            matches!(span.op, Op::End(ended, _) if is_within(&start, ended, job))
                && *span.reply == Reply::Bool(true)
        });
        ends.try_for_each(|end| require(Law::Mem2, end, after))
    };
    // A handler that is added during the race may come too late, and then runs inside that call.
    let require_handlers = |job: JobId, after: usize| {
        let is_due = |event: &Event| match *event {
            Event::Callback(Callback::Fire(below, handler, _)) => {
                let registers = |op: &Op| matches!(*op, Op::Register(_, id, _) if id == handler);
                let was_final = flag(&start, below, Query::IsCompleted) != Some(false);
                !was_final && is_within(&start, below, job) && scenario.setup.iter().any(registers)
            }
            _ => false,
        };
        let is_unseen = |&(fired, (thread, event)): &(usize, &(usize, Event))| {
            let is_before = fired < after && (*thread == events[after].0 || precedes(fired, after));
            if is_due(event) {
                applied(Law::Rust14);
            }
            is_due(event) && !is_before
        };
        events.iter().enumerate().find(is_unseen).map_or(Ok(()), |(_, (thread, event))| {
            let message = format!("{job}'s caller may not see that thread {thread} {event}");
            Err(Violation::new(Law::Rust14.id(), message))
        })
    };
    // With one other call in the race, whatever an observer finds changed is that call's doing.
    let rival = |observer: &Span<'_>| match &spans[..] {
        [a, b] if a.thread != b.thread => Some(if a.thread == observer.thread { b } else { a }),
        _ => None,
    };

    for span in &spans {
        let (Op::Read(job, query), &Reply::Bool(answer)) = (span.op, span.reply) else { continue };
        if let Some(rival) = rival(span).filter(|_| flag(&start, job, query) == Some(!answer)) {
            require(Law::Mem1, rival, span.end)?;
        }
        if query == Query::IsCompleted && answer {
            require_bodies(job, span.end)?;
        }
    }
    for (index, (thread, event)) in events.iter().enumerate() {
        match *event {
            Event::Callback(Callback::ResumeCaller(job)) => {
                require_bodies(job, index)?;
                if scenario.semantics == Semantics::Rust {
                    require_handlers(job, index)?;
                }
            }
            Event::Callback(Callback::Fire(job, handler, _)) => {
                let registers = |op| matches!(op, Op::Register(_, id, _) if id == handler);
                let on_final = Op::Register(job, handler, Trigger::Completion);
                let waits_until_final = scenario.ops().any(|op| op == on_final);
                if let Some(registration) = spans.iter().find(|span| registers(span.op)) {
                    require(Law::Mem3, registration, index)?;
                    let moment =
                        if waits_until_final { Query::IsCompleted } else { Query::IsCancelled };
                    let was_due = [moment, Query::IsCompleted]
                        .iter()
                        .any(|&query| flag(&start, job, query) != Some(false));
                    if let Some(rival) = rival(registration).filter(|_| *thread != 0 && !was_due) {
                        require(Law::Mem3, rival, index)?;
                    }
                }
                if waits_until_final {
                    require_bodies(job, index)?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// The calls of the racing threads. None is nested, since no handler makes a call.
fn racing_spans(events: &[(usize, Event)]) -> Vec<Span<'_>> {
    let span = |(call, (thread, event)): (usize, &(usize, Event))| {
        let (1.., &Event::Call(op)) = (*thread, event) else { return None };
        events.iter().enumerate().skip(call).find_map(|(end, later)| match later {
            (same, Event::Return(reply)) if same == thread => {
                Some(Span { thread: *thread, op, call, end, reply })
            }
            _ => None,
        })
    };
    events.iter().enumerate().filter_map(span).collect()
}

fn flag(tree: &Tree, job: JobId, query: Query) -> Option<bool> {
    let phase = tree.get(job)?.phase;
    match query {
        Query::IsActive => Some(phase.is_active()),
        Query::IsCompleted => Some(phase.is_final()),
        Query::IsCancelled => Some(phase.is_cancelled()),
        Query::Exceptions | Query::Children => None,
    }
}

/// Whether `job` is `top`, or attached beneath it.
fn is_within(tree: &Tree, job: JobId, top: JobId) -> bool {
    std::iter::successors(Some(job), |&below| tree.get(below)?.parent).any(|above| above == top)
}
