//! How much of a scenario's behaviour counts, and the Kotlin declarations that say so.

/// Which of the laws' parts a scenario is read by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// All that a Kotlin program shows.
    Exact,
    /// The same, without the messages of the exceptions that the library makes.
    WithoutMessages,
    /// The portable parts alone. Explore it with any order of tasks.
    Portable,
}

const SHARED: &str = "val shared = IOException(\"shared\")\n\n";

const SERIAL: &str = "val serial = Dispatchers.Default.limitedParallelism(1)\n\n";

/// Kotlin has private elements too, which are left out.
const KEYS: &str = r#"fun keys(context: CoroutineContext): List<String> = context.fold(listOf<String>()) { keys, it ->
    if (it[Job] != null) keys + "job"
    else if (it[CoroutineName] != null) keys + "name"
    else if (it[CoroutineExceptionHandler] != null) keys + "handler"
    else if (it[ContinuationInterceptor] != null) keys + "dispatcher"
    else keys
}

"#;

/// Wrappers' messages hold identity hashes. The JVM's last resort suppresses a note with no message.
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

/// The library's messages are sentences, and the scenario's are single words.
const OWN: &str = r#"fun own(message: String?): String? = if (message != null && message.contains(" ")) null else message

"#;

impl Reading {
    /// What must precede `main`.
    pub(super) fn declarations(self, main: &str) -> String {
        let show = match self {
            Reading::Exact => SHOW.to_owned(),
            Reading::WithoutMessages => {
                OWN.to_owned() + &SHOW.replace("(${e.message})", "(${own(e.message)})")
            }
            Reading::Portable => String::new(),
        };
        let all = [
            ("keys(", "import kotlin.coroutines.*\n\n"),
            ("shared", SHARED),
            ("serial", SERIAL),
            ("keys(", KEYS),
            ("show(", &show),
            ("portably", concat!(include_str!("portable.kt"), "\n")),
        ];
        all.into_iter().filter(|(sign, _)| main.contains(sign)).map(|(_, text)| text).collect()
    }
}
