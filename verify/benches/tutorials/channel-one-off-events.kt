import kotlinx.coroutines.*
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.flow.*

class Navigator {
    private val _routes = Channel<String>(Channel.BUFFERED)
    val routes = _routes.receiveAsFlow()
    suspend fun go(route: String) = _routes.send(route)
}

fun main() = runBlocking {
    val nav = Navigator()
    var screen = launch { nav.routes.collect { println("Portrait opens $it") } }
    nav.go("/home")
    delay(50)
    screen.cancelAndJoin()
    nav.go("/settings") // sent while the screen rotates
    screen = launch { nav.routes.collect { println("Landscape opens $it") } }
    delay(50)
    screen.cancel()
}
