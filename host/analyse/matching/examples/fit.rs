//! Fits the shipped weights on the public sets in `$PRICETRAIL_CORPUS/matching`, and measures them.
//!
//! ```sh
//! cargo run --release --example fit -- CACHE_FOLDER > weights.txt
//! ```
//!
//! In each set, half of the offers lose their true product. Each set is measured with weights that
//! were fitted on the other two, after a golden sample of 300 labels. WDC's shoes are labelled pairs
//! of titles, so they are also judged pair by pair, after 300 pairs of its training file.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use pricetrail_catalogue::Catalogue;
use pricetrail_matching::{Files, Lesson, Match, Matcher, Status, Verdict, Weights};
use pricetrail_registry::MatchingSettings;
use pricetrail_store::WorkStore;

const LABELS: usize = 300;
/// The sets are in English and have few garments, so they may move the judged weights only so far.
const TRUST: f32 = 0.1;

struct Set {
    name: &'static str,
    files: Files,
    /// By the ids of product and offer.
    truth: HashMap<(String, String), bool>,
    /// Whether a pair that `truth` lacks is unknown, and not wrong.
    is_partial: bool,
    /// The offers that have or had a known partner. The others may have one that nobody listed.
    paired: HashSet<String>,
}

impl Set {
    fn new(
        name: &'static str,
        tables: [String; 2],
        truth: HashMap<(String, String), bool>,
    ) -> Result<Self> {
        let [ours, theirs] =
            tables.map(|it| Catalogue::sheet(name, it.as_bytes(), &Default::default()));
        let files = Files::read(&ours?, &theirs?, None)?;
        let is_partial = truth.values().any(|is_same| !is_same);
        let paired = truth.keys().map(|pair| pair.1.clone()).collect();
        Ok(Self { name, files, truth, is_partial, paired })
    }

    fn without_half_the_partners(self) -> Self {
        let Self { mut files, truth, .. } = self;
        let mut partners = Vec::from_iter(truth.iter().filter(|it| *it.1).map(|it| it.0.0.clone()));
        partners.sort();
        partners.dedup();
        fastrand::Rng::with_seed(1).shuffle(&mut partners);
        let gone: HashSet<_> = partners.into_iter().step_by(2).collect();
        files.products.retain(|product| !gone.contains(&product.members[0].id));
        let truth = truth.into_iter().filter(|(pair, _)| !gone.contains(&pair.0)).collect();
        Self { files, truth, ..self }
    }

    fn of_tables(corpus: &Path, name: &'static str) -> Result<Self> {
        let read = |file| std::fs::read_to_string(corpus.join(name).join("tables").join(file));
        let gold = read("gold.csv")?;
        let pairs = gold.lines().skip(1).filter_map(|line| line.split_once(['|', '#']));
        let truth = pairs.map(|(a, b)| ((a.into(), b.into()), true)).collect();
        Self::new(name, [read("tableA.csv")?, read("tableB.csv")?], truth)
    }

    /// Its labelled pairs of titles become two tables: the left titles, and the right.
    fn of_shoes(corpus: &Path, file: &str) -> Result<Self> {
        let text = std::fs::read_to_string(corpus.join("wdc-shoes/pairs").join(file))?;
        let text = regex::Regex::new(r#"COL title VAL|"(@[a-zA-Z-]+)?"#)?.replace_all(&text, "");
        let mut tables = [(); 2].map(|()| (String::from("id\tname\n"), HashMap::new()));
        let mut truth = HashMap::new();
        for line in text.lines() {
            let cells = Vec::from_iter(line.split('\t'));
            let [ours, theirs] = [0, 1].map(|side| {
                let (table, ids) = &mut tables[side];
                let (title, next) =
                    (Vec::from_iter(cells[side].split_whitespace()).join(" "), ids.len());
                let id = *ids.entry(title.clone()).or_insert(next);
                table.extend((id == next).then(|| format!("{id}\t{title}\n")));
                id.to_string()
            });
            truth.insert((ours, theirs), cells[2] == "1");
        }
        Self::new("wdc-shoes", tables.map(|table| table.0), truth)
    }

    fn is_same(&self, product: usize, offer: usize) -> Option<bool> {
        let [ours, theirs] = [&self.files.products[product], &self.files.offers[offer]];
        let said = self.truth.get(&(ours.members[0].id.clone(), theirs.members[0].id.clone()));
        said.copied().or((!self.is_partial).then_some(false))
    }

    async fn matcher(&self, cache: &str, weights: Weights) -> Result<Matcher> {
        let here = Path::new(".");
        let work = WorkStore::open(&format!("{cache}/{}", self.name), here).await?;
        Ok(Matcher::new(&MatchingSettings::default(), here, Some(work))
            .await?
            .with_weights(weights))
    }

    fn score<'a>(&self, found: impl Iterator<Item = &'a Match>) -> String {
        let judged = Vec::from_iter(found.filter_map(|it| self.is_same(it.product, it.offer)));
        let right = judged.iter().filter(|is_same| **is_same).count() as f64;
        let all = self.truth.values().filter(|is_same| **is_same).count() as f64;
        format!("precision {:.3}, recall {:.3}", right / judged.len().max(1) as f64, right / all)
    }

    /// Its labelled pairs in a random order, each with its label.
    async fn pairs(&self, matcher: &Matcher) -> Result<Vec<(Lesson, bool)>> {
        let Files { products, offers, .. } = &self.files;
        let all =
            (0..products.len()).flat_map(|at| (0..offers.len()).map(move |offer| (at, offer)));
        let mut pairs = Vec::from_iter(all.filter_map(|it| Some((it, self.is_same(it.0, it.1)?))));
        fastrand::Rng::with_seed(1).shuffle(&mut pairs);
        let lessons = matcher.lessons_of_pairs(products, offers, &pairs).await?;
        Ok(lessons.into_iter().zip(pairs.iter().map(|pair| pair.1)).collect())
    }

    async fn measure(&self, matcher: &Matcher) -> Result<String> {
        let (Files { products, offers, .. }, now) = (&self.files, jiff::Timestamp::now());
        let first = matcher.run(products, offers, &[], now).await?;
        let answers = first.sample(usize::MAX).into_iter().filter_map(|entry| {
            let said = self.truth.get(&(entry.product.id.clone(), entry.offer.id.clone()));
            let is_same = said.copied().or((!self.is_partial).then_some(false))?;
            Some(entry.answer(if is_same { Verdict::Identical } else { Verdict::No }))
        });
        let answers = Vec::from_iter(answers.take(LABELS));
        let second = matcher.run(products, offers, &answers, now).await?;
        Ok(format!(
            "  score 0.5, no labels: {}\n  accepted, {} labels, {}: {}",
            self.score(first.matches.iter().filter(|it| it.score >= 0.5)),
            answers.len(),
            second.measurements[0].outcome,
            self.score(second.matches.iter().filter(|it| it.status == Status::Accepted)),
        ))
    }
}

fn pair_by_pair(weights: &Weights, pairs: &[(Lesson, bool)]) -> String {
    let accepted = Vec::from_iter(pairs.iter().filter(|(lesson, _)| weights.accept(lesson)));
    let right = accepted.iter().filter(|pair| pair.1).count() as f64;
    let (accepted, all) = (accepted.len() as f64, pairs.iter().filter(|it| it.1).count() as f64);
    let (precision, recall, f1) = (right / accepted, right / all, 2.0 * right / (accepted + all));
    format!("precision {precision:.3}, recall {recall:.3}, F1 {f1:.3}")
}

#[tokio::main]
async fn main() -> Result<()> {
    let corpus = PathBuf::from(std::env::var("PRICETRAIL_CORPUS").context("PRICETRAIL_CORPUS")?);
    let corpus = corpus.join("matching");
    let cache = std::env::args().nth(1).context("name a folder for the embeddings")?;
    let sets = [
        Set::of_tables(&corpus, "abt-buy")?,
        Set::of_tables(&corpus, "amazon-google")?,
        Set::of_shoes(&corpus, "test.txt")?,
    ]
    .map(Set::without_half_the_partners);
    let mut lessons: Vec<Vec<Lesson>> = Vec::new();
    for set in &sets {
        let Files { products, offers, .. } = &set.files;
        let matcher = set.matcher(&cache, Weights::judged()).await?;
        let is_same = |product, offer: usize| {
            set.is_same(product, offer)
                .filter(|_| set.paired.contains(&offers[offer].members[0].id))
        };
        lessons.push(matcher.lessons(products, offers, is_same).await?);
    }
    for (at, set) in sets.iter().enumerate() {
        let others = [&lessons[..at], &lessons[at + 1..]].concat().concat();
        let mut matcher = set.matcher(&cache, Weights::judged()).await?;
        for (title, weights) in [
            ("judgement alone", Weights::judged()),
            ("the other sets", Weights::judged().fitted(&others, TRUST)),
        ] {
            matcher = matcher.with_weights(weights);
            writeln!(
                std::io::stderr(),
                "{}, by {title}\n{}",
                set.name,
                set.measure(&matcher).await?
            )?;
        }
    }
    let untaught = Weights::judged().fitted(&lessons[..2].concat(), TRUST);
    let matcher = sets[2].matcher(&cache, untaught.clone()).await?;
    let training = Set::of_shoes(&corpus, "train.txt")?.pairs(&matcher).await?;
    let taught = untaught.taught(&Vec::from_iter(training.into_iter().take(LABELS).map(|it| it.0)));
    for file in ["valid.txt", "test.txt"] {
        let pairs = Set::of_shoes(&corpus, file)?.pairs(&matcher).await?;
        let [before, after] = [&untaught, &taught].map(|weights| pair_by_pair(weights, &pairs));
        let report = format!("  no labels: {before}\n  {LABELS} labels: {after}");
        writeln!(std::io::stderr(), "wdc-shoes/{file}, pair by pair\n{report}")?;
    }
    Ok(write!(std::io::stdout(), "{}", Weights::judged().fitted(&lessons.concat(), TRUST))?)
}
