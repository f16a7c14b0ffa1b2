//! The files of findings, which `--replay` reads.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use jobtree_conform::Finding;
use jobtree_conform::internal::json_name;
use jobtree_harness::digest;
use jobtree_io::files;
use jobtree_spec::Law;
use jobtree_spec::protocol::Task;
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Saved {
    version: u32,
    law: Option<String>,
    scenario: Task,
}

/// Writes the scenario as JSON and as Kotlin. The files are named by a digest of the content, so
/// they overwrite no other finding.
pub fn save(finding: &mut Finding, folder: &Path) -> Result<()> {
    let (law, scenario) = (finding.law.map(str::to_owned), finding.scenario.clone());
    let json = serde_json::to_string(&Saved { version: VERSION, law, scenario })? + "\n";
    let label = finding.law.map_or_else(|| json_name(finding.problem), str::to_owned);
    let path = folder.join(format!("{label}-{:012x}.json", digest(&json)));
    fs::create_dir_all(folder).with_context(|| format!("cannot write {}", folder.display()))?;
    files::write(&path, json)?;
    files::write(&path.with_extension("kt"), &finding.kotlin)?;
    finding.saved = Some(path);
    Ok(())
}

pub fn read(text: &str) -> Result<(Task, Option<Law>)> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }

    let what = "it is not the JSON of a saved scenario";
    let Versioned { version } = serde_json::from_str(text).context(what)?;
    ensure!(version == VERSION, "this build reads scenarios of version {VERSION}, not {version}");
    let Saved { law, scenario, .. } = serde_json::from_str(text)?;
    if let Task::Race(race) = &scenario {
        race.check()?;
    }
    let find = |id: String| Law::from_id(&id).with_context(|| format!("no law is called `{id}`"));
    Ok((scenario, law.map(find).transpose()?))
}
