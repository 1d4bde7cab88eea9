//! Importing catalogues.

#![allow(clippy::unwrap_used, reason = "a test")]

use pricetrail_catalogue::{Catalogue, Mapping, Product, Snapshot, Snapshots};
use pricetrail_store::ArchiveStore;

fn read(file: &str) -> Result<(Catalogue, Vec<String>), String> {
    let sheet = Catalogue::sheet("ours.csv", file.as_bytes(), &Default::default());
    let read = sheet.and_then(|sheet| Catalogue::read(&sheet, "2027-01-04".parse().ok()));
    read.map(|(catalogue, notes)| (catalogue, notes.lines())).map_err(|error| error.to_string())
}

fn keys(catalogue: &Catalogue) -> Vec<&str> {
    catalogue.products.iter().map(|product| product.key.as_str()).collect()
}

#[test]
fn countries_in_columns_or_in_rows_give_the_same() {
    let (wide, notes) = read(
        "Sortiment 2027\n\nArt.-Nr.;Bezeichnung;EAN;Preis DE;Preis UK;EK;Bestand DE;Bestand UK\n\
         007;Zelt;0036000291452;1.299,00;1.150;600,5;3;1.200\n",
    )
    .unwrap();
    let (long, _) = read(
        "id,name,gtin,country,price,cost,stock\n\
         007,Zelt,0036000291452,de,1299,600.50,3\n007,Tent,0036000291452,GB,1150.00,600.5,1200\n",
    )
    .unwrap();
    assert_eq!((&wide, notes), (&long, Vec::new()));
    let tent = &wide.products[0];
    assert_eq!((&*tent.id, tent.description.gtin.as_deref()), ("007", Some("0036000291452")));
    assert_eq!(tent.value(), 1299.0 * 3.0 + 1150.0 * 1200.0);
}

#[test]
fn damaged_values_are_reported_and_not_used() {
    let (catalogue, notes) =
        read("id,name,gtin,price,buyer\n1,Pen,4.00638E+12,#N/A,x\nTotal,,,5,\n").unwrap();
    assert_eq!(catalogue.products.len(), 1);
    assert_eq!(
        (&catalogue.products[0].description.gtin, catalogue.products[0].value()),
        (&None, 0.0)
    );
    let notes = notes.join("\n");
    for part in [
        "line 2: the GTIN 4.00638E+12 is not used",
        "\"#N/A\" is not a price",
        "line 3: skipped",
        "\"buyer\"",
    ] {
        assert!(notes.contains(part), "{notes}");
    }
}

#[test]
fn what_cannot_be_known_is_refused() {
    for (file, cause) in [
        ("id,name\n", "no products"),
        ("id,name\n1,Pen\n1,Ink\n", "line 3: the id 1 is on line 2 too"),
        ("id,name\n1.2E+11,Pen\n", "rounded by a spreadsheet"),
        ("id;name;price\n1;Pen;1.299\n", "--decimal"),
        ("id,name,country\n1,Pen,Atlantis\n", "not a country code"),
        ("id,name,price EUR\n1,Pen,£3\n", "not EUR and GBP"),
        ("id,name,price EUR,price CHF\n1,Pen,1,2\n", "both the price"),
    ] {
        assert!(read(file).unwrap_err().contains(cause), "{:?}", read(file));
    }
}

#[test]
fn sizes_share_a_key_and_colours_and_amounts_do_not() {
    let (catalogue, _) = read(
        "id,name,colour,size,mpn\na,Polo S,navy,S,\nb,Polo M,Navy,M,\nc,Polo S,red,S,\n\
         d,Scent,,50 ml,\ne,Scent,,100 ml,\nf,Tee,red,S,T1\ng,Tee,red,S,T2\nh,Tee,red,M,T1\n",
    )
    .unwrap();
    assert_eq!(keys(&catalogue), ["a", "a", "c", "d", "e", "f", "g", "f"]);
}

#[test]
fn a_merchandisers_own_words_are_understood() {
    let file = "SKU,Description,EAN-Nummer,Farbbezeichnung,Land,Price\n1,Pen,4006381333931,Rot,Germany,£30.00\n";
    let (catalogue, notes) = read(file).unwrap();
    let (pen, market) = (&catalogue.products[0].description, catalogue.products[0].markets[0]);
    assert_eq!((&*pen.name, pen.colour.as_deref(), notes.len()), ("Pen", Some("Rot"), 0));
    assert!(pen.gtin.is_some() && pen.description.is_none());
    assert_eq!((market.country, market.currency), (Some("DE"), Some("GBP")));
}

#[test]
fn a_size_at_the_end_of_a_name_is_told_from_a_model() {
    let (catalogue, _) = read(
        "id,name\na,Polo red S\nb,Polo red M\nc,Phone XS\nd,Boot size 41\ne,Boot size 42\nf,Run 40\ng,Run 41\n",
    )
    .unwrap();
    assert_eq!(keys(&catalogue), ["a", "a", "c", "d", "d", "f", "g"]);
    assert_eq!(catalogue.products[2].description.size, None);
}

#[tokio::test]
async fn each_country_keeps_its_gtin() {
    let folder = tempfile::tempdir().unwrap();
    let snapshots = Snapshots::new(&ArchiveStore::open("archive", folder.path()).await.unwrap());
    let file = "id,name,country,gtin\n1,Pen,DE,4006381333931\n1,Pen,US,036000291452\n";
    let catalogue = read(file).unwrap().0;
    assert_eq!(catalogue.products[0].local_gtins, [("US", "036000291452".to_owned())]);
    let mut snapshot =
        Snapshot { date: "2027-01-04".parse().unwrap(), source: "a".into(), catalogue };
    snapshots.import(&mut snapshot, "2027-01-06T08:00:00Z".parse().unwrap()).await.unwrap();
    assert_eq!(snapshots.latest().await.unwrap(), Some(snapshot));
}

#[tokio::test]
async fn snapshots_are_dated_and_keep_their_keys() {
    let folder = tempfile::tempdir().unwrap();
    let snapshots = Snapshots::new(&ArchiveStore::open("archive", folder.path()).await.unwrap());
    let now = "2027-01-06T08:00:00Z".parse().unwrap();
    let snapshot = |date: &str, rows: &str| Snapshot {
        date: date.parse().unwrap(),
        source: "ours.csv".into(),
        catalogue: read(&format!("id,name,size,price DE (EUR)\n{rows}")).unwrap().0,
    };
    assert_eq!(snapshots.latest().await.unwrap(), None);

    let mut first = snapshot("2027-01-04", "a,Polo,S,9.90\nb,Polo,M,\n");
    assert_eq!(snapshots.import(&mut first, now).await.unwrap(), Some(1));
    assert_eq!(snapshots.import(&mut first, now).await.unwrap(), None);
    assert_eq!(snapshots.latest().await.unwrap(), Some(first));

    let mut renamed = snapshot("2027-01-05", "c,Piqué polo,L,9\nb,Piqué polo,M,9\n");
    assert_eq!(snapshots.import(&mut renamed, now).await.unwrap(), Some(2));
    assert_eq!(keys(&snapshots.latest().await.unwrap().unwrap().catalogue), ["a", "a"]);

    for (date, cause) in [("2027-01-03", "oldest first"), ("2072-01-05", "future")] {
        let error = snapshots.import(&mut snapshot(date, "a,Polo,S,1"), now).await.unwrap_err();
        assert!(error.to_string().contains(cause));
    }
}

/// Each product's id, price, original price and stock in its first country.
fn terms(catalogue: &Catalogue) -> Vec<String> {
    let shown = |value: Option<String>| value.unwrap_or("-".into());
    let line = |product: &Product| {
        let terms = product.markets.first().copied().unwrap_or_default();
        let higher = terms.original_price.filter(|it| Some(*it) != terms.price);
        let [price, original] =
            [terms.price, higher].map(|price| shown(price.map(|it| it.approximate().to_string())));
        format!("{} {price} {original} {}", product.id, shown(terms.stock.map(|it| it.to_string())))
    };
    catalogue.products.iter().map(line).collect()
}

#[test]
fn the_selling_price_is_told_from_the_original() {
    for (titles, cells, right) in [
        ("Retail Price,Markdown Price", "60,40", "40 60"),
        ("Retail Price,Markdown Price", "60,0", "60 -"),
        ("Original Price,Current Price", "60,40", "40 60"),
        ("Original Price,Current Price", "60,", "- -"),
        ("Original Price,Sale Price", "60,", "60 -"),
        ("Regular price,Sale price,RRP", "60,40,80", "40 60"),
        ("Price,Compare at price", "60,50", "60 -"),
        ("Preis,UVP,VK netto", "60,80,50", "60 -"),
        ("Price,Outlet Price", "60,60", "60 -"),
        ("Price,Sale Price,Sale Active", "60,40,FALSE", "60 -"),
        ("Price,Sale Price,From,To", "60,40,01.01.2027,00.00.0000", "40 60"),
        ("Was,Now", "60,40", "40 60"),
        ("Price DE (EUR),Markdown Price", "60,40", "40 60"),
        ("Price,Markdown Price DE", "60,40", "40 60"),
        ("Preis,Preiseinheit", "450,100", "4.5 -"),
        ("Price,In stock?,Stock No", "60,1,7", "60 -"),
        ("Price,Promo Price,Promo End", "60,40,2026-11-30", "60 -"),
        (
            "price,sale_price,sale_price_effective_date",
            "60,40,2026-12-01T00:00Z/2026-12-31T23:59Z",
            "60 -",
        ),
        (
            "price,sale_price,sale_price_effective_date",
            "60,40,2027-01-01T00:00Z/2027-01-31T23:59Z",
            "40 60",
        ),
        ("Regular price,Sale price,Date sale price starts", "60,40,2027-02-01", "60 -"),
    ] {
        let (catalogue, _) = read(&format!("id,name,{titles}\na,Pen,{cells}\n")).unwrap();
        assert_eq!(terms(&catalogue), [format!("a {right} -")], "{titles}: {cells}");
    }
}

#[test]
fn unclear_prices_and_many_lost_rows_are_refused() {
    for (file, cause) in [
        (
            "id,name,Price,Outlet Price\n1,Pen,60,40\n",
            "\"Outlet Price\" has a value beside \"Price\"",
        ),
        ("id,name,Price,Discount %\n1,Pen,60,30\n", "not clear what you sell at"),
        ("id,name,Price,Clearance\n1,Pen,60,30\n", "not clear what you sell at"),
        ("id,name,Price DE (EUR),Price CH (CHF),Sale Price\n1,Pen,6,7,3\n", "several currencies"),
        ("id,name,Price,Sale Price\n1,Pen,20,60\n", "mostly above"),
        ("id,name,store,price\n1,Pen,A,5\n1,Pen,B,4\n", "another price in the same country"),
        ("id,name,size,price,stock\n1,Tee,S,5,1\n2,,M,5,1\n3,,L,5,1\n", "as 2 of the 3 rows do"),
        ("<?xml version=\"1.0\"?><rss><item><id>1</id><title>Pen</title></item>", "cut short"),
    ] {
        assert!(read(file).unwrap_err().contains(cause), "{:?}", read(file));
    }
}

#[test]
fn shopifys_variants_need_no_sku_of_their_own() {
    let (catalogue, notes) = read(
        "Title,URL handle,Vendor,SKU,Option1 name,Option1 value,Option2 name,Option2 value,Price,\
         Compare-at price,Inventory quantity,Product image URL\n\
         Tee,tee,Acme,T,Size,S,Fabric,Wool,20,25,1,https://img.example/1.jpg\n\
         ,tee,,T,,M,,Wool,20,,2,https://img.example/2.jpg\n,tee,,'07,,M,,Silk,30,,3,\n\
         ,tee,,,,,,,,,,https://img.example/3.jpg\nMug,mug,Acme,,Title,Default Title,,,9,,4,\n",
    )
    .unwrap();
    let right = ["tee/S/Wool 20 25 1", "tee/M/Wool 20 - 2", "07 30 - 3", "mug 9 - 4"];
    assert_eq!((terms(&catalogue), notes), (right.map(String::from).to_vec(), Vec::new()));
    assert_eq!(keys(&catalogue), ["tee/S/Wool", "tee/S/Wool", "07", "mug"]);
    let silk = &catalogue.products[2];
    assert_eq!(
        (&*silk.description.name, silk.description.brand.as_deref()),
        ("Tee, Silk", Some("Acme"))
    );
    assert_eq!(silk.image.as_deref(), Some("https://img.example/1.jpg"));
}

#[test]
fn a_feeds_own_elements_count_and_not_those_of_its_shipping() {
    let (catalogue, _) = read(
        "<feed xmlns:g='g'><id>shop</id><entry><id>tag:1</id><g:id>a</g:id><title>Salt &amp; \
         <![CDATA[pepper]]></title><g:shipping><g:price>4 EUR</g:price></g:shipping>\
         <g:price>9 EUR</g:price><g:availability>out of stock</g:availability></entry></feed>",
    )
    .unwrap();
    assert_eq!(terms(&catalogue), ["a 9 - 0"]);
    assert_eq!(catalogue.products[0].description.name, "Salt & pepper");
}

#[test]
fn a_mapping_names_what_is_not_known_and_the_rest_is_read_as_usual() {
    let mapping = |text| pricetrail_registry::parse_toml::<Mapping>(text, "m.toml");
    let file = "Nr;Name;Price;Outlet Price;Raus am;Qty\n1;Pen;60;40;31.03.2027;2\n";
    let ours = mapping(
        "country = 'AT'\n[columns]\nproduct_id = 'Nr'\nprice = 'Outlet Price'\n\
         original_price = 'Price'\nexit_date = 'Raus am'",
    );
    let sheet = ours.unwrap().sheet("a.csv", file.as_bytes(), &Default::default()).unwrap();
    let (catalogue, _) = Catalogue::read(&sheet, None).unwrap();
    assert_eq!(terms(&catalogue), ["1 40 60 2"]);
    let pen = &catalogue.products[0];
    assert_eq!((pen.markets[0].country, pen.exit_date), (Some("AT"), "2027-03-31".parse().ok()));
    let typo = mapping("[columns]\nprize = 'Price'").unwrap_err().to_string();
    assert!(typo.contains("no column `prize`"), "{typo}");
}

#[test]
fn a_sale_price_that_cannot_be_read_leaves_no_price_unless_it_says_that_there_is_none() {
    let file = "id,name,price,sale price\n1,Pen,9.50,#REF!\n2,Ink,9.50,TBD\n3,Nib,9.50,-\n4,Cap,9.50,n/a\n";
    let (catalogue, notes) = read(file).unwrap();
    let prices = catalogue.products.iter().map(|it| it.markets[0].price.is_some());
    assert_eq!(Vec::from_iter(prices), [false, false, true, true]);
    assert!(notes.concat().contains("the selling price cannot be read"), "{notes:?}");
}

#[test]
fn the_technical_titles_of_sap_are_known() {
    let file =
        "MATNR,MAKTX,EAN11,WERKS,LABST,KBETR,KONWA,KPEIN\n1,Hemd,4006381333931,10,5,599,EUR,10\n";
    let (catalogue, notes) = read(file).unwrap();
    let terms = &catalogue.products[0].markets[0];
    assert_eq!((terms.price, terms.stock, notes), ("59.9".parse().ok(), Some(5), vec![]));
}
