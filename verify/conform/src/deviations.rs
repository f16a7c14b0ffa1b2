//! A runtime's declared deviations from the laws.

use anyhow::{Result, ensure};
use jobtree_spec::Law;
use serde::Deserialize;

const VERSION: u32 = 1;

/// The laws that a runtime is known to break. They are still tested and reported, but fail no run.
#[derive(Clone, Debug, Default)]
pub struct Deviations(Vec<Deviation>);

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Deviation {
    name: String,
    laws: Vec<Id>,
    reason: String,
    /// If set, the deviation covers only scenarios of this form.
    only: Option<Form>,
}

/// The two forms of scenario.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Form {
    Programs,
    Races,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
struct Id(Law);

impl TryFrom<String> for Id {
    type Error = String;

    fn try_from(id: String) -> Result<Id, String> {
        Law::from_id(id.trim()).map(Id).ok_or(format!("no law is called `{id}`"))
    }
}

impl Deviations {
    /// Reads the text of a deviations file.
    ///
    /// # Errors
    /// If the text is not a valid file of deviations. The error names the line.
    pub fn from_toml(text: &str) -> Result<Deviations> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct File {
            #[serde(rename = "version")]
            _version: u32,
            #[serde(default)]
            deviation: Vec<Deviation>,
        }

        let Versioned { version } = toml::from_str(text)?;
        ensure!(
            version == VERSION,
            "this build reads deviations of version {VERSION}, not {version}"
        );
        let all = toml::from_str::<File>(text)?.deviation;
        for Deviation { name, laws, reason, .. } in &all {
            let is_whole = !laws.is_empty() && !reason.trim().is_empty();
            ensure!(is_whole, "`{name}` needs a law and a reason");
        }
        Ok(Deviations(all))
    }

    /// The name of the deviation that covers a disagreement.
    pub(super) fn covering(&self, law: Law, form: Form) -> Option<&str> {
        let covers =
            |it: &&Deviation| it.laws.contains(&Id(law)) && it.only.is_none_or(|only| only == form);
        self.0.iter().find(covers).map(|it| &*it.name)
    }

    pub(super) fn laws(&self) -> impl Iterator<Item = Law> {
        self.0.iter().flat_map(|it| &it.laws).map(|id| id.0)
    }
}
