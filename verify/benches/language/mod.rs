//! Seeded Kotlin programs that use classes, delegation and the library, and print all that they do.
//!
//! A case is filled in from templates. In one, `§` is the case's number, `«a¦b»` is a choice, and `‹name›` is
//! one of the rules of [`GRAMMAR`]. Every expansion compiles, ends, and is within what the reader supports.

/// The first alternative of each rule expands to no further rule of its own name, so that depth is bounded.
const GRAMMAR: &[(&str, &[&str])] = &[
    ("n", &["«0¦1¦2¦3¦5¦7¦12¦100»"]),
    ("small", &["«0¦1¦2¦3»"]),
    // An Int inside a class. It may read a field before that is initialised.
    (
        "field",
        &["«a¦readV()¦readW()¦‹n›»", "(‹field› «+¦-¦*¦xor» ‹field›)", "t(\"‹word›\", ‹field›)"],
    ),
    ("member", &["‹field›", "first()", "(first() + ‹member›)", "Shared§.next()"]),
    ("word", &["«fig¦pear¦Plum¦kiwi¦a b¦x»"]),
    ("base", &["«Base§(‹n›)¦Middle§(‹n›, ‹n›)¦Middle§(\"‹word›\")¦Leaf§()¦Leaf§(c = ‹n›)»"]),
    (
        "shape",
        &[
            "‹base›",
            "Wrap§(‹shape›)",
            "object : Shape§ { override var v = ‹n›; override fun first() = ++total «¦; override fun second(by: Int) = by - v» }",
        ],
    ),
    (
        "item",
        &["«Item§.None¦Item§.One(‹n›)¦Item§.Two(Kind§.«A¦B¦C», \"‹word›\")¦Item§.Two(Kind§.A)»"],
    ),
    (
        "int",
        &[
            "«‹n›¦total¦x.v¦x.first()¦x.second()¦x.second(by = ‹n›)¦map.size¦later¦Shared§.next()¦Base§.made»",
            "(‹int› «+¦-¦*¦and¦shl» ‹int›)",
            "weigh§(‹item›)",
            "Kind§.«entries¦values()»[‹small› % 3].rank(‹int›)",
            "(map[‹item›] ?: ‹int›)",
            "‹list›.«sum()¦size¦fold(1, Int::times)¦count { it > 2 }¦indexOf(2)¦hashCode()»",
            "‹text›.«length¦hashCode()¦indexOf('i')¦compareTo(\"g\")»",
            "‹double›.toInt()",
            "find§(‹list›, ‹int›)",
            "dice.nextInt(«2¦6¦64¦1000»)",
        ],
    ),
    (
        "double",
        &["«0.5¦1.25¦-3.1¦1e9¦2.5e-4»", "(‹int› / «3.0¦8.0¦-0.7»)", "(‹double› «+¦-¦*» ‹double›)"],
    ),
    (
        "text",
        &[
            "\"‹word›\"",
            "\"${«‹item›¦‹double›¦‹list›¦map¦set»}\"",
            "‹text›.«uppercase()¦reversed()¦take(‹n›)¦padEnd(6, '.')¦substringAfter(' ')¦replace(\"i\", \"\")¦trim()»",
            "\"%«.1f¦8.3f¦,.0f¦s» %«d¦05d¦x¦-4d»\".format(‹double›, ‹int›)",
            "buildString { append(‹int›); append('a' + ‹small›) }",
        ],
    ),
    (
        "list",
        &[
            "«listOf(‹n›, ‹n›, ‹n›)¦queue.toList()¦set.toList()¦map.values.toList()¦(1..‹n›).toList()»",
            "‹list›.«sorted()¦distinct()¦reversed()¦drop(‹small›)¦takeLast(‹small›)¦sortedByDescending { it % 3 }¦map(x::second)¦filter { it % 2 == 0 }»",
            "(‹list› «+¦-» «‹list›¦‹int›»)",
            "‹list›.«chunked(2).map { it.sum() }¦groupBy { it % 3 }.keys.toList()¦zipWithNext { p, q -> q - p }»",
            "‹list›.asSequence().map { t(\"seen\", it) }.«take(2)¦filter { it > 1 }.take(1)¦drop(1)».toList()",
        ],
    ),
    (
        "step",
        &[
            "println(«‹int›¦‹text›¦‹list›¦‹double›»)",
            "x = ‹shape›",
            "«x.v¦total¦watched» «=¦+=¦*=» ‹int›",
            "println(«x.v++¦--x.v¦watched++»)",
            "map[‹item›] = ‹int›",
            "println(map.«remove(‹item›)¦getOrPut(‹item›) { ‹int› }¦merge(‹item›, ‹int›, Int::plus)¦putIfAbsent(‹item›, ‹n›)»)",
            "println(set.«add¦remove¦contains»(‹int›))",
            "queue.«addFirst(‹int›)¦addLast(‹int›)¦removeFirstOrNull()¦removeAll { it > 4 }»",
            "println(‹item› == ‹item›)",
            "x.let { println(when (it) { is Leaf§ -> it.c; is Base§ -> it.w; else -> -1 }) }",
            "println(runCatching { Shared§.use { if (‹int› % 2 == 0) throw Oops§(‹int›) } })",
            "launch { «yield()¦delay(‹n› * 10L)¦println(0)»; ‹step› }",
            "yield()",
        ],
    ),
];

const CASE: &str = r#"
interface Shape§ { var v: Int; fun first(): Int; fun second(by: Int = ‹n›): Int = first() * by }
object Shared§ : AutoCloseable {
    private var count = t("shared", ‹n›)
    fun next() = count++
    override fun close() { println("closed"); «check(count % 2 == 0)¦count++» }
}
open class Base§(val a: Int) : Shape§ {
    «¦init { println(‹member›) }»
    override var v: Int = «0¦‹field›»
        «¦set(value) { field = value % 1000 }¦get() = field + 1»
    open val w: Int «= ‹field›¦get() = a - v»
    init { made++; «v += ‹member›¦println(‹member›)» }
    fun readV(): Int = v
    fun readW(): Int = w
    override fun first(): Int = ‹field›
    companion object { var made = «0¦t("companion", ‹n›)» }
}
open class Middle§(p: Int, «val¦var» b: Int) : Base§(t("up", p + ‹n›)) {
    constructor(text: String) : this(text.length, ‹n›) { v = ‹member› }
    «¦override val w: Int = b + ‹field›¦override val w: Int get() = b»
    «¦override fun first(): Int = super.first() + b¦override fun second(by: Int): Int = super.second(by + b)»
}
class Leaf§(val c: Int = Shared§.next()) : Middle§(c, t("leaf", ‹n›)) {
    «¦override var v: Int = ‹n›¦override var v: Int get() = super.v + c; set(value) { super.v = value }»
    «¦override fun first(): Int = c - ‹field›»
    «¦companion object { init { println("leaf class") } }»
}
class Wrap§(private val inner: Shape§) : Shape§ by inner { «¦override fun first() = -inner.first()¦override var v = ‹n›» }
enum class Kind§(val by: Int) { A(t("entry", ‹n›)), B(‹n›) { override fun rank(of: Int) = of - by }, C(‹n›); open fun rank(of: Int) = of * by + ordinal }
sealed interface Item§ {
    data object None : Item§
    data class One(val n: Long) : Item§
    data class Two(val kind: Kind§, val name: String? = null) : Item§
}
«class¦data class» Oops§(val code: Int) : «Exception("oops")¦IllegalStateException()» { «¦override val message get() = "code $code"» }
fun weigh§(item: Item§) = when (item) { Item§.None -> ‹n›; is Item§.One -> item.n.toInt(); is Item§.Two -> item.copy(name = "n").kind.by }
fun find§(all: List<Int>, least: Int): Int { guarded { all.forEach { guarded { if (it >= least) return it } } }; return -1 }
suspend fun case§() = coroutineScope {
    println("case §")
    var total = ‹n›
    var x: Shape§ = ‹base›
    var watched by Delegates.observable(‹n›) { _, old, new -> println("$old to $new") }
    val later by lazy { t("lazy", total) }
    val (map, set, queue) = Triple(mutableMapOf<Item§, Int>(), mutableSetOf(‹n›, ‹n›), ArrayDeque<Int>())
    val dice = Random(§)
    ‹step›
    ‹step›
    ‹step›
    ‹step›
    ‹step›
    ‹step›
    ‹step›
    ‹step›
    ‹step›
    ‹step›
    println("$total $map $set $queue")
}
"#;

const SHARED: &str = r#"import kotlinx.coroutines.*
import kotlin.properties.Delegates
import kotlin.random.Random

fun t(what: String, value: Int): Int { println("$what $value"); return value }
inline fun guarded(block: () -> Unit) { try { block() } catch (e: Throwable) { println(e) } finally { print(".") } }
"#;

/// How deep rules nest before each takes its first alternative.
const MAX_DEPTH: usize = 4;

/// One file with a case for each of these seeds. Each case first prints its seed.
pub fn program(seeds: std::ops::Range<u64>) -> String {
    let case = |seed: u64| Expander(seed).expand(CASE, 0).replace('§', &seed.to_string());
    let calls = String::from_iter(seeds.clone().map(|seed| format!("    case{seed}()\n")));
    format!(
        "{SHARED}{}\nfun main() = runBlocking<Unit> {{\n{calls}}}\n",
        String::from_iter(seeds.map(case))
    )
}

/// The state of a linear congruential generator.
struct Expander(u64);

impl Expander {
    fn below(&mut self, bound: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    fn expand(&mut self, template: &str, depth: usize) -> String {
        let Some(start) = template.find(['«', '‹']) else { return template.to_owned() };
        let (before, rest) = template.split_at(start);
        let (filled, after) = if let Some(rest) = rest.strip_prefix('‹') {
            let (name, after) = rest.split_once('›').expect("a rule's name is closed");
            let (_, alternatives) =
                GRAMMAR.iter().find(|(own, _)| *own == name).expect("it is a rule");
            let index = if depth < MAX_DEPTH { self.below(alternatives.len()) } else { 0 };
            (self.expand(alternatives[index], depth + 1), after)
        } else {
            let (choices, after) = choices(&rest['«'.len_utf8()..]);
            let index = self.below(choices.len());
            (self.expand(choices[index], depth), after)
        };
        format!("{before}{filled}{}", self.expand(after, depth))
    }
}

/// The choices up to the `»` that closes them, and what follows it.
fn choices(text: &str) -> (Vec<&str>, &str) {
    let (mut choices, mut start, mut open) = (Vec::new(), 0, 0);
    for (index, mark) in text.char_indices() {
        match mark {
            '«' => open += 1,
            '»' if open > 0 => open -= 1,
            '¦' | '»' if open == 0 => {
                choices.push(&text[start..index]);
                start = index + mark.len_utf8();
                if mark == '»' {
                    break;
                }
            }
            _ => {}
        }
    }
    (choices, &text[start..])
}
