// Exceptions in the protocol's terms.
package adapter

import java.io.IOException
import kotlinx.coroutines.CancellationException
import kotlinx.coroutines.TimeoutCancellationException
import kotlinx.coroutines.channels.ClosedSendChannelException

fun describe(exception: Throwable, withSuppressed: Boolean = true, above: List<Throwable> = listOf()): Map<String, Any?> {
    val kind = kindOf(exception)
    val message = when (kind) { // These hold identity hashes.
        "completion_handler_failed", "fatal" -> null
        "not_started" -> exception.message?.substringBefore('@')
        else -> exception.message
    }
    val own = mapOf("kind" to kind, "message" to message)
    if (above.any { it === exception }) return own
    fun inner(other: Throwable) = describe(other, withSuppressed, above + exception)
    val suppressed = if (withSuppressed) exception.suppressed.filterNot(::isNoteOfLastResort) else listOf()
    return own + mapOf("cause" to exception.cause?.let(::inner), "suppressed" to suppressed.map(::inner))
}

private fun isNoteOfLastResort(exception: Throwable) = exception.javaClass.name.endsWith(".DiagnosticCoroutineContextException")

private fun kindOf(exception: Throwable): String = when {
    exception is TimeoutCancellationException -> "timeout"
    exception is CancellationException -> "cancellation"
    exception is IOException -> "failure"
    exception.javaClass.name.endsWith(".CompletionHandlerException") -> "completion_handler_failed"
    exception.javaClass.name.endsWith(".CoroutinesInternalError") -> "fatal"
    exception.javaClass.name.endsWith(".UndeliveredElementException") -> "hook_failed"
    exception is ClosedSendChannelException -> "closed"
    exception.message == "Exception while trying to handle coroutine exception" -> "exception_handler_failed"
    exception.message.orEmpty().startsWith("Job is still new or active") -> "not_started"
    else -> "other"
}
