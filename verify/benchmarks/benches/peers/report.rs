//! Medians, spreads and ratios, as a table or as JSON.

use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;

use crate::workload::Workload;

/// The nanoseconds per operation of one peer's runs.
#[derive(Clone, Copy, Serialize)]
pub struct Timing {
    median: f64,
    lower_quartile: f64,
    upper_quartile: f64,
}

impl Timing {
    pub fn of(mut runs: Vec<f64>) -> Self {
        runs.sort_by(f64::total_cmp);
        let quartile = |nth: usize| runs[(runs.len() - 1) * nth / 4];
        Self { median: quartile(2), lower_quartile: quartile(1), upper_quartile: quartile(3) }
    }

    fn cell(self) -> String {
        let spread = (self.upper_quartile - self.lower_quartile) / 2.0 / self.median;
        format!("{:.1} ±{:2.0}%", self.median, 100.0 * spread)
    }
}

#[derive(Serialize)]
pub struct Row {
    workload: Workload,
    workers: usize,
    peer: &'static str,
    /// The peer's median time over ours.
    speedup: f64,
    ours: Timing,
    theirs: Timing,
}

impl Row {
    pub fn new(
        workload: Workload,
        workers: usize,
        ours: Timing,
        (peer, theirs): (&'static str, Timing),
    ) -> Self {
        Self { workload, workers, peer, speedup: theirs.median / ours.median, ours, theirs }
    }
}

pub fn json(rows: &[Row]) -> serde_json::Value {
    serde_json::json!({ "version": 1, "rows": rows })
}

pub fn table(rows: &[Row]) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING);
    table.set_header(["workload", "workers", "peer", "ours, ns", "theirs, ns", "speedup"]);
    for row in rows {
        table.add_row([
            row.workload.name(),
            row.workers.to_string(),
            row.peer.to_owned(),
            row.ours.cell(),
            row.theirs.cell(),
            format!("{:.2}", row.speedup),
        ]);
    }
    table.column_iter_mut().skip(3).for_each(|it| it.set_cell_alignment(CellAlignment::Right));
    let legend =
        "Medians for one operation, ± half the interquartile range. Above 1, jobtree is faster.";
    format!("{}\n\n{legend}", table.trim_fmt())
}
