import kotlinx.coroutines.*
import kotlin.coroutines.resume
import kotlin.coroutines.resumeWithException

interface PaymentCallback {
    fun onApproved(code: String)
    fun onDeclined(error: Exception)
}

class Terminal {
    fun charge(cents: Int, callback: PaymentCallback) {
        Thread {
            Thread.sleep(150)
            if (cents <= 5000) callback.onApproved("OK-$cents")
            else callback.onDeclined(Exception("limit exceeded"))
        }.start()
    }
}

suspend fun Terminal.charge(cents: Int): String = suspendCancellableCoroutine { cont ->
    charge(cents, object : PaymentCallback {
        override fun onApproved(code: String) = cont.resume(code)
        override fun onDeclined(error: Exception) = cont.resumeWithException(error)
    })
}

fun main() = runBlocking {
    for (amount in listOf(1200, 9900)) {
        println(runCatching { Terminal().charge(amount) }.getOrElse { "Declined: ${it.message}" })
    }
}
