enum class Owner { First, Second }

// Prints the event of a call on a lock or a channel, which may be that the library turned it down.
inline fun report(id: Int, call: () -> String) {
    val event = try {
        call()
    } catch (e: ClosedSendChannelException) {
        "status closed"
    } catch (e: ClosedReceiveChannelException) {
        "status closed"
    } catch (e: IllegalStateException) {
        if (e is CancellationException) throw e
        "status refused"
    }
    println("$id $event")
}

fun <T> eventOf(result: ChannelResult<T>): String =
    if (result.isClosed) "status closed"
    else if (result.isFailure) "status failed"
    else if (result.getOrNull() is Int) "received ${result.getOrNull()}"
    else "status done"
