//! Cargo does not know that the crate embeds `java/`.

fn main() {
    println!("cargo::rerun-if-changed=java");
}
