//! Scores real pages. Run with `--nocapture` for the figures, and for the mistakes on those shops
//! that are not held out.

mod shops;
mod zyte;

use std::io::Read;
use std::path::{Path, PathBuf};

use pricetrail_page::{Input, Mode, Offer, Outcome, Page};

#[derive(Clone, Copy, Default)]
struct Tally {
    right: u32,
    given: u32,
    labelled: u32,
}

impl Tally {
    fn add(&mut self, is_right: bool, is_given: bool, is_labelled: bool) {
        self.right += u32::from(is_right);
        self.given += u32::from(is_given);
        self.labelled += u32::from(is_labelled);
    }

    fn precision(self) -> f64 {
        f64::from(self.right) / f64::from(self.given)
    }

    fn recall(self) -> f64 {
        f64::from(self.right) / f64::from(self.labelled)
    }

    fn f1(self) -> f64 {
        2.0 * f64::from(self.right) / f64::from(self.given + self.labelled)
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { right, given, labelled } = self;
        write!(f, "{right} right of {given} given and {labelled} labelled, F1 {:.3}", self.f1())
    }
}

/// A folder of the corpus. Nothing without the corpus.
fn folder(name: &str) -> Option<PathBuf> {
    let Some(corpus) = std::env::var_os("PRICETRAIL_CORPUS") else {
        assert!(std::env::var_os("PRICETRAIL_NO_SKIP").is_none(), "PRICETRAIL_CORPUS is not set");
        eprintln!("SKIPPED: PRICETRAIL_CORPUS is not set");
        return None;
    };
    Some(Path::new(&corpus).join(name))
}

fn unzipped(path: PathBuf) -> Vec<u8> {
    let mut body = Vec::new();
    flate2::read::GzDecoder::new(std::fs::File::open(path).unwrap())
        .read_to_end(&mut body)
        .unwrap();
    body
}

/// The offers of a page that is read as a product's.
fn offers(url: &str, body: Vec<u8>) -> Vec<Offer> {
    let reading = pricetrail_auto::extract(&Page::new(&Input::sample(url, body), Mode::Read));
    if reading.outcome == Outcome::Offers { reading.offers } else { Vec::new() }
}

/// The page with its scripts and markup disabled, as a shop that has none would send it.
fn without_markup(body: Vec<u8>) -> Vec<u8> {
    // One character for each byte, since the pages are in many encodings.
    let mut text: String = body.into_iter().map(char::from).collect();
    for word in ["itemscope", "itemprop", "typeof", "og:price", "product:", "data-product"] {
        text = text.replace(word, "x");
    }
    let text = text.replace("<script", "<style media=print").replace("</script", "</style");
    text.chars().map(|c| c as u8).collect()
}
