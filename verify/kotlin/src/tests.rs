use jobtree_eval::{FaultKind, Machine};
use jobtree_spec::Litmus;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::{Source, read};

/// Each source marks where it must be refused with `‸`.
fn assert_refused(cases: &[(&str, &str)]) {
    for (marked, reason) in cases {
        let (before, after) = marked.split_once('‸').unwrap();
        let Err(fault) = read(&format!("{before}{after}")) else { panic!("{marked} was read") };
        let column = before.rsplit('\n').next().unwrap().chars().count() + 1;
        let place = format!("{}:{column}", before.matches('\n').count() + 1);
        assert!(fault.message.contains(reason), "{marked}: {fault}");
        assert_eq!(fault.to_string(), format!("{place}: {}", fault.message), "{marked}");
    }
}

#[test]
fn a_syntax_error_is_located() {
    assert_refused(&[
        ("launch {\n  println(1)‸\n", "expected `}` to close the bracket at 1:8"),
        ("println(1 ‸}", "expected `)`"),
        ("println(1)\n‸}", "closes nothing"),
        ("println(‸\"a)\nprintln(\"b\")", "this string is never closed"),
        ("println(1) ‸/* a /* b */", "this comment is never closed"),
        ("println(\"‸\\q\")", "unknown escape"),
        ("val a = 1 ‸val b = 2", "expected `;` or a new line"),
        ("val a = ‸9223372036854775808", "fits a `Long`"),
        ("val a = ‸“quoted”", "U+201C"),
        ("try { }\n‸println(1)", "expected `catch` or `finally`"),
        ("fun main() { }\n‸println(1)", "statements only inside functions"),
        ("‸// nothing", "nothing to run"),
        ("‸```println(1)```", "quoted name"),
        ("launch { ‸... }", "code that is left out"),
        ("launch { ‸… }", "code that is left out"),
        ("‸class Model { fun load() { } }", "nothing to run"),
        ("class A { ‸println(1) }", "expected a member of the class"),
        ("val a = ‸'ab'", "not one `Char`"),
        ("‸viewModelScope.launch { }", "`val viewModelScope = CoroutineScope("),
    ]);
}

#[test]
fn what_is_outside_the_subset_is_refused_by_name() {
    assert_refused(&[
        ("‸flowOf(1).collect { }", "Flow (`flowOf`)"),
        ("fun f(c: ‸Flow<Int>) { }\nfun main() { }", "Flow is not supported"),
        ("fun f(a: Any) = a is ‸Continuation<*>\nfun main() { }", "a test for this type"),
        ("launch(Dispatchers.Main.‸immediate) { }", "`CoroutineDispatcher.immediate`"),
        ("println(‸COROUTINE_SUSPENDED)", "an intrinsic of continuations"),
        ("println(Thread.‸currentThread().name)", "a thread, or its name"),
        ("‸newSingleThreadContext(\"a\")", "an executor"),
        ("runTest { ‸advanceUntilIdle() }", "control of the test scheduler"),
        ("class A : ‸Job\nprintln(1)", "a class that inherits from `Job`"),
        ("class A(a: List<Int>) : ‸List<Int> by a\nprintln(1)", "inherits from `List`"),
        (
            "class A : Exception() { override fun ‸fillInStackTrace() = this }\nA()",
            "overrides nothing",
        ),
        (
            "class A : Exception() { override val ‸cause get() = null }\nA()",
            "a `cause` that is not",
        ),
        ("class A { ‸@Synchronized fun f() { } }\nA()", "`@Synchronized`"),
        ("import java.util.*\n‸Random(1)", "`java.util.Random`"),
        ("java.util.‸ArrayDeque<Int>()", "`java.util.ArrayDeque`"),
        ("println(mapOf(1 to 1) is ‸HashMap<*, *>)", "a test for this type"),
        ("println(‸1.5f)", "a `Float`"),
        ("import kotlin.io.print as println\n‸println(1)", "an import alias"),
        ("Dispatchers.Main.‸immediate", "`CoroutineDispatcher.immediate`"),
        ("inline fun <reified T> f(a: Any) = a is ‸T\nf<Int>(1)", "a test for this type"),
        ("inline fun <reified T> f(a: Any) = a ‸as T\nf<Int>(1)", "a cast to a `reified` type"),
        ("@Test fun a() { }\n@Test fun ‸b() { }", "a second `@Test`"),
    ]);
}

#[test]
fn a_name_that_does_not_resolve_is_refused() {
    assert_refused(&[
        ("fun unused() = ‸lunch { }\nfun main() { }", "unknown name `lunch`"),
        ("run { val a = 1 }\nprintln(\"$‸a\")", "unknown name `a`"),
        ("try { } catch (e: ‸HttpException) { }", "unknown type `HttpException`"),
        ("‸`Operation::Yield`()", "unknown name `Operation::Yield`"),
        ("‸failure(null, \"private\")", "`failure(null, String)`"),
        ("fun main() { ‸launch { } }", "needs a `CoroutineScope`"),
        ("‸delay(\"long\")", "`delay(String)`"),
        ("fun main() { ‸delay(1) }", "`delay` suspends"),
        ("Job().invokeOnCompletion { ‸yield() }", "`yield` suspends"),
        ("fun main() = runBlocking { launch { ‸return } }", "`return` cannot leave this lambda"),
        ("launch { ‸return@async }", "`return@async` has nothing to leave"),
        ("val a: Any = { 1 }\n‸a()", "cannot tell that `a` holds a lambda"),
        ("val a = 1\n‸a = 2", "`a` is not a `var`"),
        ("class A(val a: Int)\nA(1).‸a = 2", "`a` is not a `var`"),
        ("class A { private val a = 1 }\nA().‸a", "`A.a`"),
        ("‸class A : B()\nclass B : A()\nA()", "`A` inherits from itself"),
        (
            "inline fun f(crossinline g: () -> Unit) = g()\nfun main() { f { ‸return } }",
            "cannot leave",
        ),
        (
            "fun f(a: Job, b: Any) = 1\nfun f(a: Any, b: Job) = 2\nfun main() { ‸f(Job(), Job()) }",
            "cannot tell which `f`",
        ),
    ]);
}

/// Kotlin calls the second `f` in each, by a smart cast or a rule that the reader does not follow.
#[test]
fn a_call_that_could_mean_another_overload_is_refused() {
    for (first, second, code) in [
        ("Any?", "String", "fun g(a: Any?) { check(a is String); ‸f(a) }"),
        ("Any?", "String", "fun g(a: Any?) { if (\"a\" == a) ‸f(a) }"),
        ("Any?", "String", "fun g() { var a: Any? = 1; a = \"a\"; ‸f(a) }"),
        ("Any?", "Any", "fun <T> g(a: T) = ‸f(a!!)"),
        ("Any", "CoroutineScope", "fun g(a: Job) { check(a is CoroutineScope); ‸f(a) }"),
        ("Job", "Deferred<*>", "fun <T : Job> id(a: T) = a\nfun g(a: Deferred<Int>) = ‸f(id(a))"),
        ("MutableList<Any>", "Any", "fun g(a: MutableList<Int>) = ‸f(a)"),
    ] {
        let source =
            format!("fun f(a: {first}) = 1\nfun f(a: {second}) = 2\n{code}\nfun main() {{ }}");
        assert_refused(&[(&source, "cannot tell which `f`")]);
    }
}

#[test]
fn a_refusal_lists_all_that_is_missing() {
    let source = "class Feed(val all: Flow<Int>)
        fun main() = runBlocking {
            val a = lunch { flowOf(1).collect { } }
            a.size
        }";
    let listed = |source| {
        let fault = read(source).unwrap_err();
        let others = fault.others.iter().map(ToString::to_string);
        Vec::from_iter(
            [fault.to_string()]
                .into_iter()
                .chain(others)
                .map(|it| it.replace(" is not supported", "")),
        )
    };
    let unknown = |at, name| {
        format!(
            "{at}: unknown name `{name}`: it is neither declared nor part of the supported library"
        )
    };
    assert_eq!(
        listed(source),
        [
            "1:21: Flow".into(),
            unknown("3:21", "lunch"),
            "3:29: Flow (`flowOf`)".into(),
            unknown("3:39", "collect")
        ]
    );
    // Nothing is said of `a`, whose type is unknown only because of the first refusal.
    assert_eq!(
        listed("val a = 1.first()\na + a\nlaunch { true.size }"),
        ["1:11: `Int.first()`", "3:15: `Boolean.size`"]
    );
}

/// A program lowers only what it reaches, so nothing else would notice a mistake in the rest.
#[test]
fn all_of_the_prelude_can_be_lowered() {
    assert_eq!(
        super::on_large_stack(|| super::lower::whole_prelude::faults(&super::PARSED_PRELUDE)),
        [""; 0]
    );
}

#[test]
fn every_way_to_nest_meets_the_limit() {
    let ways = [
        ("(", ")"),
        ("launch {", "}"),
        ("\"${", "}\""),
        ("if (true) ", ""),
        ("!", ""),
        ("1 + ", ""),
        ("", ".toString()"),
        ("a<", ""),
        ("try {", "} finally { }"),
        ("while (true) ", ""),
        ("fun f() {", "}"),
        ("when { else -> ", "}"),
        ("class A {", "}"),
        ("object { val a = ", "}"),
        ("fun() = ", ""),
    ];
    for (open, close) in ways {
        let fault = read(&format!("{}1{}", open.repeat(10_000), close.repeat(10_000))).unwrap_err();
        assert_eq!(fault.kind, FaultKind::Limit, "{open}{close}: {fault}");
    }
}

#[test]
fn a_long_line_of_superclasses_meets_the_limit() {
    let line = |count: usize| {
        let classes: String =
            (0..count).map(|n| format!("open class A{} : A{n}()\n", n + 1)).collect();
        read(&format!("open class A0\n{classes}A{count}()")).map(drop).map_err(|fault| fault.kind)
    };
    assert_eq!([line(100), line(101)], [Ok(()), Err(FaultKind::Limit)]);
}

#[test]
fn a_type_that_doubles_on_each_line_is_no_trouble() {
    let doubling: String = (0..200).map(|n| format!("val a{} = a{n} to a{n}\n", n + 1)).collect();
    assert!(read(&format!("val a0 = 1\n{doubling}")).is_ok());
}

/// Splits after each character that is not part of a word.
fn pieces(litmus: &Litmus) -> Vec<&str> {
    let (program, _) = litmus.source.rsplit_once("// Result").unwrap();
    program.split_inclusive(|c: char| !c.is_alphanumeric()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_program_is_read_or_refused_without_a_panic(which: Index, swaps in prop::collection::vec(any::<(Index, Index)>(), 1..3)) {
        let mut pieces = pieces(which.get(Litmus::all()));
        for (target, origin) in swaps {
            let (target, origin) = (target.index(pieces.len()), origin.index(pieces.len()));
            pieces[target] = pieces[origin];
        }
        let source = Source::new("damaged.kt".to_owned(), pieces.concat().as_bytes());
        let stopped = source.read().and_then(|program| Machine::main(&program).run(&program, &mut 10_000));
        if let Err(fault) = stopped {
            let place = format!("damaged.kt:{}:", fault.at.line);
            prop_assert!(source.render(&fault).contains(&place));
        }
    }
}
