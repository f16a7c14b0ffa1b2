import kotlinx.coroutines.flow.*

val seats = MutableStateFlow(10)
val before = seats.getAndUpdate { it - 2 }
val after = seats.updateAndGet { it - 3 }
println("before=$before after=$after")
println(seats.compareAndSet(10, 0))
println(seats.value)
