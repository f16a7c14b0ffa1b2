import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*
import kotlinx.coroutines.sync.*
import kotlinx.coroutines.test.*
import kotlin.test.*
import kotlin.time.Duration.Companion.seconds

sealed class Event {
    data class Click(val x: Int) : Event()
    object Quit : Event()
}

class BusTest {
    private val bus = Channel<Event>(Channel.UNLIMITED)
    @AfterTest fun tearDown() { bus.close() }
    @Test fun delivers() = runTest {
        bus.send(Event.Click(3))
        bus.send(Event.Quit)
        val first = bus.receive()
        assertIs<Event.Click>(first)
        assertEquals(3, first.x)
        assertSame(Event.Quit, bus.receive())
    }
}
