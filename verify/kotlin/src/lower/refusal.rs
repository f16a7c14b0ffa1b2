//! Says why a name cannot be used, by the construct that it belongs to where we know it.

use jobtree_eval::{Fault, Position};

use super::call::{Call, Given};
use super::hierarchy::Hierarchy;
use super::resolve::Candidates;
use crate::unsupported;

/// What the subset leaves out on purpose, with the names that lead into each.
const LEFT_OUT: &[(&str, &str)] = &[
    (
        "Flow",
        "Flow flow flowOf asFlow emptyFlow channelFlow callbackFlow StateFlow MutableStateFlow SharedFlow MutableSharedFlow",
    ),
    ("a channel", "Channel SendChannel ReceiveChannel BroadcastChannel produce actor ticker"),
    ("`select`", "select selectUnbiased whileSelect onAwait onJoin"),
    (
        "a lock",
        "Mutex withLock Semaphore withPermit synchronized ReentrantLock CountDownLatch CyclicBarrier",
    ),
    (
        "a thread, or its name",
        "Thread thread currentThread ThreadLocal asContextElement runInterruptible",
    ),
    (
        "an executor",
        "Executor Executors ExecutorService asCoroutineDispatcher newSingleThreadContext newFixedThreadPoolContext",
    ),
    (
        "a continuation",
        "Continuation CancellableContinuation suspendCoroutine suspendCancellableCoroutine",
    ),
    (
        "control of the test scheduler",
        "advanceTimeBy advanceUntilIdle runCurrent testScheduler backgroundScope StandardTestDispatcher UnconfinedTestDispatcher",
    ),
    ("a floating-point number", "Double Float toDouble toFloat"),
    (
        "a map or set",
        "Map MutableMap mapOf mutableMapOf HashMap ConcurrentHashMap Set MutableSet setOf mutableSetOf toSet",
    ),
    ("a random number", "Random random shuffled"),
    ("a stack trace", "stackTrace stackTraceToString"),
];

fn left_out(at: Position, name: &str) -> Option<Fault> {
    let (construct, _) =
        LEFT_OUT.iter().find(|(_, names)| names.split(' ').any(|it| it == name))?;
    let named = construct.contains(name) && name != "thread";
    Some(unsupported(
        at,
        &if named { (*construct).to_owned() } else { format!("{construct} (`{name}`)") },
    ))
}

pub fn unknown(at: Position, sort: &str, name: &str) -> Fault {
    if ["viewModelScope", "lifecycleScope"].contains(&name) {
        let stand_in = format!("val {name} = CoroutineScope(SupervisorJob() + Dispatchers.Main)");
        return Fault::refused(at, format!("`{name}` is Android's. The nearest is `{stand_in}`"));
    }
    let message = format!(
        "unknown {sort} `{name}`: it is neither declared nor part of the supported library"
    );
    left_out(at, name).unwrap_or(Fault::refused(at, message))
}

/// No candidate suits the call.
pub fn mismatch<'a>(
    hierarchy: &Hierarchy<'a>,
    candidates: &Candidates<'a>,
    call: &Call<'a>,
) -> Fault {
    let (at, name) = (call.at, call.name);
    let receiver = call.receiver.as_ref().map(|it| hierarchy.describe(&it.ty));
    let alike: Vec<_> =
        candidates.iter().filter(|it| it.is_property == call.operands.is_none()).collect();
    let owner = alike.iter().map(|it| it.receiver.as_ref()).collect::<Option<Vec<_>>>();
    let operands = call.operands.as_ref().map_or(String::new(), |operands| {
        let described = operands.iter().map(|operand| match &operand.given {
            Given::Value(value, _) => hierarchy.describe(&value.ty),
            Given::Lambda(_) => "lambda".to_owned(),
        });
        format!("({})", described.collect::<Vec<_>>().join(", "))
    });
    left_out(at, name).unwrap_or_else(|| match (receiver, owner.as_deref()) {
        (Some(receiver), _) => unsupported(at, &format!("`{receiver}.{name}{operands}`")),
        (None, _) if candidates.is_empty() => unknown(at, "name", name),
        (None, Some([owner, ..])) => {
            let owner = hierarchy.describe(owner);
            Fault::refused(at, format!("no `{name}{operands}` applies here: it needs a `{owner}` as its receiver, and fitting arguments"))
        }
        (None, _) => unsupported(at, &format!("`{name}{operands}`")),
    })
}
