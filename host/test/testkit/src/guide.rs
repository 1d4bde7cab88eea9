//! Runs the commands of a guide, so that the guide stays true.

use std::path::Path;
use std::process::Command;

use crate::{Output, Project};

/// Runs a command where the one before it left off, with its folder and variables.
const SHELL: &str =
    r#"set -a; . "$1"; cd "$PWD"; eval "$2"; set -- "$1" $?; export -p > "$1"; exit "$2""#;

impl Project {
    /// Follows a Markdown guide from the project's folder, and gives the number of commands run.
    ///
    /// - In a `console` block, a line that starts with `$ ` is a command for `sh`, and a final `\`
    ///   continues it. It must succeed, or end with a comment such as `# exits 3`.
    /// - Each other line there must be part of a line that the command prints. `...` stands for any
    ///   text, and a run of spaces for any other.
    /// - A block whose opening line has `file=PATH` is saved as that file.
    /// - Other blocks are only read by people.
    #[track_caller]
    pub fn follow(&self, guide: &str) -> usize {
        let state = tempfile::NamedTempFile::new().unwrap();
        let mut commands = 0;
        for block in guide.split("\n```").skip(1).step_by(2) {
            let (info, text) = block.split_once('\n').unwrap_or((block, ""));
            if let Some((_, path)) = info.split_once("file=") {
                let folder = self.shell(state.path(), "pwd").stdout;
                let path = Path::new(folder.trim_end()).join(path.trim());
                self.write(path.to_str().unwrap(), format!("{text}\n"));
            } else if info == "console" {
                for step in format!("\n{}", text.replace("\\\n", " ")).split("\n$ ").skip(1) {
                    let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
                    check(command, expected, &self.shell(state.path(), command));
                    commands += 1;
                }
            }
        }
        commands
    }

    /// Runs a command as if a person had pasted it into a shell.
    pub fn paste(&self, command: &str) -> Output {
        self.shell(tempfile::NamedTempFile::new().unwrap().path(), command)
    }

    fn shell(&self, state: &Path, command: &str) -> Output {
        let binary = self.command("");
        let folder = Path::new(binary.get_program()).parent().unwrap();
        let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap_or_default());
        let mut shell = Command::new("sh");
        shell.args(["-c", SHELL, "sh"]).arg(state).arg(command);
        Output::of(shell.current_dir(self.path("")).env("PATH", path).env_remove("RUST_BACKTRACE"))
    }
}

#[track_caller]
fn check(command: &str, expected: &str, output: &Output) {
    let printed = format!("{}\n{}", output.stdout, output.stderr);
    let code = command.rsplit_once("# exits ").map_or(0, |(_, code)| code.trim().parse().unwrap());
    assert_eq!(output.code, code, "$ {command}\n{printed}");
    for wanted in expected.lines() {
        let found = printed.lines().any(|line| fits(wanted, line));
        assert!(found, "$ {command}\ndid not print {wanted:?}, but\n{printed}");
    }
}

fn fits(pattern: &str, line: &str) -> bool {
    let plain = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let line = plain(line);
    let mut parts = pattern.split("...").map(plain);
    parts.try_fold(line.as_str(), |rest, part| Some(rest.split_once(&part)?.1)).is_some()
}
