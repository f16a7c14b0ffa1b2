import java.time.DayOfWeek
import java.time.LocalDate

class WorkingDays(private val from: LocalDate, private val to: LocalDate) : Iterable<LocalDate> {
    override fun iterator(): Iterator<LocalDate> = iterator {
        var day = from
        while (day <= to) {
            if (day.dayOfWeek < DayOfWeek.SATURDAY) yield(day)
            day = day.plusDays(1)
        }
    }
}

fun main() {
    for (day in WorkingDays(LocalDate.of(2024, 2, 27), LocalDate.of(2024, 3, 5))) {
        println("$day ${day.dayOfWeek}")
    }
}
