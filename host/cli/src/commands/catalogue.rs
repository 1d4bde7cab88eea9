use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use jiff::civil::Date;
use pricetrail_catalogue::{Catalogue, Mapping, Notes, Product, Snapshot, Snapshots};
use pricetrail_history::Services;
use pricetrail_model::{UsageError, utc_day};
use pricetrail_registry::{parse_toml, read_text};
use pricetrail_sheet::{DateOrder, DecimalMark, MAX_BYTES, ReadOptions, Sheet};
use pricetrail_store::WorkStore;

use crate::output::{self, count, or_blank, printable};
use crate::{App, Exit, logging};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Store a CSV file, a workbook or a Google Merchant feed as the catalogue's next snapshot
    #[command(
        after_help = "It needs the columns id and name, and reads brand, GTIN, MPN, category, style, colour, size, gender, picture, season, exit date, and prices, cost and stock for each country. It knows Shopify's export too.\n\nExamples:\n  pricetrail catalogue import products.xlsx\n  pricetrail catalogue import gs://acme-exports/products.csv --encoding windows-1252\n  pricetrail catalogue import range-plan.xlsx --mapping range-plan.toml"
    )]
    Import {
        /// A file, or an object in a bucket
        file: String,
        /// The day that it describes [default: today]
        #[arg(long)]
        date: Option<Date>,
        /// A TOML file that says which column is which
        #[arg(long, value_name = "FILE")]
        mapping: Option<PathBuf>,
        /// Take it although the last snapshot has a country, most products or most prices that it lacks, or lies in the future
        #[arg(long)]
        replace: bool,
        /// For a schedule: add no snapshot if the export has stopped, so that old prices do not pass for today's
        #[arg(long, conflicts_with = "date")]
        if_changed: bool,
        #[command(flatten)]
        sheet: SheetArgs,
    },
    /// Print the latest snapshot
    Show,
}

/// What a spreadsheet cannot always say about itself.
#[derive(clap::Args, Default)]
pub(crate) struct SheetArgs {
    /// The encoding of CSV that is not Unicode, such as windows-1252
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The decimal mark, where no number shows it
    #[arg(long, value_name = "point|comma")]
    decimal: Option<DecimalMark>,
    /// The order of 03/04/2027, where no date shows it
    #[arg(long, value_name = "day-first|month-first")]
    dates: Option<DateOrder>,
    /// The worksheet, where several have the columns
    #[arg(long, value_name = "NAME")]
    worksheet: Option<String>,
}

impl SheetArgs {
    /// Reads a file, or an object in a bucket, with `read`.
    pub(crate) async fn read<T>(
        &self,
        location: &str,
        read: impl FnOnce(&str, &[u8], &ReadOptions) -> Result<T, UsageError>,
    ) -> Result<T> {
        let unreadable = |why: String| UsageError::new(format!("cannot read {location}: {why}"));
        let bytes = match location.rsplit_once('/').filter(|_| location.contains("://")) {
            Some((folder, name)) => {
                let object = WorkStore::open(folder, Path::new(".")).await?.get(name).await?;
                object.ok_or_else(|| unreadable("there is no such object".into()))?
            }
            None => {
                let unreadable = |error: std::io::Error| unreadable(error.to_string());
                let (file, mut bytes) = (File::open(location).map_err(unreadable)?, Vec::new());
                Sheet::check_size(location, file.metadata().map_err(unreadable)?.len())?;
                // A pipe states no size.
                file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
                bytes.into()
            }
        };
        let Self { encoding, decimal, dates, worksheet } = self;
        let options = ReadOptions {
            encoding: encoding.clone(),
            decimal: *decimal,
            dates: *dates,
            worksheet: worksheet.clone(),
        };
        Ok(read(location, &bytes, &options)?)
    }
}

impl Command {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        let services = app.services().await?;
        match self {
            Self::Import { file, date, mapping, replace, if_changed, sheet } => {
                let (catalogue, notes) =
                    read(&services, &file, mapping.as_deref(), &sheet, date).await?;
                let standing = match if_changed {
                    true => unrenewed(&services, &file, &catalogue).await?,
                    false => None,
                };
                let (Snapshot { date, catalogue, .. }, sequence) = match standing {
                    Some(snapshot) => (snapshot, None),
                    None => import(&services, &file, catalogue, date, replace).await?,
                };
                let products = catalogue.products.len();
                match (app.json, sequence) {
                    (true, _) => output::json([
                        serde_json::json!({ "snapshot": sequence, "date": date, "products": products, "notes": notes.lines() }),
                    ]),
                    (_, Some(sequence)) => output::line(format!(
                        "Snapshot {sequence}, of {date}, has {}.",
                        count(products, "product")
                    )),
                    (_, None) => {
                        output::line(format!("The snapshot of {date} already holds just this."))
                    }
                }?;
            }
            Self::Show => match Snapshots::new(services.archive.store()).latest().await? {
                Some(snapshot) => show(app, &snapshot.catalogue.products)?,
                None => logging::note(
                    "There is no catalogue yet. `pricetrail catalogue import FILE` adds one.",
                ),
            },
        }
        Ok(Exit::Done)
    }
}

async fn read(
    services: &Services,
    file: &str,
    mapping: Option<&Path>,
    args: &SheetArgs,
    date: Option<Date>,
) -> Result<(Catalogue, Notes)> {
    let sheet = match mapping {
        Some(path) => {
            let shown = path.display();
            let mapping: Mapping = parse_toml(&read_text(path, &shown)?, &shown)?;
            args.read(file, |name, bytes, given| mapping.sheet(name, bytes, given)).await?
        }
        None => args.read(file, Catalogue::sheet).await?,
    };
    let today = utc_day(services.clock.now());
    let (catalogue, notes) = Catalogue::read(&sheet, date.or(Some(today)))?;
    show_notes(&notes.lines());
    Ok((catalogue, notes))
}

/// Imports the file that the settings name, and says whether it held anything new.
pub(super) async fn refresh(services: &Services) -> Result<bool> {
    let (root, settings) = (services.workspace.root(), services.workspace.settings());
    let Some(source) = &settings.catalogue else { return Ok(false) };
    let file = match source.file.contains("://") {
        true => source.file.clone(),
        false => root.join(&source.file).display().to_string(),
    };
    let mapping = source.mapping.as_ref().map(|mapping| root.join(mapping));
    let (catalogue, _) =
        read(services, &file, mapping.as_deref(), &SheetArgs::default(), None).await?;
    if unrenewed(services, &file, &catalogue).await?.is_some() {
        return Ok(false);
    }
    Ok(import(services, &file, catalogue, None, false).await?.1.is_some())
}

/// The latest snapshot, if a file says the same and is not known to have been written since. An
/// export that has stopped must not pass for today's, and a store does not say when it wrote an object.
async fn unrenewed(services: &Services, file: &str, read: &Catalogue) -> Result<Option<Snapshot>> {
    let written = std::fs::metadata(file).and_then(|it| it.modified()).ok();
    let written = written.and_then(|time| Timestamp::try_from(time).ok());
    let written_on = written.map(|time| utc_day(time.min(services.clock.now())));
    let latest = Snapshots::new(services.archive.store()).latest().await?;
    Ok(latest.filter(|it| Some(it.date) >= written_on && it.catalogue.says_the_same_as(read)))
}

/// Stores a snapshot, and gives its number unless the latest one is the same.
pub(super) async fn import(
    services: &Services,
    file: &str,
    catalogue: Catalogue,
    date: Option<Date>,
    replace: bool,
) -> Result<(Snapshot, Option<u64>)> {
    let now = services.clock.now();
    let today = utc_day(now);
    // A snapshot in the future would bar every later one.
    if date.is_none() && services.has_clock_leapt().await? {
        return Err(UsageError::new(format!(
            "this machine's clock says {today}, long after any site's last run. Set the clock, or \
             if it is right, add --date {today}"
        ))
        .into());
    }
    let date = date.unwrap_or(today);
    let source = file.rsplit(['/', '\\']).next().unwrap_or(file).to_owned();
    let mut snapshot = Snapshot { date, source, catalogue };
    let snapshots = Snapshots::new(services.archive.store()).replacing(replace);
    let sequence = snapshots.import(&mut snapshot, now).await?;
    Ok((snapshot, sequence))
}

pub(super) fn show_notes(notes: &[String]) {
    notes.iter().for_each(|note| logging::note(&printable(note)));
}

fn show(app: &App, products: &[Product]) -> Result<()> {
    if app.json {
        return products
            .chunks(500)
            .try_for_each(|some| output::json(some.iter().flat_map(Product::rows)));
    }
    let cells = |product: &Product| {
        let about = &product.description;
        let [brand, colour, size, gtin] = [&about.brand, &about.colour, &about.size, &about.gtin]
            .map(|text| or_blank(text.as_ref()));
        let market = product.markets.first().copied().unwrap_or_default();
        [
            product.id.clone(),
            about.name.clone(),
            brand,
            colour,
            size,
            gtin,
            or_blank(market.country),
            or_blank(market.price),
            or_blank(market.original_price.filter(|it| Some(*it) != market.price)),
        ]
    };
    output::table(
        ["ID", "NAME", "BRAND", "COLOUR", "SIZE", "GTIN", "FIRST COUNTRY", "PRICE>", "ORIGINAL>"],
        products.iter().map(cells),
    )
}
