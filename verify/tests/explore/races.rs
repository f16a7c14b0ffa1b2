//! Small races on a job, with the outputs that an exhaustive search of real Kotlin gives.

use jobtree_kotlin::read;
use jobtree_spec::coroutine::Freedom;
use jobtree_spec::explore::Explorer;

use super::job_races::RACES;

fn outputs(mut explorer: Explorer) -> Vec<String> {
    let found = explorer.explore().unwrap();
    assert_eq!(found.cut, None);
    found.outcomes.iter().map(|it| it.stdout.join(" ")).collect()
}

#[test]
fn each_race_has_kotlins_outputs_with_and_without_the_reduction() {
    for race in RACES {
        let source = race.source();
        let program = read(&source).unwrap();
        let explorer = || Explorer::new(&program, Freedom::default());
        assert_eq!(outputs(explorer()), race.outputs, "{source}");
        assert_eq!(outputs(explorer().unreduced()), race.outputs, "{source}");
    }
}

#[test]
fn another_runtime_may_take_several_steps_to_complete_a_job() {
    let race = RACES.iter().find(|it| it.source().contains("j.complete()")).unwrap();
    let program = read(&race.source()).unwrap();
    let explorer = Explorer::new(&program, Freedom::default()).without_one_step_completion();
    assert_eq!(outputs(explorer), ["false", "true"]);
}
