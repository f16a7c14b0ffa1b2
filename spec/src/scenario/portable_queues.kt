// LOCK-2, CHAN-5: a waiter that is cancelled after it was served may return, or else `undo` and throw.
// An Unconfined child makes the call, since that takes its result in the instant that it is served.
suspend fun CoroutineScope.waitLoosely(undo: () -> Unit, call: suspend () -> String): String {
    mayCheck()
    val event = AtomicReference<String?>(null)
    val child = async(Dispatchers.Unconfined, CoroutineStart.UNDISPATCHED) {
        try {
            event.set(call())
        } catch (e: ClosedSendChannelException) {
            event.set("status closed")
        } catch (e: ClosedReceiveChannelException) {
            event.set("status closed")
        }
    }
    shielded { child.join() }
    pause()
    if (event.get() == null) child.await()
    try {
        mayCheck()
    } catch (e: CancellationException) {
        undo()
        throw e
    }
    return "${event.get()}"
}
