//! Runs a few seeds, or those of `PRICETRAIL_SEEDS`, such as `17`, `0..200` or `17,40..50`.

use std::sync::LazyLock;

use pricetrail_simulation::{Conduct, Tally, Verdict, simulate};
use pricetrail_testkit::skip;

/// All but the first have something rare, such as a change of origin or an error after held rows.
const DEFAULT_SEEDS: &str = "0,1,8006,9054,9084,9108,9182";
/// The seeds of the operators who let wrong prices through.
const UNGUARDED: u64 = 900_000;
const CREDULOUS: u64 = 900_001;
/// Fewer rows than this say little about a share of 1%.
const ENOUGH_ROWS: usize = 10_000;

fn seeds() -> Vec<u64> {
    let text = std::env::var("PRICETRAIL_SEEDS").unwrap_or(DEFAULT_SEEDS.into());
    let number = |text: &str| text.parse::<u64>().expect("PRICETRAIL_SEEDS lists N or A..B");
    let range = |part: &str| match part.split_once("..") {
        Some((first, end)) => number(first)..number(end),
        None => number(part)..number(part) + 1,
    };
    text.split(',').flat_map(range).collect()
}

/// The verdicts of some seeds. All tests share one simulation, and so its runs of dbt.
fn verdicts(wanted: &[u64]) -> Option<Vec<&'static Verdict>> {
    static ALL: LazyLock<Vec<Verdict>> = LazyLock::new(|| {
        let careless = [(UNGUARDED, Conduct::Unguarded), (CREDULOUS, Conduct::Credulous)];
        let all = seeds().into_iter().map(|seed| (seed, Conduct::Careful)).chain(careless);
        let runtime = tokio::runtime::Runtime::new().expect("a runtime starts");
        runtime.block_on(simulate(all)).expect("the simulation runs to its end")
    });
    if std::env::var_os("PRICETRAIL_DBT").is_none() {
        skip("PRICETRAIL_DBT names no dbt");
        return None;
    }
    Some(ALL.iter().filter(|verdict| wanted.contains(&verdict.seed)).collect())
}

fn assert_caught(seed: u64, kinds: &[&str]) {
    let Some(verdicts) = verdicts(&[seed]) else { return };
    let failures = Vec::from_iter(verdicts.iter().flat_map(|verdict| &verdict.failures));
    for kind in kinds {
        assert!(
            failures.iter().any(|failure| failure.starts_with(kind)),
            "no {kind} among {} failures",
            failures.len()
        );
    }
}

#[test]
fn all_that_is_reported_is_true_and_nothing_true_is_hidden() {
    let Some(verdicts) = verdicts(&seeds()) else { return };
    let total: Tally = verdicts.iter().map(|verdict| verdict.tally.clone()).sum();
    println!("{total:#?}\n{:.2}% of the right rows were held.", 100.0 * total.share_held());

    let failed = verdicts.iter().filter(|verdict| !verdict.failures.is_empty());
    let failed = Vec::from_iter(failed.map(ToString::to_string));
    assert!(failed.is_empty(), "\n{}", failed.join("\n"));
    assert!(total.reported > 0 && total.recommendations > 0, "nothing was checked");
    assert!(total.right_rows < ENOUGH_ROWS || total.share_held() <= 0.01);
}

#[test]
fn the_checker_fails_when_no_move_in_price_is_held() {
    // Advice ignores prices that are this far from the retailer's own.
    assert_caught(UNGUARDED, &["wrong price", "false change", "false alert"]);
}

#[test]
fn the_checker_fails_when_every_held_row_is_released() {
    assert_caught(CREDULOUS, &["wrong price", "false change", "false alert", "unsound advice"]);
}
