import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

data class RecipesState(val loading: Boolean = false, val recipes: List<String> = emptyList())

class RecipesViewModel {
    private val scope = CoroutineScope(SupervisorJob() + Dispatchers.Default)
    private val _state = MutableStateFlow(RecipesState())
    val state = _state.asStateFlow()

    fun refresh() {
        scope.launch {
            _state.update { it.copy(loading = true) }
            delay(400)
            _state.update { it.copy(loading = false, recipes = listOf("Dal", "Ramen")) }
        }
    }

    fun onCleared() = scope.cancel()
}

fun main() = runBlocking {
    val vm = RecipesViewModel()
    val screen = launch { vm.state.collect(::println) }
    delay(50)
    vm.refresh()
    delay(800)
    screen.cancel()
    vm.onCleared()
}
