//! robots.txt: the public conformance cases, real files, and what those leave out.

use base64::prelude::{BASE64_STANDARD, Engine};
use pricetrail_http::robots::{MAX_BYTES, Robots};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

fn parse(file: &str) -> Robots {
    Robots::parse(file.as_bytes(), "Pricetrail")
}

#[test]
fn passes_every_standard_case() {
    let Some(folder) = pricetrail_testkit::corpus("robots") else { return };
    let cases = std::fs::read_to_string(folder.join("conformance.jsonl")).unwrap();
    let cases = cases.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let standard: Vec<_> = cases.filter(|case| case["kind"] == "standard").collect();
    assert_eq!(standard.len(), 378);
    for case in standard {
        let text = |key: &str| case[key].as_str().unwrap();
        let file = match case["robots_base64"].as_str() {
            Some(bytes) => BASE64_STANDARD.decode(bytes).unwrap(),
            None => text("robots").into(),
        };
        let path = format!("/{}", text("url").splitn(4, '/').nth(3).unwrap_or_default());
        let allowed = Robots::parse(&file, text("user_agent")).allows(&path);
        assert_eq!(case["allowed"], allowed, "{case}");
    }
}

#[test]
fn real_files_mean_the_same_with_a_bom_and_other_line_ends() {
    let Some(folder) = pricetrail_testkit::corpus("robots/real") else { return };
    for entry in folder.read_dir().unwrap() {
        let file = std::fs::read(entry.unwrap().path()).unwrap();
        let file = String::from_utf8_lossy(&file);
        let resaved =
            format!("\u{feff}{}", file.trim_start_matches('\u{feff}').replace('\n', "\r"));
        assert_eq!(format!("{:?}", parse(&file)), format!("{:?}", parse(&resaved)));
    }
}

#[test]
fn a_crawl_delay_speaks_to_the_names_above_it() {
    for (file, milliseconds) in [
        ("User-agent: *\nCrawl-delay: 1.5", 1500),
        ("User-agent: *\ncrawl-delay : 0,5 seconds", 500),
        ("User-agent: Other\nCrawl-delay: 90\n\nUser-agent: *\nDisallow: /a", 0),
        ("User-agent: *\nCrawl-delay: 2\n\nUser-agent: Other\nCrawl-delay: 90", 2000),
        (
            "User-agent: *\nCrawl-delay: 9\nAllow: /\nUser-agent: pricetrail/0.1\nCrawl-delay: 3",
            3000,
        ),
        ("User-agent: *\nCrawl-delay: -4\nCrawl-delay: NaN", 0),
    ] {
        assert_eq!(parse(file).crawl_delay().as_millis(), milliseconds, "{file}");
    }
}

#[test]
fn no_spelling_of_a_path_escapes_a_disallow() {
    for (pattern, path) in [
        ("/%7Ejoe", "/~joe"),
        ("/~joe", "/%7ejoe"),
        ("/größe", "/gr%c3%b6%c3%9fe"),
        ("/a b", "/a%20b"),
        ("/a-%2A.html", "/a-*.html"),
        ("/*?q='", "/x?q=%27"),
    ] {
        assert!(!parse(&format!("User-agent: *\nDisallow: {pattern}")).allows(path), "{pattern}");
    }
    assert!(parse("User-agent: *\nDisallow: /a/b").allows("/a%2Fb"));
}

#[test]
fn a_rule_that_the_size_limit_cuts_is_dropped() {
    let head = "User-agent: *\nDisallow: /\n#";
    let padding = "x".repeat(MAX_BYTES - head.len() - "\nAllow: /".len());
    assert!(!parse(&format!("{head}{padding}\nAllow: /public")).allows("/private"));
}

fn matches_by_backtracking(pattern: &[u8], path: &[u8]) -> bool {
    match pattern {
        [] => true,
        [b'$'] => path.is_empty(),
        [b'*', rest @ ..] => (0..=path.len()).any(|at| matches_by_backtracking(rest, &path[at..])),
        [byte, rest @ ..] => {
            path.first() == Some(byte) && matches_by_backtracking(rest, &path[1..])
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 3000, ..Default::default() })]

    #[test]
    fn wildcards_agree_with_the_plain_definition(pattern in "/[ab*]{0,6}\\$?", path in "/[ab]{0,7}") {
        let allowed = parse(&format!("User-agent: *\nDisallow: {pattern}")).allows(&path);
        prop_assert_eq!(!allowed, matches_by_backtracking(pattern.as_bytes(), path.as_bytes()));
    }
}
