//! The manual shows what the command prints.

use super::jobtree;

const MANUAL: &str = include_str!("../../../docs/explore.md");

fn blocks(language: &str) -> Vec<&'static str> {
    let fenced = MANUAL.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// A line `...` stands for any number of lines.
#[test]
fn each_session_in_the_manual_is_what_the_command_prints() {
    let sessions = blocks("console");
    assert!(sessions.len() >= 4);
    for session in sessions {
        let (command, shown) = session.split_once('\n').unwrap();
        let arguments: Vec<_> = command.strip_prefix("$ jobtree ").unwrap().split(' ').collect();
        let printed = jobtree(&arguments, "").stdout;
        let (mut rest, mut parts) = (&*printed, shown.split("...\n"));
        let differs =
            |part| -> ! { panic!("{command} prints\n{printed}\nand the manual has\n{part}") };
        let first = parts.next().unwrap();
        rest = rest.strip_prefix(first).unwrap_or_else(|| differs(first));
        for part in parts {
            rest = rest.split_once(part).unwrap_or_else(|| differs(part)).1;
        }
        assert!(rest.is_empty() || shown.ends_with("...\n"), "{command} also prints\n{rest}");
    }
}

#[test]
fn the_worked_example_is_one_program_with_three_arguments() {
    let plain = include_str!("../../../docs/examples/race/no-job.kt");
    let with = |job| {
        plain.replace("first = launch", &format!("first = launch({job}(coroutineContext[Job]))"))
    };
    assert_eq!(blocks("kotlin"), [plain]);
    assert_eq!(include_str!("../../../docs/examples/race/job.kt"), with("Job"));
    assert_eq!(
        include_str!("../../../docs/examples/race/supervisor-job.kt"),
        with("SupervisorJob")
    );
}
