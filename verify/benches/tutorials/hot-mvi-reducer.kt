import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

enum class Action { UP, DOWN, MUTE }
data class Speaker(val volume: Int = 5, val muted: Boolean = false)

fun reduce(state: Speaker, action: Action) = when (action) {
    Action.UP -> state.copy(volume = state.volume + 1, muted = false)
    Action.DOWN -> state.copy(volume = (state.volume - 1).coerceAtLeast(0))
    Action.MUTE -> state.copy(muted = true)
}

fun main() = runBlocking {
    val actions = MutableSharedFlow<Action>()
    val state = actions.runningFold(Speaker()) { s, a -> reduce(s, a) }
        .stateIn(this, SharingStarted.Eagerly, Speaker())
    state.onEach { println(it) }.launchIn(this)
    for (action in Action.entries) {
        delay(30)
        actions.emit(action)
    }
    delay(30)
    coroutineContext.cancelChildren()
}
