//! The pipeline on the emulators of Cloud Storage and BigQuery.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};
use std::time::Duration;

use pricetrail_emulators::{BigQueryProject, Bucket, Call, Emulator, Fate, Proxy, unreliable};
use pricetrail_registry::Shard;
use pricetrail_testkit::{Output, Project, Server};
use serde_json::Value;

use crate::project;
use crate::serve::{Served, has_dbt};

/// A workspace whose stores are in a bucket.
struct Cloud {
    project: Project,
    bucket: Bucket,
}

impl Cloud {
    fn new() -> Option<Self> {
        let cloud = Self { project: project(), bucket: Bucket::new(Emulator::CloudStorage)? };
        cloud.settings("work", "");
        Some(cloud)
    }

    fn settings(&self, work: &str, more: &str) {
        let at = &self.bucket.location;
        self.project.settings(&format!(
            "[storage]\narchive = '{at}/archive'\nwork = '{at}/{work}'\n{more}"
        ));
    }

    fn proxy(&self, decide: impl FnMut(&Call) -> Fate + Send + 'static) -> Proxy {
        Proxy::start(&self.bucket.address, decide)
    }

    fn command(&self, address: &str, line: &str) -> Command {
        let mut command = self.project.command(line);
        command.envs(self.bucket.environment(address));
        command
    }

    #[track_caller]
    fn through(&self, proxy: &Proxy, line: &str) -> Output {
        Output::of(&mut self.command(&proxy.address, line)).exits(0)
    }

    #[track_caller]
    fn ok(&self, line: &str) -> Output {
        Output::of(&mut self.command(&self.bucket.address, line)).exits(0)
    }
}

/// Observations, in order, without what differs between two collections of the same pages.
fn timeless(outputs: impl IntoIterator<Item = Output>) -> Vec<String> {
    let without_time = |mut row: Value| {
        row.as_object_mut().unwrap().remove("captured_at").unwrap();
        row.to_string()
    };
    let mut rows: Vec<_> =
        outputs.into_iter().flat_map(|output| output.json()).map(without_time).collect();
    rows.sort();
    rows
}

/// The rows that one process collects from these sites into a folder.
fn rows_of_one_process(sites: &[(String, &Server)]) -> Vec<String> {
    let local = project();
    for (name, server) in sites {
        local.site(name, server, "");
    }
    local.ok("run");
    timeless([local.ok("rows --json")])
}

#[test]
fn run_reparse_and_audit_pass_through_lost_replies_and_server_errors() {
    let Some(cloud) = Cloud::new() else { return };
    let servers = [Server::with_products(12), Server::with_products(5)];
    let sites = [("a".to_owned(), &servers[0]), ("b".to_owned(), &servers[1])];
    for (name, server) in &sites {
        cloud.project.site(name, server, "");
    }
    // Every object is made by an upload whose reply is lost.
    let (mut uploaded, mut otherwise) = (BTreeSet::new(), unreliable(1, 10));
    let proxy = cloud.proxy(move |call| {
        match call.method == "POST" && uploaded.insert(call.target.clone()) {
            true => Fate::ReplyLost,
            false => otherwise(call),
        }
    });

    let captured = |output: Output| {
        output.json().iter().map(|site| site["captured"].as_u64().unwrap()).sum::<u64>()
    };
    assert_eq!(captured(cloud.through(&proxy, "run --json")), 17);
    assert_eq!(captured(cloud.through(&proxy, "run --json")), 0);
    assert_eq!(servers.each_ref().map(|server| server.hits("/p/").len()), [12, 5]);
    let rows = cloud.through(&proxy, "rows --json");
    assert_eq!(cloud.through(&proxy, "reparse --json").stdout, rows.stdout);
    cloud.through(&proxy, "audit").says("reproduced 17 of 17");
    assert_eq!(timeless([rows]), rows_of_one_process(&sites));
}

#[test]
fn reparsing_hides_the_latency_of_a_bucket() {
    let Some(cloud) = Cloud::new() else { return };
    let server = Server::with_products(80);
    cloud.project.site("shop", &server, "");
    cloud.ok("run");
    for line in ["reparse --jobs 1", "audit --jobs 1"] {
        let proxy = cloud.proxy(|_| Fate::Delayed(Duration::from_millis(50)));
        cloud.through(&proxy, line);
        let calls = proxy.calls();
        let pages = calls
            .iter()
            .filter(|(call, _)| call.target.contains(".gz?") && call.target.contains("%2Fraw%2F"));
        let alongside: Vec<_> = pages.map(|(call, _)| call.alongside).collect();
        assert_eq!(alongside.len(), 80, "{line} reads each page once");
        assert!(
            alongside.iter().any(|&others| others >= 8),
            "{line} waits for each page: {alongside:?}"
        );
    }
}

#[test]
fn four_shards_with_one_killed_give_the_rows_of_one_process_at_each_hosts_rate() {
    const DELAY: Duration = Duration::from_millis(200);
    let Some(cloud) = Cloud::new() else { return };
    let shards = ["0/4", "1/4", "2/4", "3/4"];
    let host_for = |shard: &str| {
        let owns = |server: &Server| {
            shard.parse::<Shard>().unwrap().owns(&server.origin["http://".len()..])
        };
        std::iter::repeat_with(|| Server::with_products(8)).find(owns).unwrap()
    };
    let servers = shards.map(host_for);
    // Two sites on each host, as for two countries.
    let sites: Vec<_> = (0..8).map(|number| (format!("s{number}"), &servers[number % 4])).collect();
    for (name, server) in &sites {
        cloud.project.site(name, server, &format!("page_delay = '{}ms'", DELAY.as_millis()));
    }

    let proxy = cloud.proxy(unreliable(2, 20));
    let [mut killed, others @ ..] = shards.map(|shard| {
        let mut command = cloud.command(&proxy.address, &format!("run --shard {shard}"));
        command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
    });
    while servers[0].hits("/p/").len() < 6 {
        assert!(killed.try_wait().unwrap().is_none(), "the shard ended too soon");
        std::thread::sleep(Duration::from_millis(10));
    }
    killed.kill().unwrap();
    killed.wait().unwrap();
    // It has to wait until the dead process's leases expire.
    cloud.through(&proxy, "run --shard 0/4").says("waiting");
    for other in others {
        let output = other.wait_with_output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    for server in &servers {
        let hits = server.hits("/p/");
        assert!(hits.windows(2).all(|pair| pair[1].at - pair[0].at >= DELAY / 2), "{hits:?}");
    }
    let each_shard =
        |line: &str| shards.map(|shard| cloud.ok(&format!("{line} --json --shard {shard}")));
    let audited =
        each_shard("audit").map(|output| output.json()[0]["reproduced"].as_u64().unwrap());
    assert_eq!(audited.iter().sum::<u64>(), 64);
    let expected = rows_of_one_process(&sites);
    assert_eq!(timeless([cloud.ok("rows --json")]), expected);
    assert_eq!(timeless(each_shard("reparse")), expected);
}

#[test]
fn run_ends_by_loading_unless_it_is_one_shard_of_several() {
    let (Some(cloud), Some(bigquery)) = (Cloud::new(), BigQueryProject::new()) else { return };
    let server = Server::with_products(3);
    let settings = format!("[bigquery]\n{}", bigquery.settings(&bigquery.address));
    cloud.settings("work", &settings);
    cloud.project.site("first", &server, "");
    for shard in ["0/2", "1/2"] {
        assert!(!cloud.ok(&format!("run --shard {shard}")).stderr.contains("BigQuery"));
    }
    assert_eq!(cloud.ok("load --json").json()[0]["rows"]["observations"], 3);

    cloud.settings("a-new-work-store", &settings);
    cloud.project.site("second", &server, "");
    cloud.ok("run").says("into BigQuery");
    cloud.ok("load --all").says("nothing new");
    let rows = cloud.ok("rows --json").json();
    let stored: BTreeSet<_> =
        rows.iter().map(|row| row["observation_id"].as_str().unwrap().to_owned()).collect();
    let loaded = bigquery.sql("SELECT observation_id FROM pricetrail.observations ORDER BY 1");
    assert_eq!((stored.len(), loaded), (6, Vec::from_iter(stored)));
}

#[test]
fn load_needs_bigquery_and_an_archive_in_cloud_storage() {
    let project = project();
    project.ok("load").says("Parquet batches");
    project.settings("[bigquery]\nproject = 'p'\nlocation = 'EU'\nendpoint = 'http://127.0.0.1:9'");
    project.run("load").exits(2).says("gs://");
    project.settings("[bigquery]\nproject = 'p'\nlocation = 'EU'\ndataset = 'a`b'");
    project.run("load").exits(2).says("a dataset's name");
}

#[test]
fn the_dashboard_fetches_a_bucket_s_views_once_and_writes_nothing() {
    let Some(cloud) = Cloud::new().filter(|_| has_dbt()) else { return };
    let server = Server::with_products(3);
    cloud.project.site("shop", &server, "");
    cloud.ok("run");
    cloud.ok("transform");
    let (calls, made) = std::sync::mpsc::channel();
    let proxy = cloud.proxy(move |call| {
        calls.send(format!("{} {}", call.method, call.target)).ok();
        Fate::Served
    });
    let served = Served::of(cloud.command(&proxy.address, "serve"));
    assert!(made.try_iter().filter(|call| call.contains("dash_history")).count() == 1);

    for offer in served.items("offers?sort=highest_price") {
        let (id, price) =
            (offer["observation_id"].as_str().unwrap(), offer["price"].as_str().unwrap());
        served.get(&format!("/evidence/{id}?reparse=now")).says(price).says("Reproduced");
        served.get("/").is(200);
    }
    let later: Vec<String> = made.try_iter().collect();
    assert!(
        later.len() > 3
            && later.iter().all(|call| call.starts_with("GET") && !call.contains("dash_")),
        "{later:?}"
    );
}
