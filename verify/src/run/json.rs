//! What `jobtree run --json` prints.

use std::io::{BufWriter, Write};

use jobtree_eval::Fault;
use jobtree_explain::hang::Chain;
use jobtree_explain::story::Story;
use jobtree_io::terminal::{Stream, UNUSABLE};
use serde::{Serialize, Serializer};
use serde_json::json;

#[derive(Serialize)]
pub struct Json<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<serde_json::Value>,
    pub exit: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explanation: Option<&'a Story>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hang: Option<Chain>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay: Option<&'a str>,
    #[serde(serialize_with = "as_lines")]
    pub stdout: &'a str,
    pub uncaught: &'a [String],
}

fn as_lines<S: Serializer>(text: &&str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(text.lines())
}

impl<'a> Json<'a> {
    pub fn ending(exit: u8) -> Self {
        Json {
            error: None,
            exit,
            explanation: None,
            hang: None,
            replay: None,
            stdout: "",
            uncaught: &[],
        }
    }

    /// For an error that has no place in the program.
    pub fn failure(error: &anyhow::Error) -> Self {
        Json { error: Some(json!({"message": format!("{error:#}")})), ..Json::ending(UNUSABLE) }
    }

    pub fn fault(fault: &Fault) -> Self {
        Json { error: Some(crate::source::fault_as_json(fault)), ..Json::ending(UNUSABLE) }
    }

    pub fn showing(self, stdout: &'a str, uncaught: &'a [String]) -> Self {
        Json { stdout, uncaught, ..self }
    }

    pub fn print(&self) -> std::io::Result<()> {
        let mut output = BufWriter::new(Stream::Out);
        serde_json::to_writer(&mut output, self)?;
        writeln!(output)?;
        output.flush()
    }
}
