import kotlinx.coroutines.async
import kotlinx.coroutines.delay
import kotlinx.coroutines.runBlocking

suspend fun flightPrice(): Double {
    delay(800)
    return 219.99
}

suspend fun hotelPrice(nights: Int): Double {
    delay(600)
    return nights * 74.5
}

fun main() = runBlocking {
    val flight = async { flightPrice() }
    val hotel = async { hotelPrice(3) }
    val total = flight.await() + hotel.await()
    println("Your trip costs %.2f EUR".format(total))
}
