//! `include_dir!` does not tell Cargo which folders it embeds.

fn main() {
    for name in ["auto", "html", "page", "rules", "sdk", "values"] {
        println!("cargo::rerun-if-changed=../../../parsers/{name}/src");
    }
    println!("cargo::rerun-if-changed=../../../wit");
}
