use std::collections::BTreeMap;
use std::fmt::Display;

const EXAMPLES: usize = 5;

/// What a file had that could not be used. A fault that every row has stays a few lines long.
#[derive(Clone, Debug, Default)]
pub struct Notes(BTreeMap<&'static str, (usize, Vec<String>)>);

impl Notes {
    /// Counts one more of `kind`, a plural such as "rows skipped".
    pub fn add(&mut self, kind: &'static str, example: impl Display) {
        let (count, examples) = self.0.entry(kind).or_default();
        *count += 1;
        if examples.len() < EXAMPLES {
            examples.push(example.to_string());
        }
    }

    /// The first few of each kind, and how many more there are.
    pub fn lines(&self) -> Vec<String> {
        let lines = self.0.iter().flat_map(|(kind, (count, examples))| {
            let more = (*count > EXAMPLES).then(|| format!("... {count} {kind} in all"));
            examples.iter().cloned().chain(more)
        });
        lines.collect()
    }
}
