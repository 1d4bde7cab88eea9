//! The linker pads every index and address to five bytes unless it is told not to. That is a
//! twentieth of the engine, which each release stores and each evidence bundle carries.

fn main() {
    let is = |name, value| std::env::var(name).is_ok_and(|set| set == value);
    if is("CARGO_CFG_TARGET_FAMILY", "wasm") && is("PROFILE", "release") {
        println!("cargo::rustc-link-arg=--compress-relocations");
    }
}
