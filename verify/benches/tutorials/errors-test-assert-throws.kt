import kotlinx.coroutines.*
import org.junit.jupiter.api.Assertions.assertEquals
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows

class RegistrationTest {
    private suspend fun register(email: String) {
        delay(20)
        require("@" in email) { "Not an email address" }
    }

    @Test
    fun `rejects an invalid address`() {
        val e = assertThrows<IllegalArgumentException> {
            runBlocking { register("nobody") }
        }
        assertEquals("Not an email address", e.message)
    }
}
