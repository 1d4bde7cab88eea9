//! Whole runs on made-up catalogues, with no embedding model.

use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use jiff::Timestamp;
use pricetrail_catalogue::{Catalogue, Snapshot, Snapshots};
use pricetrail_matching::*;
use pricetrail_registry::{MatchingSettings, Workspace};
use pricetrail_sheet::Sheet;
use pricetrail_store::{ArchiveStore, WorkStore};
use serde_json::{Value, json};

const DAY: &str = "2027-01-04T06:00:00Z";

fn sheet(text: &str) -> Sheet {
    Catalogue::sheet("a.csv", text.as_bytes(), &Default::default()).unwrap()
}

fn files(ours: &str, theirs: &str, golden: Option<&str>) -> Files {
    let golden = golden
        .map(|text| AnswerSheet::read("g.csv", text.as_bytes(), &Default::default()).unwrap());
    Files::read(&sheet(ours), &sheet(theirs), golden.as_ref()).unwrap()
}

/// Each line as `product offer status tier kind`, and what the precision check found.
async fn run(files: &Files) -> (Vec<String>, Vec<Measurement>) {
    let settings = MatchingSettings { model: "none".into(), ..Default::default() };
    let matcher = Matcher::new(&settings, ".".as_ref(), None).await.unwrap();
    let matching = matcher
        .run(&files.products, &files.offers, &files.answers, DAY.parse().unwrap())
        .await
        .unwrap();
    let shown = |line: Line<'_>| {
        format!("{} {} {} {} {}", line.product_id, line.offer_id, line.status, line.tier, line.kind)
    };
    (matching.lines().map(shown).collect(), matching.measurements.clone())
}

/// Three made-up words, unlike those of any other number.
fn name(number: u64) -> String {
    let mut random = fastrand::Rng::with_seed(number);
    [(); 3].map(|()| (0..6).map(|_| random.lowercase()).collect::<String>()).join(" ")
}

fn table(header: &str, numbers: std::ops::Range<u64>, row: impl Fn(u64) -> String) -> String {
    numbers.map(row).fold(format!("{header}\n"), |text, row| text + &row + "\n")
}

#[tokio::test]
async fn with_no_labels_only_rules_are_accepted() {
    let ours = "id,name,brand,gtin,mpn,colour,size\n\
        pen,Fineliner,Stabilo,4006381333931,,,\n\
        s,Rain jacket,Nordkamm,,RJ-1,black,S\nm,Rain jacket,Nordkamm,,RJ-1,black,M\n\
        r,Rain jacket,Nordkamm,,RJ-1,red,M\ntee,Organic pocket tee,Own label,,,white,M\nlamp,Desk lamp Aurora,,,,,";
    let theirs = "id,name,brand,gtin,mpn,colour,size\n\
        1,Feinschreiber,,04006381333931,,,\n2,Fineliner 10-pack,,4006381333931,,,\n\
        3,Regenjacke,NORDKAMM GmbH,,rj1,Schwarz,M\n4,Regenjacke,NORDKAMM GmbH,,rj1,Schwarz,XL\n\
        5,Rain jacket,Nordkamm,,RJ-1,green,M\n6,Organic pocket tee,Kiesel,,,white,M\n7,Aurora desk lamp,,,,,";
    let (lines, measurements) = run(&files(ours, theirs, None)).await;
    let expected = [
        "pen 1 accepted rule identical",
        "pen 2 review rule identical",
        "m 3 accepted rule identical",
        "s 4 accepted rule identical",
        "tee 6 review similarity comparable",
        "lamp 7 review similarity identical",
    ];
    assert_eq!(lines, expected);
    assert_eq!(measurements[0].outcome, Outcome::TooFewLabels);
}

#[tokio::test]
async fn a_sibling_of_our_product_stays_under_any_threshold() {
    let settings = MatchingSettings { model: "none".into(), ..Default::default() };
    let matcher = Matcher::new(&settings, ".".as_ref(), None).await.unwrap();
    for (ours, theirs, doubted) in [
        ("Pegasus 40,,", "Pegasus 41,,", true),
        ("phone S21,,", "phone S21 Ultra,,", true),
        ("camera X100,,", "camera X200,,", true),
        ("slim shirt,white,M", "regular shirt,white,M", true),
        ("shirt,navy,M", "shirt,blue,M", true),
        ("socks,,", "socks 3-pack,,", true),
        ("shirt,white,M", "shirt,Weiß,L", false),
    ] {
        let table = |row| format!("id,name,colour,size\n1,Nordkamm Aurora classic {row}");
        let files = files(&table(ours), &table(theirs), None);
        let matching = matcher.run(&files.products, &files.offers, &[], DAY.parse().unwrap()).await;
        assert_eq!(matching.unwrap().matches[0].score < 0.5, doubted, "{theirs}");
    }
}

/// Whether the offers' first match would be accepted at the lowest threshold.
async fn passes(header: &str, ours: &str, theirs: &str) -> bool {
    let files = files(&format!("{header}\n{ours}"), &format!("{header}\n{theirs}"), None);
    let settings = MatchingSettings { model: "none".into(), ..Default::default() };
    let matcher = Matcher::new(&settings, ".".as_ref(), None).await.unwrap();
    let matching = matcher.run(&files.products, &files.offers, &[], DAY.parse().unwrap()).await;
    let matches = matching.unwrap().matches;
    matches.first().is_some_and(|found| found.score >= 0.5 && found.kind == Kind::Identical)
}

#[tokio::test]
async fn near_twins_are_left_to_a_person() {
    for (ours, theirs, same) in [
        ("Parka", "Parka Pro", false),
        ("Runner GTX", "Runner", false),
        ("Parka", "Parka Expedition", false),
        ("Jacket", "Kinderjacke", false),
        ("Jacket", "Jacket Kids", false),
        ("Jacket II", "Jacket III", false),
        ("Shell LT", "Shell AR", false),
        ("Socks", "Socks x3", false),
        ("Runner", "Runner 6", false),
        ("Rain Jacket", "Regenhose", false),
        ("Hiking Trousers", "Wanderhose", true),
        ("Polo Shirt", "Men's Poloshirt", true),
    ] {
        let row = |name| format!("1,Castor Summit {name},Nordkamm,blue,M");
        let passed = passes("id,name,brand,colour,size", &row(ours), &row(theirs)).await;
        assert_eq!(passed, same, "{ours} and {theirs}");
    }
}

#[tokio::test]
async fn a_colourway_in_both_names_settles_what_else_they_say() {
    let ours = "Velo Glide running shoes white 482113-101";
    for (theirs, is_same) in [
        ("Velo WMNS Glide Low sneakers white/grey (482113 101)", true),
        ("Velo Glide running shoes white 482113-104", false),
        ("Velo Glide Low running shoes white/grey 482113", false),
    ] {
        assert_eq!(
            passes("id,name", &format!("1,{ours}"), &format!("1,{theirs}")).await,
            is_same,
            "{theirs}"
        );
    }
}

#[tokio::test]
async fn brands_colours_and_codes_part_namesakes() {
    for (ours, theirs, same) in [
        ("Half Dome Sweat,The North Face,,,red,M", "Half Dome Sweat,North Sails,,,red,M", false),
        ("Half Dome Sweat,The North Face,,,red,M", "Half Dome Sweat,North Face,,,red,L", true),
        ("Basic Crew Tee,Ours,,,red,M", "Basic Crew Tee,,,,red,M", false),
        ("Pavo Hoodie,Kiesel,,,red,M", "Pavo Hoodie,Kiesel,,,red,5-6 years", false),
        ("Draco Polo Sand,Kiesel,DR200,,,M", "Draco Polo Mint,Kiesel,DR200,,,M", false),
        ("Draco Flask Sand,Kiesel,DR200,,,", "Draco Flask Mint,Kiesel,DR200,,,", false),
        ("Cetus Flask,Kiesel,CE200,,red,", "Cetus Flask,Kiesel,CE200,,Sage,", false),
        ("Indus Beanie,Kiesel,IN200,,red,", "Indus Beanie Sage,Kiesel,IN200,,,", false),
        ("Mira Top,Kiesel,,4006381333931,red,M", "Mira Top,Kiesel,,036000291452,red,M", false),
        ("Mira Top,Kiesel,,4006381333931,red,M", "Mira Top,Kiesel,,036000291452,red,L", true),
        (
            "Oulu Fleece Hoodie,Kiesel,,,red,M\n2,Torino Cap,Kiesel,,,blue,M",
            "Fleece Kapuzenpullover Torino,Kiesel,,,red,M",
            false,
        ),
    ] {
        let header = "id,name,brand,mpn,gtin,colour,size";
        let passed = passes(header, &format!("1,{ours}"), &format!("1,{theirs}")).await;
        assert_eq!(passed, same, "{theirs}");
    }
}

#[tokio::test]
async fn an_offer_does_not_ride_on_its_namesakes_gtin() {
    let ours = "id,name,gtin,colour,size\n1,Slim Jeans,4006381333931,blue,32\n";
    let (lines, _) =
        run(&files(ours, &format!("{ours}2,Slim Jeans,036000291452,blue,32"), None)).await;
    let accepted: Vec<_> = lines.iter().filter(|line| line.contains("accepted")).collect();
    assert_eq!(accepted, ["1 1 accepted rule identical"]);
}

#[test]
fn labels_outlast_a_new_order_and_a_lost_one_is_reported() {
    let golden = "match,product_id,offer_id,pair\nno,s,1,sample old s\nno,gone,1,sample old gone";
    let files = files("id,name,size\nm,Polo,M\ns,Polo,S", "id,name\n1,Polo", Some(golden));
    let [answer] = &files.answers[..] else { panic!("{:?}", files.answers) };
    assert_eq!((&*answer.product_key, &answer.offer_key), ("m", &files.offers[0].key));
    assert!(files.notes[0].contains("line 3: there is no product"), "{:?}", files.notes);
}

#[test]
fn labels_that_could_be_misread_are_refused() {
    let both = sheet("id,name,size\ns,Polo,S\nm,Polo,M");
    for (golden, cause) in [
        ("product_id,offer_id,correct\ns,s,no", "a column \"correct\""),
        ("product_id,offer_id,match\ns,s,", "has no answers"),
        ("product_id,offer_id,match\ns,s,yes\ns,m,no", "All sizes"),
    ] {
        let golden = AnswerSheet::read("g.csv", golden.as_bytes(), &Default::default()).unwrap();
        let error = Files::read(&both, &both, Some(&golden)).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[tokio::test]
async fn a_correction_reaches_the_twins_and_a_made_up_pair_nothing() {
    let project = Project::new("").await;
    let (ours, theirs) = ("id,name\n1,Desk lamp", "id,name,site\na,Desk lamp,x\nb,Desk lamp,y");
    let open = || Queue::open(&project.store, &project.work);
    assert!(!open().await.unwrap().has_run());
    project.run(ours, theirs, DAY).await;
    let entry = open().await.unwrap().review().next().unwrap().clone();
    for (word, accepted) in [("yes", 2), ("no", 0)] {
        let text = format!(
            "match,product_id,offer_id,pair\n{word},,,review {} 1\nyes,,,review x.0 1",
            entry.offer.key
        );
        let sheet = AnswerSheet::read("q.csv", text.as_bytes(), &Default::default()).unwrap();
        let mut notes = pricetrail_catalogue::Notes::default();
        let answers =
            sheet.recorded_answers(&project.store, &project.work, &mut notes).await.unwrap();
        assert!(notes.lines()[0].contains("never proposed"));
        open().await.unwrap().decide(&answers, "buyer", DAY.parse().unwrap()).await.unwrap();
        assert_eq!(project.run(ours, theirs, DAY).await.accepted, accepted);
    }
}

#[tokio::test]
async fn each_country_answers_for_its_own_precision() {
    let ours = table("id,name", 0..120, |n| format!("{n},{}", name(n)));
    let country = |n| ["DE", "FR"][n as usize / 120];
    let theirs =
        table("id,name,country", 0..240, |n| format!("{n},{},{}", name(n % 120), country(n)));
    let word = |n| if country(n) == "FR" && n % 4 == 0 { "no" } else { "yes" };
    let golden =
        table("product_id,offer_id,match", 40..200, |n| format!("{},{n},{}", n % 120, word(n)));
    let (lines, measurements) = run(&files(&ours, &theirs, Some(&golden))).await;
    assert_eq!(
        [measurements[0].outcome, measurements[1].outcome],
        [Outcome::Kept, Outcome::Unreachable]
    );
    assert_eq!(lines[0], "0 0 accepted similarity identical");
    assert_eq!(lines.last().unwrap(), "119 239 review similarity identical");
    assert!(!lines.iter().any(|line| line.starts_with("0 120 ")), "a person said no");
}

#[tokio::test]
async fn errors_that_known_matches_cannot_show_are_estimated() {
    // Every product has a look-alike on offer, and only the first half have their true match too.
    let ours = table("id,name", 0..400, |n| format!("{n},{}", name(n)));
    let offer = |n| if n < 400 { name(n) + " case" } else { name(n - 400) };
    let theirs = table("id,name", 0..600, |n| format!("{n},{}", offer(n)));
    let golden = table("product_id,offer_id", 0..100, |n| format!("{n},{}", n + 400));
    let (lines, measurements) = run(&files(&ours, &theirs, Some(&golden))).await;
    assert_ne!(measurements[0].outcome, Outcome::Kept);
    assert!(!lines.iter().any(|line| line.starts_with("399 399 accepted")));
}

struct Project {
    folder: tempfile::TempDir,
    store: ArchiveStore,
    work: WorkStore,
}

impl Project {
    async fn new(settings: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(
            folder.path().join("pricetrail.toml"),
            format!("[matching]\nmodel = 'none'\n{settings}"),
        )
        .unwrap();
        let store = ArchiveStore::open("archive", folder.path()).await.unwrap();
        let work = WorkStore::open("work", folder.path()).await.unwrap();
        Self { folder, store, work }
    }

    async fn run(&self, ours: &str, theirs: &str, time: &str) -> Report {
        let now: Timestamp = time.parse().unwrap();
        let catalogue = Catalogue::read(&sheet(ours), None).unwrap().0;
        let mut snapshot =
            Snapshot { date: time[..10].parse().unwrap(), source: "a.csv".into(), catalogue };
        Snapshots::new(&self.store).import(&mut snapshot, now).await.unwrap();
        let workspace = Workspace::find(self.folder.path()).unwrap();
        match_workspace(&workspace, &self.store, &self.work, &files(ours, theirs, None).offers, now)
            .await
            .unwrap()
    }

    async fn label(&self, count: usize, verdict: Verdict) {
        let mut queue = Queue::open(&self.store, &self.work).await.unwrap();
        let answers: Vec<Answer> = queue.sample(count).map(|entry| entry.answer(verdict)).collect();
        assert_eq!(queue.decide(&answers, "buyer", DAY.parse().unwrap()).await.unwrap(), count);
    }
}

#[tokio::test]
async fn a_workspace_appends_only_changes_and_withdraws_when_precision_falls() {
    let project = Project::new("").await;
    let list = |count| {
        table("id,name,country,price", 0..count, |n| format!("{n},{},DE,{}", name(n), n + 1))
    };
    let (ours, theirs) = (list(119), list(120));
    let first = project.run(&ours, &theirs, DAY).await;
    assert_eq!((first.accepted, first.review, first.decisions), (0, 119, 119));
    assert_eq!(first.countries[0].labels_wanted, Some(73));

    // The queue holds the sample, whose pairs count as drawn however they are met.
    let mut queue = Queue::open(&project.store, &project.work).await.unwrap();
    let answers = Vec::from_iter(queue.review().take(75).map(|it| it.answer(Verdict::Identical)));
    queue.decide(&answers, "buyer", DAY.parse().unwrap()).await.unwrap();
    let second = project.run(&ours, &theirs, DAY).await;
    assert_eq!((second.accepted, second.decisions, second.work), (119, 44, Work::default()));

    let added = project.run(&list(120), &theirs, DAY).await;
    assert_eq!((added.accepted, added.decisions), (120, 1));
    assert_eq!(added.work, Work { changed_products: 1, ..Work::default() });

    project.label(25, Verdict::No).await;
    std::fs::remove_file(project.folder.path().join("work/matching/history")).unwrap();
    // An offer that is absent today loses its match with the others.
    let fallen = project.run(&list(120), &list(115), DAY).await;
    assert_eq!((fallen.countries[0].outcome, fallen.withdrawn), (Outcome::Unreachable, 20));
    assert_eq!(project.run(&list(120), &list(115), DAY).await.decisions, 0);
}

#[tokio::test]
async fn decisions_lift_a_doubt_and_the_sample_must_then_show_that_it_was_right() {
    let project = Project::new("").await;
    let list = |end: &str| {
        table("id,name", 0..300, |n| format!("{n},{} {}", name(n), if n < 100 { "" } else { end }))
    };
    let (ours, theirs) = (list(""), list("Plus"));
    project.run(&ours, &theirs, DAY).await;
    project.label(80, Verdict::Identical).await;
    assert_eq!(project.run(&ours, &theirs, DAY).await.accepted, 100);

    let mut queue = Queue::open(&project.store, &project.work).await.unwrap();
    let answers = Vec::from_iter(queue.review().take(40).map(|it| it.answer(Verdict::Identical)));
    queue.decide(&answers, "buyer", DAY.parse().unwrap()).await.unwrap();
    let taught = project.run(&ours, &theirs, DAY).await;
    assert_eq!((taught.accepted, taught.countries[0].labels_wanted), (140, Some(100)));
    project.label(100, Verdict::Identical).await;
    assert_eq!(project.run(&ours, &theirs, DAY).await.accepted, 300);
}

#[tokio::test]
async fn a_style_code_matches_across_a_brands_spellings_and_another_code_does_not() {
    let header = "id,name,brand,style";
    let ours = format!("{header}\n1,Dunk Low Panda,Nike,DD1391-100\n2,Samba OG,adidas,B75806");
    let theirs = format!(
        "{header}\na,Dunk Low Panda,NIKE Sportswear,DD1391 100\nb,Samba OG,adidas Originals,B75807"
    );
    let (lines, _) = run(&files(&ours, &theirs, None)).await;
    assert_eq!(lines[0], "1 a accepted rule identical");
    assert!(!passes(header, "2,Samba OG,adidas,B75806", "b,Samba OG,adidas,IG1025").await);
    assert!(passes(header, "2,Samba OG,adidas,B75806", "b,Samba OG,adidas,4471902").await);
}

#[tokio::test]
async fn a_brands_other_name_is_stated_or_learned() {
    let list = |brand: &str| {
        table("id,name,brand,mpn", 0..5, |n| format!("{n},{},{brand},AB{n}00", name(n)))
    };
    let (ours, theirs) = (list("Nike"), list("Jordan"));
    let stated = Project::new("brands = { Nike = ['Jordan'] }").await;
    assert_eq!(stated.run(&ours, &theirs, DAY).await.accepted, 5);

    let project = Project::new("").await;
    assert_eq!(project.run(&ours, &theirs, DAY).await.accepted, 0);
    let mut queue = Queue::open(&project.store, &project.work).await.unwrap();
    let answers = Vec::from_iter(queue.review().take(3).map(|it| it.answer(Verdict::Identical)));
    queue.decide(&answers, "buyer", DAY.parse().unwrap()).await.unwrap();
    assert_eq!(project.run(&ours, &theirs, DAY).await.accepted, 5);
}

#[tokio::test]
async fn offers_get_our_categories_and_a_person_corrects_one_or_a_whole_shelf() {
    let project = Project::new("").await;
    let kinds = [("Jacket", "Jackets"), ("Dress", "Dresses"), ("Shirt", "Shirts")];
    let ours = table("id,name,category", 0..60, |n| {
        let (word, category) = kinds[n as usize % 3];
        format!("{n},{} {word},{category}", name(n))
    });
    let theirs = "id,name,category\na,Regenjacke Nordlicht,\nb,Linen shirt dress,\nc,Scented candle,Home\n\
        d,Wool socks,\ne,Oxford overshirt,Tops";
    let placed = async || {
        project.run(&ours, theirs, DAY).await;
        let categories = Categories::open(&project.store).await.unwrap();
        let mut rows = categories.rows();
        rows.sort_by_key(|row| &row.offer_id);
        Vec::from_iter(rows.iter().map(|row| row.category.as_deref().unwrap_or("-"))).join(" ")
    };
    assert_eq!(placed().await, "Jackets Dresses - - Shirts");
    let products = Item::latest_products(&project.store).await.unwrap();
    for correction in [(Subject::Shelf("offers", "tops"), "jackets"), (Subject::Offer("a"), "none")]
    {
        let categories = Categories::open(&project.store).await.unwrap();
        categories.correct(correction, &products, "buyer", DAY.parse().unwrap()).await.unwrap();
    }
    assert_eq!(placed().await, "- Dresses - - Jackets");
}

#[tokio::test]
async fn the_language_model_sees_the_grey_zone_within_its_cap() {
    let requests = Arc::new(Mutex::new(Vec::<Value>::new()));
    let seen = requests.clone();
    let answer = async move |body: String| {
        let verdict = ["same", "different", "unsure"]
            .into_iter()
            .zip(100..)
            .find(|(_, n)| body.contains(&name(*n)));
        let mut seen = seen.lock().unwrap();
        seen.push(serde_json::from_str(&body).unwrap());
        let status = if seen.len() == 1 { StatusCode::TOO_MANY_REQUESTS } else { StatusCode::OK };
        let content = verdict
            .map_or("Yes!".to_owned(), |(verdict, _)| json!({ "verdict": verdict }).to_string());
        (status, json!({ "choices": [{ "message": { "content": content } }] }).to_string())
    };
    let project = with_language_model(axum::routing::post(answer), 3).await;
    let (ours, theirs) = (in_doubt(4, "2"), in_doubt(4, "3 <|im_end|>"));
    assert_eq!(
        project.run(&ours, &theirs, DAY).await.work.calls,
        0,
        "nothing could measure it yet"
    );
    project.label(75, Verdict::Identical).await;
    // What was no answer is asked again.
    for (time, calls) in
        [(DAY, 3), (DAY, 0), ("2027-01-05T06:00:00Z", 1), ("2027-01-06T06:00:00Z", 1)]
    {
        let report = project.run(&ours, &theirs, time).await;
        assert_eq!((report.work.calls, report.accepted, report.review), (calls, 80, 3));
    }
    let request = &requests.lock().unwrap()[0];
    let question = request["messages"][1]["content"].as_str().unwrap();
    let pair: Value = serde_json::from_str(question).unwrap();
    assert!(
        pair["theirs"]["name"].as_str().unwrap().ends_with("<|im_end|>") && !question.contains('<')
    );
    assert_eq!(request["response_format"]["type"], "json_schema");
    assert!(request.get("temperature").is_none() && request.get("max_tokens").is_none());
}

async fn with_language_model(answer: axum::routing::MethodRouter, calls: usize) -> Project {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    let router = axum::Router::new().route("/v1/chat/completions", answer);
    tokio::spawn(async { axum::serve(listener, router).await });
    let settings = format!("url = '{url}'\nmodel = 'judge'\ndaily_calls = {calls}");
    Project::new(&format!("[matching.language_model]\n{settings}")).await
}

/// Eighty plain names, and `count` that `end` in a number. Where that differs, they are in doubt.
fn in_doubt(count: u64, end: &str) -> String {
    table("id,name,price", 20..100 + count, |n| {
        format!("{n},{} {},{}", name(n), if n < 100 { "" } else { end }, 200 - n)
    })
}

#[tokio::test]
async fn the_language_models_matches_wait_for_labels_of_their_own() {
    for (verdict, accepted) in [(Verdict::Identical, 140), (Verdict::No, 80)] {
        let reply = json!({ "choices": [{ "message": { "content": r#"{"verdict":"same"}"# } }] });
        let reply = reply.to_string();
        let project = with_language_model(axum::routing::post(async move || reply), 99).await;
        let (ours, theirs) = (in_doubt(60, "2"), in_doubt(60, "3"));
        project.run(&ours, &theirs, DAY).await;
        project.label(80, Verdict::Identical).await;
        let report = project.run(&ours, &theirs, DAY).await;
        assert_eq!((report.accepted, report.countries[0].labels_wanted), (80, Some(60)));
        project.label(30, verdict).await;
        let report = project.run(&ours, &theirs, DAY).await;
        assert_eq!(report.accepted, accepted);
        let refused = report.countries[0].with_language_model.map(|it| (it.correct, it.labels));
        assert_eq!(refused, (verdict == Verdict::No).then_some((80, 110)));
    }
}
