//! Whatever stops a run, the next one finishes the period.
#![cfg(unix)]

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use pricetrail_model::{CaptureId, Request};
use pricetrail_testkit::{Project, Server, product};

use crate::{project, shop};

const PAGES: usize = 40;

/// A site that resets, stalls, truncates and answers 5xx, and notes each request for a page that
/// the archive already had.
struct Hostile {
    origin: String,
    calm: AtomicBool,
    random: Mutex<fastrand::Rng>,
    refetched: Mutex<Vec<String>>,
    raw: std::path::PathBuf,
}

impl Hostile {
    fn start(project: &Project, seed: u64) -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Arc::new(Self {
            origin: format!("http://{}", listener.local_addr().unwrap()),
            calm: AtomicBool::new(false),
            random: Mutex::new(fastrand::Rng::with_seed(seed)),
            refetched: Mutex::default(),
            raw: project.path("data/archive/raw/site=shop"),
        });
        let served = site.clone();
        std::thread::spawn(move || {
            for (stream, site) in listener.incoming().flatten().zip(std::iter::repeat(served)) {
                std::thread::spawn(move || site.answer(stream));
            }
        });
        site
    }

    fn answer(&self, mut stream: TcpStream) -> Option<()> {
        let head: Vec<String> = BufReader::new(&stream)
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        let target = head.first()?.split(' ').nth(1)?;
        let (fault, body) = match target.strip_prefix("/p/") {
            None if target == "/urls.txt" => {
                (None, (0..PAGES).map(|n| format!("{}/p/{n}\n", self.origin)).collect())
            }
            None => (None, String::new()),
            Some(n) => {
                self.note_if_archived(target);
                (
                    Some(self.random.lock().unwrap().u8(..12)).filter(|_| !self.calm.load(SeqCst)),
                    product(n, &format!("1{n}.00")),
                )
            }
        };
        let (status, sent) = match fault {
            Some(0) => return None,
            Some(1) => (503, body.len()),
            Some(2) => (200, body.len() / 2),
            Some(3) => {
                std::thread::sleep(Duration::from_millis(400));
                return None;
            }
            _ => (200, body.len()),
        };
        write!(
            stream,
            "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{}",
            body.len(),
            &body[..sent]
        )
        .ok()
    }

    fn note_if_archived(&self, target: &str) {
        let request = Request::get(format!("{}{target}", self.origin).parse().unwrap());
        let name = CaptureId::live("shop".parse().unwrap(), "2026-W01".parse().unwrap(), &request)
            .hex()
            + ".gz";
        if fs::read_dir(&self.raw)
            .into_iter()
            .flatten()
            .flatten()
            .any(|period| period.path().join(&name).exists())
        {
            self.refetched.lock().unwrap().push(target.into());
        }
    }
}

#[track_caller]
fn is_whole(project: &Project, pages: usize) {
    let rows = project.ok("rows --json").json();
    let distinct: BTreeSet<_> = rows.iter().map(|row| row["offer_id"].to_string()).collect();
    assert_eq!((rows.len(), distinct.len(), project.archived("raw").len()), (pages, pages, pages));
    project.ok("audit").says(&format!("reproduced {pages} of {pages}"));
}

/// Each run is killed when the archive has grown by a seeded number of objects, so that kills fall
/// between every kind of write. `PRICETRAIL_KILLS=200` makes more of them.
#[test]
fn after_any_kill_the_next_run_finishes_the_period() {
    let wanted: usize =
        std::env::var("PRICETRAIL_KILLS").map_or(16, |kills| kills.parse().unwrap());
    let (mut kills, mut seed) = (0, 0);
    while kills < wanted {
        seed += 1;
        let (project, mut random) = (project(), fastrand::Rng::with_seed(seed));
        let site = Hostile::start(&project, seed);
        project.settings("timeout = '200ms'\nretries = 1\nconcurrency = 3");
        project.site_from("shop", &format!("{}/urls.txt", site.origin), "");
        for _ in 0..12 {
            let enough = project.archived("").len() + random.usize(1..14);
            let mut run =
                project.command("run").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            while run.try_wait().unwrap().is_none() && project.archived("").len() < enough {
                std::thread::sleep(Duration::from_micros(200));
            }
            run.kill().unwrap();
            kills += usize::from(run.wait().unwrap().code().is_none());
        }
        site.calm.store(true, SeqCst);
        project.settings("");
        project.ok("run");
        is_whole(&project, PAGES);
        assert_eq!(*site.refetched.lock().unwrap(), [""; 0], "seed {seed}");
    }
    eprintln!("{kills} kills in {seed} periods");
}

#[test]
fn after_a_store_error_at_any_write_the_next_run_finishes_the_period() {
    let server = Server::with_products(4);
    // A file where a folder belongs fails every write under it, as a full disk would.
    for folder in [
        "releases",
        "modules",
        "attachments",
        "index",
        "manifests",
        "raw",
        "rows/urls",
        "rows/observations",
        "rows/readings",
        "rows/runs",
        "rows/manifests",
    ] {
        let (project, obstacle) = (shop(&server), format!("data/archive/{folder}"));
        project.write(&obstacle, "");
        project.run("run").exits(1).says(folder);
        fs::remove_file(project.path(&obstacle)).unwrap();
        project.ok("run");
        is_whole(&project, 4);
    }
}

#[test]
fn a_run_that_died_last_period_is_sealed_and_not_continued() {
    let server = Server::with_products(3);
    let project = shop(&server);
    project.write("data/archive/rows/observations", "");
    assert_eq!(project.collect_on("2026-03-02")[0].status.label(), "failed");
    fs::remove_file(project.path("data/archive/rows/observations")).unwrap();
    // Take the commit away too, as if the run had died with its pages stored and nothing more.
    let second = |file: &std::path::PathBuf| {
        file.file_name().unwrap().to_str().unwrap().starts_with("0000000002")
    };
    project.archived("").into_iter().filter(second).for_each(|file| fs::remove_file(file).unwrap());
    project.ok("audit").says("3 pages of an unfinished run");

    project.collect_on("2026-03-09");
    assert_eq!(
        (
            project.prices("--to 2026-W10").len(),
            project.prices("--from 2026-W11").len(),
            server.hits("/p/").len()
        ),
        (3, 3, 6)
    );
    project.ok("audit").says("reproduced 6 of 6");
}

#[test]
fn sigterm_commits_what_was_fetched() {
    let server = Server::with_products(30);
    let project = project();
    project.site("shop", &server, "page_delay = '200ms'");
    let run = project.command("run").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let started = Instant::now();
    while project.archived("raw").len() < 2 {
        assert!(started.elapsed() < Duration::from_secs(120), "nothing was fetched");
        std::thread::sleep(Duration::from_millis(10));
    }
    Command::new("kill").args(["-TERM", &run.id().to_string()]).status().unwrap();
    let ended = run.wait_with_output().unwrap();
    assert!(String::from_utf8_lossy(&ended.stdout).contains("the next run finishes the period"));
    assert_eq!(project.ok("audit --json").json()[0]["unsealed"], 0);

    project.site("shop", &server, "");
    project.ok("run");
    is_whole(&project, 30);
}

#[test]
fn a_killed_run_leaves_nothing_of_chromium() {
    if !pricetrail_testkit::has_chromium() {
        return;
    }
    let (server, project) = (Server::with_products(1), crate::project());
    project.site("shop", &server, "render = 'browser'\nwait_for = '.never'");
    let folder = Project::empty(crate::BINARY);
    let is_empty = || folder.path("").read_dir().unwrap().next().is_none();
    let wait_until = |done: &dyn Fn() -> bool| {
        (0..1200).any(|_| {
            std::thread::sleep(Duration::from_millis(50));
            done()
        })
    };
    let mut run = project.command("run");
    let mut run = run.env("TMPDIR", folder.path("")).stderr(Stdio::null()).spawn().unwrap();
    let was_rendering = wait_until(&|| !server.hits("/p/0").is_empty()) && !is_empty();
    run.kill().and_then(|()| run.wait()).unwrap();
    assert!(was_rendering && wait_until(&is_empty));
}
