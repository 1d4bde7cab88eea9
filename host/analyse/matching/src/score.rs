//! The evidence for and against one pair.

use rayon::prelude::*;

use crate::Item;
use crate::attributes::{Colours, Veto, is_gender};
use crate::brands::Brands;
use crate::lexical::{Spelling, Vocabulary};
use crate::names::Names;
use crate::profile::{Profile, digit_runs};
use crate::signs::{Sign, Signs};

/// Part of every decision's model version. Raise it with any change to what a pair scores.
pub(crate) const VERSION: &str = "scorer-5";

pub(crate) const UNKNOWN_COLOUR: &str = "the names differ, and the colour is not known";

/// Our products, ready to be compared.
pub(crate) struct Scorer {
    pub(crate) profiles: Vec<Profile>,
    pub(crate) spellings: Vec<Spelling>,
    pub(crate) vocabulary: Vocabulary,
    pub(crate) brands: Brands,
}

/// What the model numbers of a pair say.
#[derive(Debug, Default)]
struct Codes<'a> {
    /// One that both have, and how telling it is, up to 1.
    same: Option<(&'a str, f32)>,
    /// One that the other has with another prefix or suffix.
    like: Option<(&'a str, f32)>,
    /// Two that differ only in their last letters.
    variants: Option<(&'a str, &'a str)>,
    /// Two of one series.
    siblings: Option<(&'a str, &'a str)>,
    unrelated: bool,
}

/// What speaks for and against a pair.
#[derive(Debug, Default)]
pub(crate) struct Weighed {
    pub(crate) signs: Signs,
    /// Whether the brands differ, so that it is comparable at best.
    pub(crate) comparable: bool,
    /// The same in words, if that was asked for.
    pub(crate) evidence: Option<Vec<String>>,
}

impl Weighed {
    fn note(&mut self, sign: Sign, strength: f32) {
        self.signs.set(sign, strength, false);
    }

    fn say(&mut self, why: impl FnOnce() -> String) {
        if let Some(evidence) = &mut self.evidence {
            evidence.push(why());
        }
    }

    fn add(&mut self, sign: Sign, strength: f32, why: impl FnOnce() -> String) {
        self.note(sign, strength);
        self.say(why);
    }

    fn against(&mut self, sign: Sign, is_doubt: bool, why: impl FnOnce() -> String) {
        self.signs.set(sign, 1.0, is_doubt);
        self.say(why);
    }
}

impl Scorer {
    pub(crate) fn new(products: &[Item], brands: Brands) -> Self {
        let profiles: Vec<_> = products.par_iter().map(|it| Profile::of(it, &brands)).collect();
        let vocabulary = Vocabulary::of(&profiles);
        let spellings = profiles.par_iter().map(|profile| vocabulary.spelling(profile)).collect();
        Self { profiles, spellings, vocabulary, brands }
    }

    pub(crate) fn profile(&self, offer: &Item) -> Profile {
        Profile::of(offer, &self.brands)
    }

    /// Weighs an offer against a product. `meaning` is the cosine of their embeddings.
    pub(crate) fn weigh(
        &self,
        (offer, spelling): (&Profile, &Spelling),
        product: usize,
        meaning: Option<f32>,
        explain: bool,
    ) -> Result<Weighed, Veto> {
        let ours = &self.profiles[product];
        if let Some(veto) = ours.attributes.veto(&offer.attributes) {
            return Err(veto);
        }
        let mut sum = Weighed { evidence: explain.then(Vec::new), ..Weighed::default() };
        sum.note(Sign::Prior, 1.0);
        let spelled = spelling.cosine(&self.spellings[product]);
        sum.add(Sign::Spelling, spelled, || format!("spelling {spelled:.2}"));
        match meaning {
            Some(meaning) => sum.add(Sign::Meaning, meaning, || format!("meaning {meaning:.2}")),
            // About what a model gives for names of one language that are this alike.
            None => sum.note(Sign::Meaning, 0.4 + 0.6 * spelled),
        }
        let names = Names::of(ours, offer);
        let covered = names.covered(&self.vocabulary);
        sum.note(Sign::ShorterCovered, covered[0].max(covered[1]));
        sum.note(Sign::LongerCovered, covered[0].min(covered[1]));
        sum.note(Sign::OtherHead, names.unshared_head());
        if ours.has_other_brand(offer) {
            sum.comparable = true;
            sum.say(|| "another brand".into());
        } else if ours.brand.is_some() && offer.brand.is_some() {
            sum.note(Sign::SameBrand, 1.0);
        }

        let codes = self.codes(ours, offer);
        let is_one_colourway = ours.has_colourway_of(offer);
        match (codes.same, codes.like) {
            (Some((code, strength)), _) => {
                sum.add(Sign::SameCode, strength, || format!("model number {code} in both"))
            }
            (_, Some((code, strength))) => {
                sum.add(Sign::LikeCode, strength, || format!("a model number like {code} in both"));
                if let Some((a, b)) = codes.variants {
                    sum.against(Sign::VariantCodes, false, || format!("model {a} against {b}"));
                }
            }
            _ if codes.unrelated => {
                sum.against(Sign::UnrelatedCodes, false, || "no model number in common".into())
            }
            _ if ours.codes.len() + offer.codes.len() > 0 => sum.note(Sign::OneCode, 1.0),
            _ => {}
        }
        if let Some((a, b)) = ours.other_style_code(offer).filter(|_| !sum.comparable) {
            sum.against(Sign::OtherStyleCode, true, || format!("style code {a} against {b}"));
        }
        // A model number in common explains away what else differs in the names.
        let uncoded = codes.same.is_none() && codes.like.is_none();
        if let Some((a, b)) = codes.siblings {
            sum.against(Sign::SiblingCodes, uncoded, || format!("model {a} against {b}"));
        }
        if let Some((a, b)) = own_number(ours, offer).zip(own_number(offer, ours)) {
            sum.against(Sign::OtherNumbers, uncoded, || format!("{a} against {b}"));
        }
        // Unlike a style's code, a colourway leaves no room for another cut, wearer or shade.
        let garment = (ours.is_apparel() || offer.is_apparel()) && !is_one_colourway;
        if let Some((a, b)) = swapped_word(ours, offer).filter(|_| uncoded) {
            sum.against(Sign::OtherWord, garment, || format!("{a:?} against {b:?}"));
        }
        if let Some(conflict) = names.conflict().filter(|_| !is_one_colourway) {
            sum.against(Sign::OtherGarment, true, || conflict.into());
        }
        // A short model number, or one of several products, may be that of a whole series.
        let pinned = codes.same.or(codes.like).is_some_and(|(_, strength)| strength >= 1.0);
        if let Some(word) = names.edition().filter(|_| !(pinned || is_one_colourway) || garment) {
            sum.against(Sign::Edition, true, || format!("only one has {word:?}"));
        } else if uncoded || garment && codes.same.is_none() {
            if let Some(word) = names.qualifier().or_else(|| names.model(&self.vocabulary)) {
                sum.against(Sign::Qualifier, true, || format!("only one has {word:?}"));
            }
            let unbranded =
                |one: &Profile, other: &Profile| one.brand.is_none() && one.lacks_brand_of(other);
            if unbranded(ours, offer) || unbranded(offer, ours) {
                sum.against(Sign::OneBrand, true, || "only one names a brand".into());
            }
        }
        if ours.has_other_gtin(offer) {
            sum.against(Sign::OtherGtin, true, || "another GTIN".into());
        }
        let packs = [ours, offer].map(|side| side.attributes.pack.unwrap_or(1));
        if packs[0] != packs[1] {
            sum.against(Sign::OtherPack, uncoded || garment, || {
                format!("only one is a pack of {}", packs[0].max(packs[1]))
            });
        }
        // A garment's model number is often that of all its colours.
        let stated = ours.attributes.has_colour_field() && offer.attributes.has_colour_field();
        let colours = ours.attributes.colours(&offer.attributes);
        match if is_one_colourway && !stated { Colours::Same } else { colours } {
            Colours::Same => sum.add(Sign::SameColour, 1.0, || "the same colour".into()),
            Colours::Doubtful => sum.against(Sign::DoubtfulColour, garment || stated, || {
                "the colours may differ".into()
            }),
            Colours::OneUnstated if garment => {
                sum.against(Sign::OneColour, true, || "only one has a known colour".into())
            }
            Colours::Unstated if garment && !uncoded && names.may_hide_a_colour() => {
                sum.against(Sign::HiddenColour, true, || UNKNOWN_COLOUR.into())
            }
            Colours::OneUnstated | Colours::Unstated => {}
        }
        Ok(sum)
    }

    fn codes<'a>(&self, ours: &'a Profile, theirs: &'a Profile) -> Codes<'a> {
        let mut found = Codes {
            unrelated: !ours.codes.is_empty() && !theirs.codes.is_empty(),
            ..Codes::default()
        };
        let telling = |length: usize| ((length as f32 - 2.0) / 4.0).min(1.0);
        let keep = |best: &mut Option<(&'a str, f32)>, code: &'a str, strength: f32| {
            if best.is_none_or(|(_, best)| strength > best) {
                *best = Some((code, strength));
            }
        };
        for (one, other) in [(ours, theirs), (theirs, ours)] {
            for code in &one.codes {
                if other.has_code(code) {
                    let sharing = self.vocabulary.products_with(code).max(1) as f32;
                    keep(&mut found.same, code, telling(code.len()) / sharing);
                    continue;
                }
                let within = other.flat.contains(code);
                if within && code.len() >= 5 {
                    keep(&mut found.like, code, telling(code.len()));
                }
                for rival in other.codes.iter().filter(|rival| !one.has_code(rival)) {
                    let common =
                        code.bytes().zip(rival.bytes()).take_while(|(a, b)| a == b).count();
                    let same_digits = digit_runs(code).eq(digit_runs(rival));
                    let one_series = common >= 2
                        || letters(code).next().is_some() && letters(code).eq(letters(rival));
                    if common >= 4 && same_digits {
                        keep(&mut found.like, code, telling(common));
                        if !within && !one.flat.contains(rival) {
                            found.variants.get_or_insert((code, rival));
                        }
                    } else if one_series && !same_digits && !within && !one.flat.contains(rival) {
                        found.siblings.get_or_insert((code, rival));
                    }
                }
            }
        }
        found
    }
}

fn letters(code: &str) -> impl Iterator<Item = char> {
    code.chars().filter(|c| !c.is_ascii_digit())
}

fn own_number<'a>(one: &'a Profile, other: &Profile) -> Option<&'a String> {
    one.numbers.iter().find(|number| !other.has_number(number))
}

/// Where the names are the same but for one word each, as "slim" and "regular", those words.
fn swapped_word<'a>(ours: &'a Profile, theirs: &'a Profile) -> Option<(&'a str, &'a str)> {
    let only_word = |one: &'a Profile, other: &Profile| {
        let mut own = one.words.iter().filter(|word| {
            let stem = &word[..word.floor_char_boundary(5)];
            word.len() > 2
                && word.chars().all(char::is_alphabetic)
                && !is_gender(word)
                && !other.words.contains(word)
                && !other.flat.contains(stem)
        });
        own.next().filter(|_| own.next().is_none()).map(String::as_str)
    };
    Some((only_word(ours, theirs)?, only_word(theirs, ours)?))
}
