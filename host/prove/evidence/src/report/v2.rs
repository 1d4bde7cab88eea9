//! The reports in bundles of format 2, for a reader who has never seen Pricetrail, and for print.
//!
//! As with [format 1](super::v1), their bytes are part of the format and may never change once it
//! is released.

pub(crate) mod advice;
pub(crate) mod price;
pub(crate) mod quote;
mod sections;
pub(crate) mod span;

fn page(title: &str, body: maud::Markup) -> String {
    super::frame::styled(title, include_str!("v2/report.css"), body)
}

#[cfg(test)]
mod tests {
    use pricetrail_model::{Digest, utc_day};
    use pricetrail_sandbox::{Options, Sandbox};

    use crate::report::v1::tests::eventful;
    use crate::{Cause, Flaw, Gap, Proof, Question, SpanCapture, SpanProof, Subject, verify};

    fn span_of(proof: Proof) -> SpanProof {
        let row = proof.observation.clone();
        let (from, url) = (utc_day(row.captured_at), "https://example.com/p".parse().unwrap());
        let to = from.tomorrow().unwrap();
        let capture = |flaw| SpanCapture {
            capture_id: row.capture_id.clone(),
            captured_at: row.captured_at,
            observation_id: Some(row.observation_id.clone()),
            flaw,
        };
        SpanProof {
            captures: vec![capture(None), capture(Some(Flaw::Held)), capture(Some(Flaw::LeftOut))],
            gaps: vec![Gap { from: to, to, cause: Cause::FetchFailed("it timed out".into()) }],
            cheapest_others: vec![row.clone()],
            question: Question {
                site: row.site,
                url,
                offer_id: row.offer_id,
                departure_date: None,
                from,
                to,
            },
            days: 2,
            days_seen: 1,
            lowest: vec![row.observation_id],
            recorded_until: Some(row.captured_at),
            heads: proof.heads.clone(),
            vouching: Vec::new(),
            prices: vec![proof],
        }
    }

    /// As with format 1, a failure calls for a copy of what the reports borrowed, not new digests.
    #[test]
    fn no_word_of_a_report_ever_changes() {
        let frozen = concat!(env!("CARGO_MANIFEST_DIR"), "/../../cli/tests/frozen/format-1");
        let sandbox = Sandbox::new(&Options::default()).unwrap();
        let subject = |name| {
            verify(&std::fs::read(format!("{frozen}/{name}")).unwrap(), &sandbox).unwrap().subject
        };
        let (Subject::Price(price), Subject::Advice(advice)) =
            (subject("evidence.zip"), subject("advice.zip"))
        else {
            panic!("the frozen bundles are of other kinds")
        };
        let price = eventful(*price);
        let reports = [
            super::price::proof_page(&price),
            super::span::span_page(&span_of(price)),
            super::advice::advice_page(&advice),
        ];
        let digests = reports.map(|report| Digest::of(report).short());
        assert_eq!(digests, ["0919a3609c2a", "ed7322708ee2", "9fbc9e7e22a0"]);
    }
}
