//! What a search does with fields, initialisers and random numbers.

use jobtree_eval::FaultKind;
use jobtree_kotlin::read;
use jobtree_spec::coroutine::Freedom;
use jobtree_spec::explore::Explorer;

use super::jobtree;

/// Each output, with its lines joined by spaces. `twice` runs its block on two threads.
fn outputs(declarations: &str, body: &str) -> Vec<String> {
    let source = format!(
        "{declarations}
        suspend fun twice(block: () -> Unit) = withContext(Dispatchers.Default) {{ repeat(2) {{ launch {{ block() }} }} }}
        fun main() = runBlocking<Unit> {{ {body} }}"
    );
    let program = read(&source).unwrap();
    let found = Explorer::new(&program, Freedom::default()).explore().unwrap();
    assert!(found.cut.is_none() && found.outcomes.iter().all(|it| it.exit == 0), "{body}");
    let mut outputs = Vec::from_iter(found.outcomes.iter().map(|it| it.stdout.join(" ")));
    outputs.sort();
    outputs
}

#[test]
fn threads_race_on_a_field() {
    assert_eq!(
        outputs("class A { var n = 0 }", "val a = A(); twice { a.n++ }; println(a.n)"),
        ["1", "2"]
    );
    assert_eq!(outputs("object A { var n = 0 }", "twice { A.n++ }; println(A.n)"), ["1", "2"]);
}

#[test]
fn another_thread_can_read_a_val_before_its_constructor_sets_it() {
    let leaks = "class A(scope: CoroutineScope) { init { scope.launch(Dispatchers.Default) { println(get()) } }
        val n = 1; fun get() = n }";
    assert_eq!(outputs(leaks, "A(this)"), ["0", "1"]);
}

#[test]
fn an_initialiser_runs_once_while_other_threads_wait() {
    let slow = "object A { init { println(0); Thread.sleep(10) }; val n = 1 }";
    assert_eq!(outputs(slow, "twice { println(A.n) }"), ["0 1 1"]);
    assert_eq!(outputs("", "val n by lazy { println(0); 1 }; twice { println(n) }"), ["0 1 1"]);
    let racing = "val n by lazy(LazyThreadSafetyMode.NONE) { println(0); 1 }; twice { n }";
    assert_eq!(outputs("", racing), ["0", "0 0"]);
    let on_runtime =
        format!("{slow}\nList(2) {{ launch(Dispatchers.Default) {{ println(A.n) }} }}.joinAll()");
    assert_eq!(jobtree(&["run", "-"], on_runtime).stdout, "0\n1\n1\n");
}

#[test]
fn only_a_concurrent_map_merges_in_one_step() {
    let count = |map| {
        outputs(
            "",
            &format!(
                "val m = {map}; m[1] = 0; twice {{ m.merge(1, 1, Int::plus) }}; println(m[1])"
            ),
        )
    };
    assert_eq!(count("ConcurrentHashMap<Int, Int>()"), ["2"]);
    assert_eq!(count("mutableMapOf<Int, Int>()"), ["1", "2"]);
}

#[test]
fn each_value_of_a_small_random_number_is_tried() {
    assert_eq!(outputs("", "println(Random.nextInt(4, 7))"), ["4", "5", "6"]);
    assert_eq!(
        outputs("", "while (Random.nextBoolean()) { }; println(listOf(1, 2).shuffled())"),
        ["[1, 2]", "[2, 1]"]
    );
    assert_eq!(outputs("", "println(Random.nextInt(256))").len(), 256);
}

#[test]
fn a_large_random_number_stops_a_search_and_follows_the_seed_of_a_run() {
    let source = "println(Random.nextInt(257))";
    let fault = Explorer::new(&read(source).unwrap(), Freedom::default()).explore().unwrap_err();
    assert!(fault.kind == FaultKind::Limit && fault.message.contains("limit of 256"), "{fault}");
    let [one, again, other] =
        ["1", "1", "2"].map(|seed| jobtree(&["run", "--seed", seed, "-"], source).stdout);
    assert!(one == again && one != other, "{one} {again} {other}");
}
