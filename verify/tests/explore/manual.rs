//! The manual shows the programs that it runs.

const MANUAL: &str = include_str!("../../../docs/guide/explore.md");

#[test]
fn the_worked_example_is_one_program_with_three_arguments() {
    let plain = include_str!("../../../docs/examples/race/no-job.kt");
    let with = |job| {
        plain.replace("first = launch", &format!("first = launch({job}(coroutineContext[Job]))"))
    };
    assert!(MANUAL.contains(&format!("```kotlin\n{plain}```")));
    assert_eq!(include_str!("../../../docs/examples/race/job.kt"), with("Job"));
    assert_eq!(
        include_str!("../../../docs/examples/race/supervisor-job.kt"),
        with("SupervisorJob")
    );
}
