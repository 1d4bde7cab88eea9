//! A diff as one web page.

use maud::{Markup, html};

use crate::{Diff, Example, Group};

impl Diff {
    /// A self-contained page with every kind of change and its examples.
    pub fn to_html(&self, title: &str) -> String {
        let (class, verdict) = match (self.regressions, self.pages_changed) {
            (0, 0) => ("good", "Every page reads the same.".to_owned()),
            (0, _) => ("good", "No change is a regression.".to_owned()),
            (regressions, _) => ("bad", format!("Changes that are regressions: {regressions}.")),
        };
        let facts = [
            ("Pages compared", self.pages),
            ("Pages read differently", self.pages_changed),
            ("Offers before", self.offers_before),
            ("Offers after", self.offers_after),
        ];
        let body = html! {
            p.verdict.(class) { (verdict) }
            (pricetrail_evidence::report::facts(facts.map(|(label, number)| (label, number.to_string()))))
            @for group in &self.changes { (section(group)) }
        };
        pricetrail_evidence::report::page(title, body)
    }
}

fn section(group: &Group) -> Markup {
    html! {
        h2.bad[group.regression] {
            (group.title()) ": " (group.count) @if group.regression { " (regression)" }
        }
        table {
            tr { th { "Offer" } th { "Before" } th { "After" } th { "Page" } }
            @for Example { capture_id, url, change } in &group.examples {
                tr {
                    @for text in [&change.offer, &change.before, &change.after] {
                        td { (text.as_deref().unwrap_or_default()) }
                    }
                    td { (url) br; code.muted { (capture_id) } }
                }
            }
        }
        @if group.count > group.examples.len() as u64 {
            p.muted { "The first " (group.examples.len()) " are shown." }
        }
    }
}
