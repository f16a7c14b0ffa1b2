import kotlinx.coroutines.*
import kotlinx.coroutines.channels.actor

sealed interface Command
class Deposit(val amount: Int) : Command
class Balance(val reply: CompletableDeferred<Int>) : Command

@OptIn(ObsoleteCoroutinesApi::class)
fun CoroutineScope.account() = actor<Command> {
    var balance = 0
    for (command in channel) when (command) {
        is Deposit -> balance += command.amount
        is Balance -> command.reply.complete(balance)
    }
}

fun main() = runBlocking<Unit> {
    val account = account()
    withContext(Dispatchers.Default) {
        repeat(100) { launch { account.send(Deposit(5)) } }
    }
    val reply = CompletableDeferred<Int>()
    account.send(Balance(reply))
    println("Balance: ${reply.await()}")
    account.close()
}
