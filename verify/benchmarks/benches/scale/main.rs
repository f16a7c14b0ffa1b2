//! Time and memory of very large trees, on a small stack.
//! docs/evidence/performance.md gives the method.

mod coroutines;
mod heap;
mod jobs;

use std::thread;
use std::time::Instant;

use clap::Parser;
use comfy_table::{CellAlignment, Table, presets};

const STACK: usize = 256 << 10;
const ROUNDS: usize = 3;

/// Measures each shape at two sizes, ten times apart.
#[derive(Parser)]
struct Arguments {
    /// Run only the shapes whose names have this text
    #[arg(default_value = "")]
    filter: String,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// Builds something of a given size, uses it, checks the result and frees it.
struct Shape {
    name: String,
    /// The smaller of the two sizes.
    smaller: usize,
    run: Box<dyn Fn(usize) + Sync>,
}

impl Shape {
    fn new(name: impl Into<String>, run: impl Fn(usize) + Sync + 'static) -> Self {
        Self { name: name.into(), smaller: 100_000, run: Box::new(run) }
    }

    /// The median nanoseconds for each item, and the most bytes that were in use at once.
    fn measure(&self, size: usize) -> (f64, usize) {
        let once = || {
            let start = Instant::now();
            let bytes = heap::peak_of(|| (self.run)(size));
            (start.elapsed().as_nanos() as f64 / size as f64, bytes)
        };
        let mut runs = thread::scope(|scope| {
            let rounds = || [(); ROUNDS].map(|()| once());
            let thread = thread::Builder::new().stack_size(STACK).spawn_scoped(scope, rounds);
            thread.expect("a thread starts").join().expect("the shape's own checks hold")
        });
        runs.sort_by(|left, right| left.0.total_cmp(&right.0));
        runs[ROUNDS / 2]
    }
}

fn main() {
    let filter = Arguments::parse().filter;
    let mut table = Table::new();
    table.load_preset(presets::NOTHING);
    table.set_header(["shape", "size", "ns each", "time grew", "peak bytes", "memory grew"]);
    let shapes = jobs::shapes().into_iter().chain(coroutines::shapes());
    for shape in shapes.filter(|shape| shape.name.contains(&filter)) {
        let size = 10 * shape.smaller;
        let (small, large) = (shape.measure(shape.smaller), shape.measure(size));
        table.add_row([
            shape.name,
            size.to_string(),
            format!("{:.0}", large.0),
            format!("{:.1}x", 10.0 * large.0 / small.0),
            large.1.to_string(),
            format!("{:.1}x", large.1 as f64 / small.1 as f64),
        ]);
    }
    table.column_iter_mut().skip(1).for_each(|it| it.set_cell_alignment(CellAlignment::Right));
    println!("{}\n\nGrowth is from a tenth of the size: 10x is linear.", table.trim_fmt());
}
