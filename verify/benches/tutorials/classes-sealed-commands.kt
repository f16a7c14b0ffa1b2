import kotlinx.coroutines.*

sealed interface Command
data class Move(val dx: Int, val dy: Int) : Command
data class Pause(val millis: Long) : Command
data object Home : Command

data class Position(val x: Int = 0, val y: Int = 0)

class Robot {
    var position = Position()

    suspend fun execute(command: Command) {
        when (command) {
            is Move -> position = position.copy(x = position.x + command.dx, y = position.y + command.dy)
            is Pause -> delay(command.millis)
            Home -> position = Position()
        }
        println("$command -> $position")
    }
}

fun main() = runBlocking {
    val robot = Robot()
    listOf(Move(2, 1), Pause(300), Move(-1, 4), Home).forEach { robot.execute(it) }
}
