//! One publication, opened.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow};
use futures::{StreamExt, TryStreamExt, stream};
use jiff::civil::Date;
use pricetrail_model::text::words;
use pricetrail_store::Store;
use serde::Deserialize;
use tempfile::TempDir;

use crate::keys::Keys;
use crate::search::{OfferIndex, fold};
use crate::table::Table;
use crate::{
    AdviceStatus, AdviceTotal, AdvisedSku, Attention, Change, Choice, Coverage, DayCost, DayPrice,
    DepartureChange, Ground, Held, IndexDay, Ladder, LeadCurve, LeadPrice, MarkdownWeek, Offer,
    OfferKey, OfferSearch, Pair, Part, Publication, Recommendation, Record, Release, Run, Sighting,
    SiteSummary, Slice, Stopped, Style, Verdicts, columns,
};

const DOWNLOADS_AT_ONCE: usize = 4;
const FORMER_SERIES: &str = "dash_former_series";
/// The views that the dashboard shows. The others are only ever read whole.
const OPENED: &[&str] = &[
    SiteSummary::VIEW,
    Attention::VIEW,
    Coverage::VIEW,
    Run::VIEW,
    Release::VIEW,
    Offer::VIEW,
    Sighting::VIEW,
    FORMER_SERIES,
    Change::VIEW,
    Held::VIEW,
    IndexDay::VIEW,
    Slice::VIEW,
    Pair::VIEW,
    Ladder::VIEW,
    Style::VIEW,
    Recommendation::VIEW,
    Ground::VIEW,
    AdvisedSku::VIEW,
    Verdicts::VIEW,
    AdviceTotal::VIEW,
    Stopped::VIEW,
    MarkdownWeek::VIEW,
    DepartureChange::VIEW,
    LeadPrice::VIEW,
    LeadCurve::VIEW,
    DayCost::VIEW,
    DayPrice::VIEW,
    Choice::VIEW,
];

/// The views of one publication. Every method but [`sites`](Self::sites) blocks.
pub struct Views {
    /// What names its files.
    pub publication: Publication,
    tables: HashMap<&'static str, Table>,
    sites: Vec<SiteSummary>,
    keys: Keys,
    /// Most of a server's memory, and so built only once the publication before is let go.
    index: OnceLock<Result<OfferIndex>>,
    validities: Vec<Validity>,
    /// Holds the files that came from a bucket.
    copies: Option<TempDir>,
}

/// Where an offer's sightings stand in `dash_history`.
#[derive(Deserialize)]
struct Place {
    site: String,
    series: String,
    history_id: String,
}

#[derive(Deserialize)]
struct Former {
    former_series: String,
}

/// The order of a series' sightings.
#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Order {
    departure_date: Option<Date>,
    history_id: String,
    period_start: Date,
    period: String,
}

/// What tells whether a recommendation has gone stale since it was published.
#[derive(Deserialize)]
struct Validity {
    advice_status: AdviceStatus,
    valid_until: Date,
}

impl Views {
    /// Opens a folder's files where they are, and copies a bucket's to a temporary folder. It shares
    /// the copies that the views `before` have of the same bytes.
    pub(crate) async fn open(
        work: &Store,
        publication: Publication,
        before: Option<&Self>,
    ) -> Result<Self> {
        let copies = copies_of(work)?;
        let mut files = Vec::new();
        for &name in OPENED {
            let view = publication.views.get(name).with_context(|| {
                format!("the published views lack {name}; run `pricetrail transform`")
            })?;
            let place =
                |file| (publication.key(file), before.and_then(|it| it.copy_of(name, file)));
            let places = stream::iter(Vec::from_iter(view.files.iter().map(place)));
            let paths = places.map(|(key, copy)| on_disk(work, key, copies.as_ref(), copy));
            files.push((name, paths.buffered(DOWNLOADS_AT_ONCE).try_collect().await?));
        }
        tokio::task::spawn_blocking(move || {
            let tables = files.into_iter().map(|(name, paths)| Ok((name, Table::open(paths)?)));
            let tables: HashMap<_, _> = tables.collect::<Result<_>>()?;
            let keys = Keys::read(&tables[Offer::VIEW])?;
            let validities = tables[Recommendation::VIEW].scan(&["advice_status", "valid_until"]);
            let validities =
                validities.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
            let mut views = Self {
                publication,
                tables,
                sites: Vec::new(),
                keys,
                index: OnceLock::new(),
                validities,
                copies,
            };
            views.sites = views.select(&[])?;
            Ok(views)
        })
        .await?
    }

    fn copy_of(&self, view: &str, file: &Part) -> Option<PathBuf> {
        let mut own = self.publication.views.get(view)?.files.iter();
        let same = own.find(|own| own.sha256.is_some() && own.sha256 == file.sha256)?;
        Some(copy_in(self.copies.as_ref()?, &self.publication.key(same)))
    }

    pub(crate) fn is_indexed(&self) -> bool {
        self.index.get().is_some()
    }

    /// What [`search`](Self::search) needs. The first call builds it, and others wait for that.
    pub(crate) fn index(&self) -> Result<&OfferIndex> {
        let built = self.index.get_or_init(|| OfferIndex::build(&self.tables[Offer::VIEW]));
        built.as_ref().map_err(|error| anyhow!("{error:#}"))
    }

    /// Every site that has a history.
    pub fn sites(&self) -> &[SiteSummary] {
        &self.sites
    }

    /// The positions of the records whose text columns hold these values, in the view's order.
    pub fn find<T: Record>(&self, wanted: &[(&str, &str)]) -> Result<Vec<usize>> {
        self.table::<T>()?.find(wanted)
    }

    /// Like [`find`](Self::find), where a column with no value given may hold any.
    pub fn filter<T: Record>(&self, wanted: &[(&str, Option<&str>)]) -> Result<Vec<usize>> {
        let given = wanted.iter().filter_map(|&(column, value)| Some((column, value?)));
        self.find::<T>(&Vec::from_iter(given))
    }

    /// Those of some ascending positions whose text column has every word of `query`, in any case
    /// and with any accents. With no query, it is all of them.
    pub fn containing<T: Record>(
        &self,
        positions: Vec<usize>,
        column: &str,
        query: Option<&str>,
    ) -> Result<Vec<usize>> {
        let Some(query) = query.map(fold) else { return Ok(positions) };
        self.table::<T>()?.narrow(&positions, column, |cell| {
            let cell = fold(cell);
            words(&query).all(|word| words(&cell).any(|own| own == word))
        })
    }

    /// The records at some positions, in that order.
    pub fn read<T: Record>(&self, positions: &[usize]) -> Result<Vec<T>> {
        let listed = columns::<T>();
        let columns = listed.iter().map(String::as_str).chain(T::UNLISTED.iter().copied());
        self.table::<T>()?.read(&Vec::from_iter(columns), positions)
    }

    /// [`find`](Self::find) and [`read`](Self::read), for records that are few.
    pub fn select<T: Record>(&self, wanted: &[(&str, &str)]) -> Result<Vec<T>> {
        self.read(&self.find::<T>(wanted)?)
    }

    /// A view's first record.
    pub fn first<T: Record>(&self) -> Result<Option<T>> {
        Ok(self.read(&Vec::from_iter(0..self.table::<T>()?.len().min(1)))?.pop())
    }

    /// The positions of the [`Offer`]s that fit a search, in its order.
    pub fn search(&self, search: &OfferSearch) -> Result<Vec<usize>> {
        Ok(self.index()?.search(search, &self.sites))
    }

    /// The position of one [`Offer`].
    pub fn offer(&self, key: OfferKey) -> Option<usize> {
        self.keys.position(key)
    }

    /// The positions of the [`Sighting`]s of the offer at a position, oldest first. They include
    /// those under its other URLs.
    pub fn history(&self, offer: usize) -> Result<Vec<usize>> {
        let place = self.place(offer)?;
        self.sightings(&place, Some(&place.history_id))
    }

    /// The same for all departures of its trip and variant, by departure date.
    pub fn series(&self, offer: usize) -> Result<Vec<usize>> {
        self.sightings(&self.place(offer)?, None)
    }

    /// A series is spread over the view's parts, and over its former names.
    fn sightings(&self, place: &Place, history: Option<&str>) -> Result<Vec<usize>> {
        let (site, formers) = (place.site.as_str(), &self.tables[FORMER_SERIES]);
        let found = formers.find(&[("site", site), ("series", &place.series)])?;
        let formers: Vec<Former> = formers.read(&["former_series"], &found)?;
        let mut found = Vec::new();
        for series in formers.iter().map(|it| &it.former_series).chain([&place.series]) {
            let wanted = [("site", Some(site)), ("series", Some(series)), ("history_id", history)];
            found.extend(self.filter::<Sighting>(&wanted)?);
        }
        let columns = ["departure_date", "history_id", "period_start", "period"];
        let orders: Vec<Order> = self.table::<Sighting>()?.read(&columns, &found)?;
        let mut found = Vec::from_iter(orders.into_iter().zip(found));
        found.sort_unstable();
        Ok(found.into_iter().map(|(_, position)| position).collect())
    }

    /// Where the [`Recommendation`] at a position stands on a day.
    pub fn advice_status(&self, position: usize, today: Date) -> Option<AdviceStatus> {
        self.validities.get(position).map(|it| it.advice_status.on(today, it.valid_until))
    }

    fn table<T: Record>(&self) -> Result<&Table> {
        self.tables.get(T::VIEW).with_context(|| format!("{} is only read whole", T::VIEW))
    }

    fn place(&self, offer: usize) -> Result<Place> {
        let mut places =
            self.tables[Offer::VIEW].read(&["site", "series", "history_id"], &[offer])?;
        places.pop().context("there is no such offer")
    }
}

/// A folder for the files of a work store that is a bucket.
pub(crate) fn copies_of(work: &Store) -> Result<Option<TempDir>> {
    let copies = work.is_bucket().then(|| TempDir::with_prefix("pricetrail-views-")).transpose();
    copies.context("cannot make a temporary folder for the published views")
}

fn copy_in(folder: &TempDir, key: &str) -> PathBuf {
    folder.path().join(key.replace(['/', '\\'], "-"))
}

/// `same` is a file that is known to have the bytes of `key`.
pub(crate) async fn on_disk(
    work: &Store,
    key: String,
    copies: Option<&TempDir>,
    same: Option<PathBuf>,
) -> Result<PathBuf> {
    let Some(folder) = copies else { return Ok(work.locate(&key).into()) };
    let path = copy_in(folder, &key);
    if let Some(same) = same
        && tokio::fs::hard_link(same, &path).await.is_ok()
    {
        return Ok(path);
    }
    let bytes = work.get(&key).await?;
    let bytes = bytes.with_context(|| format!("{} is missing", work.locate(&key)))?;
    let written = tokio::fs::write(&path, bytes).await;
    written.with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}
