import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*
import java.math.BigDecimal

class Cart(scope: CoroutineScope) {
    val prices = MutableStateFlow(listOf<BigDecimal>())
    val voucher = MutableStateFlow(BigDecimal.ZERO)
    val total = combine(prices, voucher) { p, v -> p.sumOf { it } - v }
        .stateIn(scope, SharingStarted.Eagerly, BigDecimal.ZERO)
}

fun main() = runBlocking {
    val cart = Cart(this)
    launch { cart.total.collect { println("Total: $it") } }
    delay(20)
    cart.prices.update { it + BigDecimal("12.50") }
    delay(20)
    cart.prices.update { it + BigDecimal("4.99") }
    delay(20)
    cart.voucher.value = BigDecimal("5.00")
    delay(20)
    coroutineContext.cancelChildren()
}
