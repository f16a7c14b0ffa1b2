//! Says why a name cannot be used, by the construct that it belongs to where we know it.

use jobtree_eval::{Fault, Position};

use super::Lowerer;
use super::call::{Call, Given};
use super::catalogue::Candidates;
use super::types::Type;
use crate::unsupported;

/// What the subset leaves out on purpose, with the names that lead into each.
const LEFT_OUT: &[(&str, &str)] = &[
    (
        "Flow",
        "Flow flow flowOf asFlow emptyFlow channelFlow callbackFlow receiveAsFlow consumeAsFlow StateFlow MutableStateFlow SharedFlow MutableSharedFlow",
    ),
    ("a thread's lock", "synchronized ReentrantLock CountDownLatch CyclicBarrier"),
    (
        "a thread, or its name",
        "Thread thread currentThread ThreadLocal asContextElement runInterruptible",
    ),
    (
        "an executor",
        "Executor Executors ExecutorService asCoroutineDispatcher newSingleThreadContext newFixedThreadPoolContext",
    ),
    (
        "an intrinsic of continuations",
        "suspendCoroutineUninterceptedOrReturn COROUTINE_SUSPENDED createCoroutineUnintercepted startCoroutineUninterceptedOrReturn",
    ),
    (
        "control of the test scheduler",
        "advanceTimeBy advanceUntilIdle runCurrent testScheduler backgroundScope StandardTestDispatcher UnconfinedTestDispatcher",
    ),
    ("a `Float`, `Byte` or `Short`", "Float Byte Short toFloat toByte toShort"),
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

impl<'a> Lowerer<'a> {
    /// No candidate suits the call.
    pub(super) fn mismatch(&mut self, candidates: &Candidates<'a>, call: &Call<'a>) -> Fault {
        let (at, name) = (call.at, call.label);
        let alike = candidates.iter().filter(|it| it.is_property == call.operands.is_none());
        let owners = alike.map(|it| it.receiver.as_ref()).collect::<Option<Vec<_>>>();
        let types =
            Vec::from_iter(call.operands.iter().flatten().map(|operand| match &operand.given {
                Given::Value(value, _) => value.ty.describe(),
                Given::Lambda(_) | Given::Reference(_) => "lambda",
            }));
        let operands =
            if call.operands.is_some() { format!("({})", types.join(", ")) } else { String::new() };
        let receiver = call.receiver.as_ref().map(|it| it.ty.describe());
        let fault = left_out(at, name).unwrap_or_else(|| match (receiver, owners.as_deref()) {
            (Some(receiver), _) => unsupported(at, &format!("`{receiver}.{}{operands}`", call.name)),
            (None, _) if candidates.is_empty() => unknown(at, "name", name),
            (None, Some([owner, ..])) => {
                let owner = owner.describe();
                Fault::refused(at, format!("no `{name}{operands}` applies here: it needs a `{owner}` as its receiver, and fitting arguments"))
            }
            (None, _) => unsupported(at, &format!("`{name}{operands}`")),
        });
        // An unknown type or a missing receiver may only follow from an earlier refusal.
        let unknown = Type::Unknown.describe();
        if receiver.is_some_and(|it| it != unknown) && !types.contains(&unknown) {
            self.failures.missing.push(fault.clone());
        }
        fault
    }
}
