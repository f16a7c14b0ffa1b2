//! `jobtree run --kotlin`.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, anyhow};
use jobtree_explain::budget::Budget;
use jobtree_explain::kotlin::Told;
use jobtree_io::terminal::{Stream, UNUSABLE, note};
use jobtree_jvm::{Found, Limit, Run, Version};
use jobtree_kotlin::Source;
use jobtree_spec::explore::NEVER_FINISHES;

use super::arguments::Arguments;
use super::json::Json;
use crate::kotlin;

const MAX_STEPS: u64 = 500_000_000;

pub fn command(arguments: &Arguments, source: &Source, version: &Version) -> Result<ExitCode> {
    let fail = |shown: &Found, error: anyhow::Error| {
        if arguments.json {
            Json::failure(&error).showing(&shown.stdout, &shown.uncaught).print()?;
        }
        Err(error)
    };
    let mut session = match kotlin::start(source, version, Budget::RUN.megabytes) {
        Ok(Ok(session)) => session,
        Ok(Err(fault)) => {
            note(source.render(&fault));
            if arguments.json {
                Json::fault(&fault).print()?;
            }
            return Ok(UNUSABLE.into());
        }
        Err(error) => return fail(&Found::default(), error),
    };
    let request = Run {
        schedule: arguments.replay.as_deref(),
        seed: arguments.seed.map(u64::cast_signed),
        explains: arguments.explain,
        echoes: !arguments.json,
        steps: MAX_STEPS,
    };
    let ran = match session.run(&request, Duration::from_secs(Budget::RUN.seconds)) {
        Ok(ran) => ran,
        Err(error) => return fail(&Found::default(), error),
    };
    let Some(told) = Told::of(&ran)? else {
        return fail(
            &ran.outcome,
            ran.limit.map_or_else(|| anyhow!("the run was stopped"), stopped),
        );
    };

    let Found { stdout, uncaught, exit, schedule } = &ran.outcome;
    let hang = (*exit == NEVER_FINISHES).then(|| told.chain());
    let story = arguments.explain.then(|| told.into_story());
    if arguments.json {
        let (explanation, replay) = (story.as_ref(), Some(schedule.as_str()));
        Json { explanation, hang, replay, ..Json::ending(*exit) }
            .showing(stdout, uncaught)
            .print()?;
    } else if let Some(story) = story {
        Stream::Out.print(format_args!("\nWhy:\n{story}"));
    } else if let Some(hang) = hang {
        note(hang);
    }
    Ok((*exit).into())
}

fn stopped(limit: Limit) -> anyhow::Error {
    let Budget { seconds, megabytes } = Budget::RUN;
    match limit {
        Limit::Abandoned => anyhow!("the schedule does not fit this program and this library"),
        Limit::Steps => anyhow!("the program takes more than the limit of {MAX_STEPS} steps"),
        Limit::Time => anyhow!("the program takes more than the limit of {seconds} s"),
        Limit::Memory => anyhow!("the program needs more than the limit of {megabytes} MB"),
        Limit::Output => anyhow!("the program prints more than the limit of 32 MiB"),
    }
}
