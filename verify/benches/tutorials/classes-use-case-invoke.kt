import kotlinx.coroutines.*

@JvmInline
value class MemberId(val raw: Int)

data class Profile(val name: String, val badges: List<String>)

class MemberService {
    suspend fun name(id: MemberId): String { delay(200); return "Member ${id.raw}" }
    suspend fun badges(id: MemberId): List<String> { delay(300); return listOf("helper", "early bird") }
}

class GetProfile(
    private val service: MemberService,
    private val dispatcher: CoroutineDispatcher = Dispatchers.IO,
) {
    suspend operator fun invoke(id: MemberId) = withContext(dispatcher) {
        val name = async { service.name(id) }
        val badges = async { service.badges(id) }
        Profile(name.await(), badges.await())
    }
}

fun main() = runBlocking {
    val getProfile = GetProfile(MemberService())
    println(getProfile(MemberId(7)))
}
