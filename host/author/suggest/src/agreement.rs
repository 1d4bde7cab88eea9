//! How far new readings agree with the last good ones.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Serialize;

use crate::value::{Values, share, size};

/// An amount that moved by more than this factor is more likely another amount.
const WILD_MOVE: f64 = 4.0;

/// What became of one field's last good values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Agreement {
    /// Those that are read again.
    pub same: usize,
    /// Those that are read as another value.
    pub different: usize,
    /// Those that are no longer read.
    pub missing: usize,
}

impl Agreement {
    /// The share that is the same.
    pub fn rate(self) -> f64 {
        share(self.same, self.total())
    }

    /// How many there were.
    pub fn total(self) -> usize {
        self.same + self.different + self.missing
    }

    pub(crate) fn count(&mut self, same: bool, given: bool) {
        *match (same, given) {
            (true, _) => &mut self.same,
            (false, true) => &mut self.different,
            (false, false) => &mut self.missing,
        } += 1;
    }
}

/// Old and new offers, matched by what makes their ids.
#[derive(Default)]
pub(crate) struct Comparison {
    pub(crate) fields: BTreeMap<String, Agreement>,
    /// The old offers: `same` are found again, and `missing` not.
    pub(crate) offers: Agreement,
    /// The new offers that match no old one, and those that share an id.
    pub(crate) unknown: usize,
    pub(crate) shared_ids: usize,
    pub(crate) wild_moves: usize,
    /// The different prices that are read again.
    pub(crate) prices: HashSet<String>,
}

fn identity(offer: &Values) -> [Option<&String>; 3] {
    [offer.get("key").or(offer.get("url")), offer.get("departure_date"), offer.get("variant")]
}

impl Comparison {
    /// Adds a page. `today` is the day of its new capture, by which earlier departures have left.
    pub(crate) fn add(&mut self, old: &[Values], new: &[Values], today: &str) {
        let by_id: HashMap<_, _> = new.iter().map(|offer| (identity(offer), offer)).collect();
        let old_ids: HashSet<_> = old.iter().map(identity).collect();
        let repeats =
            |offers: &[Values], ids: usize| offers.iter().collect::<HashSet<_>>().len() - ids;
        self.shared_ids += repeats(new, by_id.len()).saturating_sub(repeats(old, old_ids.len()));
        self.unknown += by_id.keys().filter(|id| !old_ids.contains(*id)).count();
        for before in old {
            let Some(after) = by_id.get(&identity(before)) else {
                let has_left =
                    before.get("departure_date").is_some_and(|date| date.as_str() <= today);
                self.offers.missing += usize::from(!has_left);
                continue;
            };
            self.offers.same += 1;
            let is_off_sale = after.get("availability").is_some_and(|state| {
                ["out_of_stock", "on_request", "cancelled"].contains(&state.as_str())
            });
            for (field, value) in before {
                let now = after.get(field);
                if now.is_some()
                    || !(is_off_sale && ["price", "currency"].contains(&field.as_str()))
                {
                    self.fields
                        .entry(field.clone())
                        .or_default()
                        .count(now == Some(value), now.is_some());
                }
            }
            if let (Some(was), Some(is)) = (before.get("price"), after.get("price")) {
                self.wild_moves += usize::from((size(is) / size(was)).ln().abs() > WILD_MOVE.ln());
                self.prices.extend((was == is).then(|| is.clone()));
            }
        }
    }

    pub(crate) fn field(&self, name: &str) -> Agreement {
        self.fields.get(name).copied().unwrap_or_default()
    }
}
