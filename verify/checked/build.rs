//! Selects the instrumented build of `sys`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-cfg=jt_checked");
}
