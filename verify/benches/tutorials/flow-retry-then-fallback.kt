import kotlinx.coroutines.flow.*

sealed interface Resource<out T> {
    data object Loading : Resource<Nothing>
    data class Success<T>(val data: T) : Resource<T>
    data class Failure(val reason: String?) : Resource<Nothing>
}

fun headlines(): Flow<Resource<List<String>>> =
    flow<Resource<List<String>>> {
        println("Calling the news service")
        error("service unavailable")
    }
        .retry(2)
        .onStart { emit(Resource.Loading) }
        .catch { emit(Resource.Failure(it.message)) }

suspend fun main() {
    headlines().collect {
        when (it) {
            Resource.Loading -> println("Spinner")
            is Resource.Success -> println(it.data.joinToString())
            is Resource.Failure -> println("Sorry: ${it.reason}")
        }
    }
}
