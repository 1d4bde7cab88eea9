//! What parts near twins: names that are alike in all but the word that matters.

use crate::attributes::is_tone;
use crate::lexical::Vocabulary;
use crate::profile::{Profile, digit_runs};
use crate::words::{listed, types_of};

/// Words that make another model of anything.
const EDITIONS: &str = "pro max plus mini ultra lite gtx ii iii iv";
/// Words that make another garment.
const CUTS: &str = "low mid high long longsleeve langarm kurzarm sleeveless cropped slim skinny \
    regular relaxed straight oversized wide petite tall maternity goretex insulated hooded";
/// A word of more products than this is no model's name, unless the catalogue is large.
const RARE: u32 = 10;

/// Two names, by the words that each has and the other side lacks.
pub(crate) struct Names<'a> {
    sides: [&'a Profile; 2],
    own: [Vec<&'a str>; 2],
    apparel: bool,
}

impl<'a> Names<'a> {
    pub(crate) fn of(ours: &'a Profile, theirs: &'a Profile) -> Self {
        let own = |one: &'a Profile, other: &Profile| {
            let lacks = |word: &&str| match word.len() {
                _ if other.has_code(word) || is_tone(word) && one.attributes.has_tone() => false,
                _ if word.starts_with(|c: char| c.is_ascii_digit()) => {
                    !digit_runs(word).all(|number| other.has_number(number))
                }
                0..=3 => true,
                _ => !other.flat.contains(word.strip_suffix('s').unwrap_or(word)),
            };
            one.name.iter().map(String::as_str).filter(lacks).collect()
        };
        Self {
            sides: [ours, theirs],
            own: [own(ours, theirs), own(theirs, ours)],
            apparel: ours.is_apparel() || theirs.is_apparel(),
        }
    }

    /// The share of each name that the other side has, with a rare word counting for more.
    pub(crate) fn covered(&self, vocabulary: &Vocabulary) -> [f32; 2] {
        [0, 1].map(|side| {
            let all: f32 = self.sides[side].name.iter().map(|it| vocabulary.rarity_of(it)).sum();
            let own: f32 = self.own[side].iter().map(|word| vocabulary.rarity_of(word)).sum();
            1.0 - own / all.max(f32::MIN_POSITIVE)
        })
    }

    /// The share of the words that open the two names which the other side lacks.
    pub(crate) fn unshared_head(&self) -> f32 {
        let lacked = |side: usize| {
            let head = self.sides[side].name.iter().take(self.sides[side].head);
            head.filter(|word| self.own[side].contains(&word.as_str())).count()
        };
        (lacked(0) + lacked(1)) as f32 / (self.sides[0].head + self.sides[1].head).max(1) as f32
    }

    /// Whether they differ as two colours of one style might, if their colours are not known words.
    pub(crate) fn may_hide_a_colour(&self) -> bool {
        let most = self.own.iter().map(Vec::len).max().unwrap_or(0);
        most == 1 || most > 1 && self.apparel
    }

    /// What parts two garments even if they share a model number.
    pub(crate) fn conflict(&self) -> Option<&'static str> {
        let [ours, theirs] = self.sides;
        if ours.types != 0 && theirs.types != 0 && ours.types & theirs.types == 0 {
            return Some("another type of garment");
        }
        (self.apparel && ours.attributes.for_children != theirs.attributes.for_children)
            .then_some("only one is for children")
    }

    /// A word of one side that makes another model even of one series, as in `S21 Ultra`.
    pub(crate) fn edition(&self) -> Option<&'a str> {
        self.own.iter().flatten().copied().find(|word| listed(EDITIONS, word))
    }

    /// Any other word of one side that may make it another model.
    pub(crate) fn qualifier(&self) -> Option<&'a str> {
        let short = |word: &str| {
            word.len() <= 2 || word.len() == 3 && word.contains(|c: char| c.is_ascii_digit())
        };
        let all = || self.own.iter().flatten().copied();
        // Long titles are full of numbers and abbreviations, which count only if all else agrees.
        let close = self.apparel || all().all(short);
        let marked = all().find(|word| self.apparel && listed(CUTS, word) || close && short(word));
        // Where one name is the other and more, no translation explains what is added.
        let added = self.apparel && self.own.iter().any(Vec::is_empty);
        marked.or_else(|| all().find(|word| added && types_of(word) == 0))
    }

    /// A garment's model name that one side lacks: the offer has that of another of our products,
    /// or lacks the rarest word of this one.
    pub(crate) fn model(&self, vocabulary: &Vocabulary) -> Option<&'a str> {
        if !self.apparel {
            return None;
        }
        let rare = |word: &'a str| {
            let count = vocabulary.products_with(word);
            let most = RARE.max(vocabulary.products() as u32 / 1000);
            (types_of(word) == 0 && (1..=most).contains(&count)).then_some((count, word))
        };
        let anothers = self.own[1].iter().copied().find_map(rare).map(|(_, word)| word);
        anothers.or_else(|| {
            let ours = self.sides[0].name.iter().filter_map(|word| rare(word.as_str()));
            let rarest = ours.min_by_key(|(count, word)| (*count, self.own[0].contains(word)));
            rarest.map(|(_, word)| word).filter(|word| self.own[0].contains(word))
        })
    }
}
