import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

val email = flowOf("sam", "sam@example.org").onEach { delay(100) }
val password = flowOf("abc", "abcdefgh1").onEach { delay(130) }
val accepted = flowOf(true)

runBlocking {
    combine(email, password, accepted) { e, p, a -> '@' in e && p.length >= 8 && a }
        .distinctUntilChanged()
        .collect { println("Submit enabled: $it") }
}
