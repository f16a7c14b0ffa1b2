//! Reads a scenario from JSON in one pass.
//!
//! Serde's derived code would copy each statement, with all that is nested in it, before it looked at
//! the key `do`. A statement would then be copied once for each block around it.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, IgnoredAny, MapAccess, Visitor};
use serde_json::{Map, Value};

use super::{Action, Scenario, Statement, VERSION};

impl<'de> Deserialize<'de> for Scenario {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Scenario, D::Error> {
        deserializer.deserialize_map(ScenarioVisitor)
    }
}

impl<'de> Deserialize<'de> for Statement {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Statement, D::Error> {
        deserializer.deserialize_map(StatementVisitor)
    }
}

struct ScenarioVisitor;

impl<'de> Visitor<'de> for ScenarioVisitor {
    type Value = Scenario;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a scenario")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Scenario, A::Error> {
        let (mut version, mut body, mut raw_body) = (None::<u32>, None, None::<Value>);
        while let Some(key) = map.next_key::<String>()? {
            match &*key {
                "version" if version.is_some() => return Err(Error::duplicate_field("version")),
                "version" => version = Some(map.next_value()?),
                "body" if body.is_some() || raw_body.is_some() => {
                    return Err(Error::duplicate_field("body"));
                }
                "body" if version == Some(VERSION) => body = Some(map.next_value()?),
                // The body stays raw until the version is known, so that another version is refused as such.
                "body" => raw_body = Some(map.next_value()?),
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        let version = version.ok_or_else(|| Error::missing_field("version"))?;
        if version != VERSION {
            return Err(Error::custom(format!(
                "the scenario has version {version}, and only {VERSION} is known"
            )));
        }
        let body = match raw_body {
            Some(raw) => serde_json::from_value(raw).map_err(Error::custom)?,
            None => body.ok_or_else(|| Error::missing_field("body"))?,
        };
        Scenario::new(body).map_err(Error::custom)
    }
}

struct StatementVisitor;

impl<'de> Visitor<'de> for StatementVisitor {
    type Value = Statement;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a statement")
    }

    /// Reads the blocks at once. The derived code of [`Action`] then checks the keys with empty
    /// blocks in their place.
    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Statement, A::Error> {
        let (mut id, mut body, mut finally, mut keys) = (None, Vec::new(), Vec::new(), Map::new());
        while let Some(key) = map.next_key::<String>()? {
            match &*key {
                "id" => id = Some(map.next_value()?),
                "body" | "finally" => {
                    *(if key == "body" { &mut body } else { &mut finally }) = map.next_value()?;
                    keys.insert(key, Value::Array(Vec::new()));
                }
                _ => drop(keys.insert(key, map.next_value()?)),
            }
        }
        let id = id.ok_or_else(|| Error::missing_field("id"))?;
        let mut action = Action::deserialize(keys)
            .map_err(|fault| Error::custom(format!("statement {id}: {fault}")))?;
        for (empty, block) in action.blocks_mut().into_iter().zip([body, finally]) {
            *empty = block;
        }
        Ok(Statement { id, action })
    }
}
