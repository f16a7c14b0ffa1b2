import kotlinx.coroutines.*

abstract class ViewModel {
    protected val viewModelScope = CoroutineScope(SupervisorJob() + Dispatchers.Default)
    open fun onCleared() = viewModelScope.cancel()
}

class StepsViewModel : ViewModel() {
    var steps = 0
        private set

    fun startTracking() {
        viewModelScope.launch {
            while (isActive) {
                delay(250)
                steps += 12
                println("Steps: $steps")
            }
        }
    }
}

fun main() {
    val viewModel = StepsViewModel()
    viewModel.startTracking()
    Thread.sleep(900)
    viewModel.onCleared()
    println("Cleared at ${viewModel.steps} steps")
}
