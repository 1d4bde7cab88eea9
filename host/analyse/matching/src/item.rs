//! The things that are matched.

use std::collections::HashMap;

use pricetrail_catalogue::{Catalogue, Description, Gtin, LocalTerms};
use pricetrail_model::text::{fold, squash};
use pricetrail_model::{Digest, FieldHasher, Observation, OfferId};

use crate::fingerprint::fingerprint;

/// Text past these lengths says little about what a product is, and costs time.
const MAX_NAME: usize = 300;
const MAX_DESCRIPTION: usize = 200;

/// A product or an offer. For a garment, it is all sizes of one style and colour.
#[derive(Clone, Debug, Default)]
pub struct Item {
    /// Its `product_key` or `offer_key`.
    pub key: String,
    /// What it is. A garment's has no size, and no code that belongs to one size.
    pub description: Description,
    /// Whether it comes in sizes.
    pub garment: bool,
    /// The products or offers that it stands for.
    pub members: Vec<Member>,
    /// An offer's site. Offers of one site compete for a product.
    pub site: String,
    /// An offer's country.
    pub country: Option<String>,
    /// An offer's page.
    pub url: Option<String>,
    /// The address of its picture.
    pub image: Option<String>,
    /// An offer's price with its currency, to show.
    pub price: Option<String>,
    /// What a product's stock is worth.
    pub value: f64,
    /// A product's terms, as its first size with any price has them.
    pub(crate) terms: Vec<LocalTerms>,
    /// The hashes of the keys that a garment would have if its size or colour were not read.
    plainer: Vec<u64>,
}

/// One size of an [`Item`].
#[derive(Clone, Debug)]
pub struct Member {
    /// Its `product_id` or `offer_id`.
    pub id: String,
    pub(crate) size: Option<String>,
    pub(crate) gtin: Option<Gtin>,
    pub(crate) mpn: Option<String>,
}

impl Item {
    /// Our products.
    pub fn products(catalogue: &Catalogue) -> Vec<Self> {
        let mut items = Items::default();
        for product in &catalogue.products {
            let item = items.add(product.key.clone(), &product.id, &product.description);
            item.value += product.value();
            item.image = item.image.take().or_else(|| product.image.clone());
            if item.terms.is_empty() {
                item.terms.extend(product.markets.iter().filter(|terms| terms.price.is_some()));
            }
            for (_, gtin) in &product.local_gtins {
                let local = Description { gtin: Some(gtin.clone()), ..product.description.clone() };
                items.add(product.key.clone(), &product.id, &local);
            }
        }
        items.items
    }

    /// The keys that a parser which read less of it would have given it.
    pub(crate) fn plainer_keys(&self) -> impl Iterator<Item = String> {
        self.plainer.iter().map(|hash| offer_key(&self.site, *hash))
    }

    /// A product's price with its currency, to show.
    pub(crate) fn price_in(&self, country: Option<&str>) -> Option<String> {
        let terms = self.terms.iter().find(|terms| terms.country == country);
        let terms = terms.or_else(|| self.terms.iter().find(|terms| terms.country.is_none()))?;
        Some(format!("{} {}", terms.price?, terms.currency.unwrap_or_default()).trim_end().into())
    }

    /// Its GTINs, each with its size if it is a garment.
    pub(crate) fn gtins(&self) -> impl Iterator<Item = (Option<&String>, Gtin)> {
        let members = self.members.iter();
        members.filter_map(|member| {
            Some((member.size.as_ref().filter(|_| self.garment), member.gtin?))
        })
    }

    /// An offer that has one size under two codes is two styles of one name. Part numbers part
    /// them if they can, and else each size stands alone.
    fn split_namesakes(mut self) -> Vec<Self> {
        if self.description.style.is_some() || !has_namesakes(&self.members) {
            return vec![self];
        }
        let mut members = std::mem::take(&mut self.members);
        let first = members[0].id.clone();
        members.sort_by(|a, b| a.mpn.cmp(&b.mpn));
        let styles = members.chunk_by(|a, b| a.mpn == b.mpn).flat_map(|style| {
            let mpn = style[0].mpn.as_ref().filter(|_| !has_namesakes(style));
            let parts = style.chunks(if mpn.is_some() { style.len() } else { 1 });
            parts.map(move |part| (mpn.unwrap_or(&part[0].id), part))
        });
        let item = |(mark, part): (&String, &[Member])| {
            let mut item = Self { members: part.to_vec(), ..self.clone() };
            item.key = offer_key(&self.site, fingerprint(&format!("{} {mark}", self.key)));
            item.description.mpn.clone_from(&part[0].mpn);
            item.price.take_if(|_| part.iter().all(|member| member.id != first));
            item
        };
        styles.map(item).collect()
    }

    /// What the embedding model and the comparison of words read.
    pub(crate) fn text(&self) -> String {
        let Description { name, brand, colour, size, .. } = &self.description;
        let folded = fold(name);
        let new = |part: &&str| !folded.contains(&fold(part));
        let [brand, colour, size] = [brand, colour, size].map(|part| part.as_deref().filter(new));
        let parts: Vec<&str> =
            [brand, Some(name.as_str()), colour, size].into_iter().flatten().collect();
        // The model knows a German noun by its capital, but makes little of a name all in capitals.
        let text = parts.join(" ");
        if name.contains(char::is_lowercase) { text } else { text.to_lowercase() }
    }

    /// Equal for two items that would get the same scores.
    pub(crate) fn content(&self) -> u64 {
        let mut gtins: Vec<String> = self.gtins().map(|sized| format!("{sized:?}")).collect();
        gtins.sort_unstable();
        fingerprint(&format!(
            "{}{}{}",
            self.garment,
            serde_json::json!(self.description),
            gtins.concat()
        ))
    }

    /// The member of this product that `offer` is, by its code or its size, else the first.
    pub fn counterpart(&self, offer: &Member) -> &Member {
        let members = || self.members.iter();
        let by_code = members().find(|member| member.gtin.is_some() && member.gtin == offer.gtin);
        by_code
            .or_else(|| members().find(|member| member.size == offer.size))
            .unwrap_or(&self.members[0])
    }
}

/// Gathers the sizes of garments into [`Item`]s.
#[derive(Default)]
pub struct Items {
    items: Vec<Item>,
    places: HashMap<String, usize>,
}

impl Items {
    /// Adds a competitor's offer, unless it is a departure, has no name, or its id is in conflict.
    pub fn observe(&mut self, observation: &Observation) {
        let Observation { offer, site, .. } = observation;
        let Some(name) = offer.name.clone().filter(|_| offer.departure_date.is_none()) else {
            return;
        };
        let description = Description {
            name,
            description: offer.extras.get("description").cloned(),
            brand: offer.brand.clone(),
            gtin: offer.gtin.clone(),
            mpn: offer.mpn.clone(),
            category: offer.category.clone(),
            style: offer.style.clone(),
            colour: offer.colour.clone(),
            size: offer.size.clone(),
            gender: offer.gender.clone(),
        };
        let (id, page) = (observation.offer_id.to_string(), Some(observation.page_path.as_str()));
        let country = observation.country.as_deref();
        let item = self.offer(site.as_str(), country, page, &id, &description);
        if item.garment {
            item.plainer.push(key_hash(None, &id, country));
        }
        if item.garment && item.members.len() == 1 {
            let whole = OfferId::new(site, None, &observation.page_path, None).to_string();
            let plain = Description { colour: None, ..description }.style_and_colour(page);
            item.plainer.extend([None, plain].map(|garment| key_hash(garment, &whole, country)));
        }
        if item.price.is_none() {
            item.url = offer.url.as_ref().map(ToString::to_string);
            item.image.clone_from(&offer.image);
            let currency = offer.currency.as_deref().unwrap_or_default();
            item.price =
                offer.price.map(|price| format!("{price} {currency}").trim_end().to_owned());
        }
    }

    /// Adds an offer. Its key rests on where it stands, so it outlasts a change of name or price.
    pub fn offer(
        &mut self,
        site: &str,
        country: Option<&str>,
        page: Option<&str>,
        id: &str,
        description: &Description,
    ) -> &mut Item {
        let hash = key_hash(description.style_and_colour(page), id, country);
        let item = self.add(offer_key(site, hash), id, description);
        (item.site, item.country) = (site.to_owned(), country.map(str::to_owned));
        item
    }

    /// The items, in the order that they first came.
    pub fn finish(self) -> Vec<Item> {
        self.items.into_iter().flat_map(Item::split_namesakes).collect()
    }

    fn add(&mut self, key: String, id: &str, description: &Description) -> &mut Item {
        let at = *self.places.entry(key).or_insert_with_key(|key| {
            let garment = description.is_garment();
            let description = shared_part(description, garment);
            self.items.push(Item { key: key.clone(), description, garment, ..Item::default() });
            self.items.len() - 1
        });
        let item = &mut self.items[at];
        if item.description.mpn != description.mpn {
            item.description.mpn = None;
        }
        // Most items have one member, and a vector's first growth would make room for four.
        item.members.reserve_exact(usize::from(item.members.is_empty()));
        item.members.push(Member {
            id: id.to_owned(),
            size: description.size.as_deref().map(squash),
            gtin: global_gtin(description),
            mpn: description.mpn.as_deref().map(squash),
        });
        item
    }
}

fn offer_key(site: &str, hash: u64) -> String {
    format!("{site}.{hash:016x}")
}

/// `garment` is what the offer's sizes share, if it has sizes.
fn key_hash(garment: Option<Digest>, id: &str, country: Option<&str>) -> u64 {
    let mut hasher = FieldHasher::default();
    match garment {
        Some(shared) => hasher.field("garment", &shared.to_string()),
        None => hasher.field("offer", id),
    };
    u64::from_be_bytes(hasher.optional("country", country).finish().prefix())
}

fn has_namesakes(members: &[Member]) -> bool {
    let (mut gtins, mut mpns) = (HashMap::new(), HashMap::new());
    members.len() > 1
        && members.iter().any(|Member { size, gtin, mpn, .. }| {
            gtin.is_some() && *gtins.entry(size).or_insert(gtin) != gtin
                || mpn.is_some() && *mpns.entry(size).or_insert(mpn) != mpn
        })
}

fn global_gtin(description: &Description) -> Option<Gtin> {
    description.gtin.as_ref()?.parse().ok().filter(|gtin: &Gtin| gtin.is_global())
}

fn shared_part(description: &Description, garment: bool) -> Description {
    let mut shared = description.clone();
    if garment {
        // The size is about to go, and may be all that says who wears it.
        if description.has_age_size() {
            shared.gender.get_or_insert_with(|| "kids".into());
        }
        (shared.name, shared.size, shared.gtin) = (description.name_without_size(), None, None);
    }
    let Description { name, description, brand, mpn, category, colour, size, gender, .. } =
        &mut shared;
    let short = [description, brand, mpn, category, colour, size, gender].into_iter().flatten();
    for (text, most) in short.map(|text| (text, MAX_DESCRIPTION)).chain([(name, MAX_NAME)]) {
        text.truncate(text.char_indices().nth(most).map_or(text.len(), |(at, _)| at));
        text.shrink_to_fit();
    }
    shared
}
