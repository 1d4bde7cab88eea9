//! `include_dir!` does not tell Cargo of a file that is added to a folder.

fn main() {
    for folder in ["macros", "models", "tests"] {
        println!("cargo::rerun-if-changed=../../../dbt/{folder}");
    }
}
