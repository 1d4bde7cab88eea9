//! One suite for a folder and each kind of bucket.

#![allow(clippy::unwrap_used, reason = "tests")]

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::Bytes;
use futures::future::join_all;
use futures::{StreamExt, stream};
use pricetrail_emulators::{Bucket, Call, Emulator, Fate, Proxy, unreliable};
use pricetrail_model::UsageError;
use pricetrail_store::{ArchiveStore, Created, Environment, Lease, WorkStore};
use tempfile::TempDir;

const SHORT_TERM: Duration = Duration::from_secs(6);

/// An empty location, opened as both kinds of store.
struct Place {
    archive: ArchiveStore,
    work: WorkStore,
    _folder: TempDir,
}

impl Place {
    async fn open(location: &str, environment: &Environment) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self {
            archive: ArchiveStore::open_in(environment, location, folder.path()).await.unwrap(),
            work: WorkStore::open_in(environment, location, folder.path()).await.unwrap(),
            _folder: folder,
        }
    }

    async fn direct(bucket: &Bucket) -> Self {
        Self::open(&bucket.location, &bucket.environment(&bucket.address)).await
    }

    async fn behind(
        bucket: &Bucket,
        decide: impl FnMut(&Call) -> Fate + Send + 'static,
    ) -> (Self, Proxy) {
        let proxy = Proxy::start(&bucket.address, decide);
        (Self::open(&bucket.location, &bucket.environment(&proxy.address)).await, proxy)
    }
}

macro_rules! suite {
    (everywhere: $($any:ident),+; buckets: $($remote:ident),+) => {
        mod folder {
            use super::*;
            $(#[tokio::test]
            async fn $any() {
                super::$any(Place::open("store", &Environment::new()).await).await;
            })+
        }
        suite!(cloud_storage, CloudStorage, $($any),+; $($remote),+);
        suite!(s3, S3, $($any),+; $($remote),+);
        suite!(azure, Azure, $($any),+; $($remote),+);
    };
    ($name:ident, $emulator:ident, $($any:ident),+; $($remote:ident),+) => {
        mod $name {
            use super::*;
            $(#[tokio::test]
            async fn $any() {
                let Some(bucket) = Bucket::new(Emulator::$emulator) else { return };
                super::$any(Place::direct(&bucket).await).await;
            })+
            $(#[tokio::test]
            async fn $remote() {
                let Some(bucket) = Bucket::new(Emulator::$emulator) else { return };
                super::$remote(bucket).await;
            })+
        }
    };
}

suite! {
    everywhere:
        objects_come_back_as_written,
        one_of_many_racers_creates,
        listings_are_whole_and_in_byte_order,
        work_is_replaced_and_deleted,
        a_lease_has_one_holder;
    buckets:
        faults_that_pass_are_hidden,
        a_refusal_is_not_taken_for_absence,
        a_missing_bucket_is_an_error,
        a_lease_is_renewed_until_its_holder_is_cut_off,
        a_lease_survives_lost_replies
}

async fn objects_come_back_as_written(Place { archive, .. }: Place) {
    let mut large = vec![0; 17 << 20];
    fastrand::Rng::with_seed(1).fill(&mut large);
    let objects = [
        ("index/empty", Bytes::new()),
        ("raw/site=a-b/period=2027-W01/0f.gz", Bytes::from_static(b"\x1f\x8b\x08\r\n--\r\n")),
        ("leases/[::1]:8080 %2F+é", "odd".into()),
        ("rows/large.parquet", large.into()),
    ];
    for (key, bytes) in objects {
        assert_eq!(archive.get(key).await.unwrap(), None);
        assert_eq!(archive.create(key, bytes.clone()).await.unwrap(), Created::New);
        assert_eq!(archive.create(key, "other".into()).await.unwrap(), Created::Exists);
        assert!(archive.get(key).await.unwrap() == Some(bytes), "{key} differs");
        assert!(archive.list("").await.unwrap().contains(&key.to_owned()), "{key} is not listed");
    }
}

async fn one_of_many_racers_creates(Place { archive, .. }: Place) {
    let racers = (0..16).map(|racer| archive.create("slot", racer.to_string().into()));
    let outcomes = join_all(racers).await.into_iter().map(Result::unwrap);
    let winners: Vec<_> = outcomes.enumerate().filter(|(_, made)| *made == Created::New).collect();
    assert_eq!(winners.len(), 1);
    assert_eq!(archive.get("slot").await.unwrap().unwrap(), winners[0].0.to_string());
}

async fn listings_are_whole_and_in_byte_order(Place { archive, .. }: Place) {
    // More than a page.
    let many: Vec<_> = (0..1010).map(|number| format!("m/a/{number:04}")).collect();
    let others = ["m/a-b/1", "m/a.b/x/1", "m/file", "more/1"].map(String::from);
    let creates =
        stream::iter(many.iter().chain(&others)).map(|key| archive.create(key, Bytes::new()));
    creates.buffered(8).for_each(async |made| assert_eq!(made.unwrap(), Created::New)).await;

    assert_eq!(archive.list("m/a/").await.unwrap(), many);
    assert_eq!(archive.list("m/").await.unwrap(), [&others[..2], &many, &others[2..3]].concat());
    assert_eq!(archive.list_after("m/a/", "m/a/0003").await.unwrap(), many[4..]);
    assert_eq!(archive.list_after("m/a/", "m/a/1007x").await.unwrap(), many[1008..]);
    assert_eq!(archive.folders("m/").await.unwrap(), ["a", "a-b", "a.b"]);
    assert_eq!(archive.folders("").await.unwrap(), ["m", "more"]);
    assert!(archive.list("none/").await.unwrap().is_empty());
    assert!(archive.folders("none/").await.unwrap().is_empty());
}

async fn work_is_replaced_and_deleted(Place { work, .. }: Place) {
    for text in ["first", "second"] {
        work.put("heads/a", text.into()).await.unwrap();
        assert_eq!(work.get("heads/a").await.unwrap().unwrap(), text);
    }
    for _ in 0..2 {
        work.delete("heads/a").await.unwrap();
        assert_eq!(work.get("heads/a").await.unwrap(), None);
    }
}

async fn a_lease_has_one_holder(Place { work, .. }: Place) {
    let takers = join_all((0..8).map(|_| work.try_lease("leases/a"))).await;
    let mut held: Vec<Lease> = takers.into_iter().filter_map(Result::unwrap).collect();
    assert_eq!(held.len(), 1);
    assert!(work.try_lease("leases/a").await.unwrap().is_none());
    assert!(work.try_lease("leases/b").await.unwrap().is_some());

    held.remove(0).release().await;
    let second = work.try_lease("leases/a").await.unwrap().unwrap();
    assert!(!second.is_lost());
    drop(second);
    take_when_free(&work, "leases/a").await;
}

async fn take_when_free(work: &WorkStore, key: &str) -> Lease {
    loop {
        match work.try_lease(key).await.unwrap() {
            Some(lease) => return lease,
            None => tokio::time::sleep(Duration::from_millis(200)).await,
        }
    }
}

async fn faults_that_pass_are_hidden(bucket: Bucket) {
    let (Place { archive, work, .. }, proxy) = Place::behind(&bucket, unreliable(7, 4)).await;
    let keys: Vec<_> = (0..30).map(|number| format!("k/{number:02}")).collect();
    join_all(keys.iter().map(async |key| {
        archive.create(key, key.clone().into()).await.unwrap();
        assert_eq!(archive.get(key).await.unwrap().unwrap(), key);
        let scratch = format!("scratch/{key}");
        work.put(&scratch, "x".into()).await.unwrap();
        work.delete(&scratch).await.unwrap();
    }))
    .await;
    assert_eq!(archive.list("").await.unwrap(), keys);
    assert!(
        proxy.calls().iter().any(|(call, fate)| call.method != "GET" && *fate == Fate::ReplyLost)
    );
}

async fn a_refusal_is_not_taken_for_absence(bucket: Bucket) {
    let (Place { archive, .. }, proxy) = Place::behind(&bucket, |_| Fate::Refused(403)).await;
    let errors = [
        archive.get("a/b").await.unwrap_err(),
        archive.list("a/").await.unwrap_err(),
        archive.create("a/b", Bytes::new()).await.unwrap_err(),
    ];
    for error in errors.map(|error| format!("{error:#}")) {
        assert!(error.contains(&bucket.location) && error.contains("refused by"), "{error}");
    }
    // The fourth asks whether the key is taken.
    assert_eq!(proxy.calls().len(), 4, "a refusal is not tried again");

    Place::direct(&bucket).await.archive.create("taken", "1".into()).await.unwrap();
    let locked = |call: &Call| if call.body.is_empty() { Fate::Served } else { Fate::Refused(403) };
    let (Place { archive, .. }, _proxy) = Place::behind(&bucket, locked).await;
    assert_eq!(archive.create("taken", "2".into()).await.unwrap(), Created::Exists);
    assert!(archive.create("free", "2".into()).await.is_err());
}

async fn a_missing_bucket_is_an_error(mut bucket: Bucket) {
    bucket.location = bucket.location.replace("://tests/", "://absent/");
    let Place { archive, .. } = Place::direct(&bucket).await;
    assert!(archive.folders("manifests/").await.is_err());
    assert!(archive.create("a", "1".into()).await.is_err());
}

async fn a_lease_is_renewed_until_its_holder_is_cut_off(bucket: Bucket) {
    let cut = Arc::new(AtomicBool::new(false));
    let is_cut = cut.clone();
    let decide = move |_: &Call| {
        if is_cut.load(Ordering::SeqCst) { Fate::Refused(503) } else { Fate::Served }
    };
    let (holder, _proxy) = Place::behind(&bucket, decide).await;
    let waiter = Place::direct(&bucket).await;

    let lease = holder.work.try_lease_for("leases/a", SHORT_TERM).await.unwrap().unwrap();
    tokio::time::sleep(SHORT_TERM + Duration::from_secs(1)).await;
    // On a starved machine a renewal can be late, but then the holder knows.
    assert!(waiter.work.try_lease("leases/a").await.unwrap().is_none() || lease.is_lost());

    cut.store(true, Ordering::SeqCst);
    let _taken = take_when_free(&waiter.work, "leases/a").await;
    assert!(lease.is_lost(), "the holder stops before anyone else can start");
    cut.store(false, Ordering::SeqCst);
    lease.release().await;
    assert!(holder.work.try_lease("leases/a").await.unwrap().is_none());
}

async fn a_lease_survives_lost_replies(bucket: Bucket) {
    let mut writes = 0;
    let lose_the_first_write = move |call: &Call| {
        writes += u32::from(!call.body.is_empty());
        if writes == 1 { Fate::ReplyLost } else { Fate::Served }
    };
    let (Place { work, .. }, _proxy) = Place::behind(&bucket, lose_the_first_write).await;
    let lease = work.try_lease("leases/a").await.unwrap();
    assert!(lease.is_some_and(|lease| !lease.is_lost()));
}

#[tokio::test]
async fn a_mistyped_location_is_a_usage_error() {
    for location in [
        "ftp://a",
        "gs://",
        "gs:///a",
        "gs://a/../b",
        "gs://a//b",
        "s3://a b",
        "az://a",
        "gs:/a",
        "~/a",
    ] {
        let opened = ArchiveStore::open_in(&Environment::new(), location, ".".as_ref()).await;
        let error = opened.err().unwrap();
        assert!(error.is::<UsageError>() && error.to_string().contains(location), "{error}");
    }
}

#[tokio::test]
async fn a_location_may_end_in_a_slash_and_the_emulator_needs_no_scheme() {
    let Some(bucket) = Bucket::new(Emulator::CloudStorage) else { return };
    let environment = bucket.environment(bucket.address.trim_start_matches("http://"));
    let place =
        Place::open(&format!("{}/", bucket.location.replace("gs:", "GS:")), &environment).await;
    place.archive.create("a", "1".into()).await.unwrap();
    assert_eq!(place.archive.locate("a"), format!("{}/a", bucket.location));
    assert!(Place::direct(&bucket).await.archive.get("a").await.unwrap().is_some());
}

#[tokio::test]
async fn of_the_bad_requests_to_s3_only_a_stalled_upload_is_tried_again() {
    let Some(bucket) = Bucket::new(Emulator::S3) else { return };
    for (key, reply, passes) in [
        ("stalled", "<Error><Code>RequestTimeout</Code></Error>", true),
        ("invalid", "<Error><Code>InvalidArgument</Code></Error>", false),
    ] {
        let mut first = Some(Fate::Answered(400, reply));
        let decide =
            move |call: &Call| first.take_if(|_| call.method == "PUT").unwrap_or(Fate::Served);
        let (place, _proxy) = Place::behind(&bucket, decide).await;
        assert_eq!(place.archive.create(key, "page".into()).await.is_ok(), passes, "{key}");
    }
}
