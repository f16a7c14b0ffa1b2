// Questions about the text of a job, or of a failed handler, whose answers depend on no address.
import kotlinx.coroutines.*

fun main() {
    val job = "[${Job()}]"
    println(listOf(job.contains("Active"), job.contains("Cancelled"), job.contains("active"), job.isEmpty()))
    println(listOf(job.startsWith("[JobImpl{Active}"), job.startsWith("[Deferred"), job.endsWith("]"), job.endsWith(")")))
    println(listOf(job == "[JobImpl{Active}", job == "[${SupervisorJob()}]"))
    val failure = runCatching { Job().apply { invokeOnCompletion { error("boom") } }.cancel() }.exceptionOrNull()!!
    val message = failure.message!!
    println(listOf(message.startsWith("Exception in completion handler"), message == "Exception in completion handler", message == "boom"))
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "[true, false, false, false]"
// stdout: "[true, false, true, false]"
// stdout: "[false, false]"
// stdout: "[true, false, false]"
// exit: 0
