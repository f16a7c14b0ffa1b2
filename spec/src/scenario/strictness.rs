//! How much of a scenario's behaviour a runtime must match, and the Kotlin functions that print just that.

/// How much of Kotlin's behaviour a run of a scenario must match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    /// All that a Kotlin program shows.
    Exact,
    /// The same, without the messages of the exceptions that the library makes.
    WithoutMessages,
    /// The portable parts of the laws alone. The search must then let tasks run in any order.
    Portable,
}

const SHARED: &str = "val shared = IOException(\"shared\")\n\n";

const SERIAL: &str = "val serial = Dispatchers.Default.limitedParallelism(1)\n\n";

/// Lists a context's elements by kind. Kotlin adds private elements too, which are left out.
const KEYS: &str = r#"fun keys(context: CoroutineContext): List<String> = context.fold(listOf<String>()) { keys, it ->
    if (it[Job] != null) keys + "job"
    else if (it[CoroutineName] != null) keys + "name"
    else if (it[CoroutineExceptionHandler] != null) keys + "handler"
    else if (it[ContinuationInterceptor] != null) keys + "dispatcher"
    else keys
}

"#;

/// Describes an exception. It leaves out what varies between runs on the JVM: a wrapper's message,
/// which holds an identity hash, and the note with no message that the last-resort handler suppresses.
const SHOW: &str = r#"fun name(e: Throwable?): String =
    if (e == null) "none"
    else if (e is TimeoutCancellationException) "timeout(${e.message})"
    else if (e is CancellationException) "cancellation(${e.message})"
    else if (e is IOException) "failure(${e.message})"
    else if (e is IllegalStateException) "not_started"
    else "wrapper"

fun show(e: Throwable?): String =
    if (e == null) "none"
    else "${name(e)} cause ${name(e.cause)} suppressed ${e.suppressed.filter { it.message != null }.map { name(it) }}"

"#;

/// Keeps a message only if the scenario wrote it. Those are single words, and the library's are sentences.
const OWN: &str = r#"fun own(message: String?): String? = if (message != null && message.contains(" ")) null else message

"#;

const QUEUE_IMPORTS: &str = "import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*
import kotlinx.coroutines.sync.*

";

/// Only a scenario with a channel needs this case of `name`.
const CLOSED: &str = "    else if (e is ClosedSendChannelException) \"closed\"\n";

impl Strictness {
    /// The declarations that the text of `main` uses.
    pub(super) fn declarations(self, main: &str) -> String {
        let mut show = match self {
            Strictness::Exact => SHOW.to_owned(),
            Strictness::WithoutMessages => {
                OWN.to_owned() + &SHOW.replace("(${e.message})", "(${own(e.message)})")
            }
            Strictness::Portable => String::new(),
        };
        if let Some(place) = show.find("    else if (e is IllegalStateException)")
            && main.contains("Channel<")
        {
            show.insert_str(place, CLOSED);
        }
        let signs = ["report(", "Channel<", "Semaphore(", "Mutex("];
        let imports = if signs.iter().any(|it| main.contains(it)) { QUEUE_IMPORTS } else { "" };
        let all = [
            ("waitLoosely", "import java.util.concurrent.atomic.AtomicReference\n"),
            ("", imports),
            ("keys(", "import kotlin.coroutines.*\n\n"),
            ("shared", SHARED),
            ("serial", SERIAL),
            ("keys(", KEYS),
            ("show(", &show),
            ("report(", concat!(include_str!("queues.kt"), "\n")),
            ("waitLoosely", concat!(include_str!("portable_queues.kt"), "\n")),
            ("portably", concat!(include_str!("portable.kt"), "\n")),
        ];
        all.into_iter().filter(|(sign, _)| main.contains(sign)).map(|(_, text)| text).collect()
    }
}
