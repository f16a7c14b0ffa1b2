//! Draws the chart of docs/evidence/performance.md: the benchmark's JSON in, SVG out.

use plotters::prelude::*;
use serde::Deserialize;

const WORKLOADS: [&str; 5] = ["spawn", "skynet", "yield", "cancel", "job"];
const PEERS: [(&str, RGBColor); 4] = [
    ("structured-tokio", RGBColor(0, 114, 178)),
    ("kotlin", RGBColor(204, 121, 167)),
    ("tokio", RGBColor(230, 159, 0)),
    ("smol", RGBColor(0, 158, 115)),
];
const LINES: usize = 2 * WORKLOADS.len();

#[derive(Deserialize)]
struct Report {
    rows: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    workload: String,
    workers: usize,
    peer: String,
    speedup: f64,
}

impl Row {
    /// Its doublings, and its line from the bottom.
    fn point(&self) -> Option<(f64, f64)> {
        let workload = WORKLOADS.iter().position(|name| *name == self.workload)?;
        Some((self.speedup.log2(), (LINES + 1 - 2 * workload - self.workers) as f64))
    }
}

fn label(line: &f64) -> String {
    let from_top = LINES - *line as usize;
    format!("{}, {}", WORKLOADS[from_top / 2], ["1 worker", "2 workers"][from_top % 2])
}

fn main() -> anyhow::Result<()> {
    let Report { rows } = serde_json::from_reader(std::io::stdin().lock())?;
    let mut svg = String::new();
    let page = SVGBackend::with_string(&mut svg, (760, 400)).into_drawing_area();
    page.fill(&WHITE)?;
    let top = LINES as f64 + 0.5;
    let mut chart = ChartBuilder::on(&page)
        .margin(10)
        .x_label_area_size(45)
        .y_label_area_size(125)
        .build_cartesian_2d(-1.5..3.5, 0.5..top)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .label_style(("sans-serif", 15))
        .x_labels(6)
        .x_label_formatter(&|doublings: &f64| format!("{}×", doublings.exp2()))
        .x_desc("The peer's time over jobtree's: right of the line, jobtree is faster")
        .y_labels(LINES + 1)
        .y_label_formatter(&label)
        .draw()?;
    chart.draw_series([PathElement::new([(0.0, 0.5), (0.0, top)], BLACK)])?;
    for (peer, colour) in PEERS {
        let points = rows.iter().filter(|row| row.peer == peer).filter_map(Row::point);
        chart
            .draw_series(points.map(|point| Circle::new(point, 6, colour.mix(0.85).filled())))?
            .label(peer)
            .legend(move |(x, y)| Circle::new((x + 10, y), 6, colour.filled()));
    }
    let mut legend = chart.configure_series_labels();
    legend.label_font(("sans-serif", 15)).background_style(WHITE).border_style(BLACK).draw()?;
    drop((chart, page));
    print!("{svg}");
    Ok(())
}
