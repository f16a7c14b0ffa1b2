import kotlinx.coroutines.*
import kotlin.coroutines.AbstractCoroutineContextElement
import kotlin.coroutines.CoroutineContext

class TraceId(val value: String) : AbstractCoroutineContextElement(TraceId) {
    companion object Key : CoroutineContext.Key<TraceId>
}

suspend fun chargeCard() = withContext(Dispatchers.IO) {
    println("Charging card, trace=${coroutineContext[TraceId]?.value}")
}

fun main() = runBlocking {
    withContext(TraceId("t-9041")) { chargeCard() }
    chargeCard()
}
