import kotlinx.coroutines.*

class AppDatabase private constructor() {
    init { println("Opening the database") }

    companion object {
        @Volatile
        private var instance: AppDatabase? = null

        fun getInstance(): AppDatabase = instance ?: synchronized(this) {
            instance ?: AppDatabase().also { instance = it }
        }
    }
}

fun main() = runBlocking {
    val all = List(20) { async(Dispatchers.IO) { AppDatabase.getInstance() } }.awaitAll()
    println("Same instance everywhere: ${all.all { it === all.first() }}")
}
