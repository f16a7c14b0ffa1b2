import kotlinx.coroutines.*

var balance = 100

suspend fun withdraw(who: String, amount: Int) {
    if (balance >= amount) {
        delay(10) // fraud check
        balance -= amount
        println("$who took $amount")
    } else {
        println("$who was declined")
    }
}

fun main() = runBlocking {
    joinAll(launch { withdraw("Mina", 80) }, launch { withdraw("Leo", 70) })
    println("Balance: $balance (and only one thread was involved)")
}
