//! Selects the loom build of `sync`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-cfg=jt_checked");
    println!("cargo::rustc-cfg=jt_loom");
}
