import kotlinx.coroutines.*

sealed class UiState<out T> {
    data object Loading : UiState<Nothing>()
    data class Content<T>(val value: T) : UiState<T>()
    data class Failed(val reason: String) : UiState<Nothing>()
}

fun render(state: UiState<List<String>>) = when (state) {
    UiState.Loading -> println("Please wait")
    is UiState.Content -> println("Recipes: ${state.value.joinToString()}")
    is UiState.Failed -> println("Oops: ${state.reason}")
}

suspend fun search(term: String): UiState<List<String>> {
    delay(300)
    return if (term.isBlank()) UiState.Failed("type something") else UiState.Content(listOf("$term soup", "$term pie"))
}

fun main() = runBlocking {
    for (term in listOf("leek", " ")) {
        render(UiState.Loading)
        render(search(term))
    }
}
