//! Replay tokens: `v1:CHECK:TIER:SCENARIO:SCHEDULE`.

use std::fmt;
use std::str::FromStr;

use jobtree_engines::Schedule;

use crate::check::Tier;

const VERSION: &str = "v1";

/// Names one execution of one scenario.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    /// The name of the check.
    pub check: String,
    /// The tier, which decides the scenarios and bounds of the check.
    pub tier: Tier,
    /// The [`digest`] of the scenario's name, which unlike its position survives new scenarios.
    pub scenario: u64,
    /// The choices that make up the execution.
    pub schedule: Schedule,
}

/// 48 bits of the FNV-1a hash. Tokens are stored, so std's hash, which may change, will not do.
pub fn digest(bytes: impl AsRef<[u8]>) -> u64 {
    let mix = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.as_ref().iter().fold(0xcbf2_9ce4_8422_2325, mix) & 0xffff_ffff_ffff
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { check, tier, scenario, schedule } = self;
        write!(f, "{VERSION}:{check}:{}:{scenario:012x}", tier.name())?;
        if *schedule == Schedule::default() { Ok(()) } else { write!(f, ":{schedule}") }
    }
}

impl FromStr for Token {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let fields: Vec<_> = text.trim().split(':').collect();
        let (check, tier, scenario, schedule) = match fields[..] {
            [VERSION, check, tier, scenario] => (check, tier, scenario, ""),
            [VERSION, check, tier, scenario, schedule] => (check, tier, scenario, schedule),
            [version, _, ..] if version != VERSION => {
                return Err(format!("this build reads tokens of {VERSION}, not `{version}`"));
            }
            _ => return Err(format!("a token reads {VERSION}:CHECK:TIER:SCENARIO:SCHEDULE")),
        };
        Ok(Self {
            check: check.to_owned(),
            tier: (Tier::ALL.into_iter().find(|known| known.name() == tier))
                .ok_or(format!("`{tier}` is not a tier"))?,
            scenario: u64::from_str_radix(scenario, 16)
                .map_err(|_| format!("`{scenario}` is not a scenario's number"))?,
            schedule: schedule.parse()?,
        })
    }
}
