import kotlinx.coroutines.delay
import kotlinx.coroutines.test.runTest
import org.junit.Test

class SoldOutException(show: String) : RuntimeException("$show is sold out")

suspend fun reserve(show: String) {
    delay(300)
    throw SoldOutException(show)
}

class BoxOfficeTest {
    @Test(expected = SoldOutException::class)
    fun reservingFails() = runTest {
        reserve("Matinee")
    }
}
