//! What a single word of a name says.

use pricetrail_model::text::words;

use crate::attributes::{colour_name, is_gender};

/// One type of garment a line. A word that may mean two types is on both lines.
const TYPES: [&str; 15] = [
    "jacket jackets jacke veste blouson chaqueta giacca jas jacka parka anorak coat mantel manteau blazer",
    "vest weste gilet chaleco bodywarmer",
    "trousers pants hose pantalon pantalones pantaloni broek jeans chinos leggings tights",
    "shorts short bermuda",
    "shirt tshirt tee hemd chemise camisa camiseta camicia blouse bluse polo",
    "hoodie hoody pullover pulli sweater sweatshirt sweat jumper sudadera felpa trui",
    "cardigan strickjacke gilet",
    "dress kleid robe vestido abito jurk",
    "skirt jupe falda gonna",
    "socks sock socken chaussettes calcetines calze sokken",
    "shoes shoe schuh schuhe chaussures zapatillas zapatos scarpe schoenen sneaker sneakers boot boots stiefel bottes",
    "sandals sandal sandalen sandales sandalias",
    "cap beanie hat mutze kappe bonnet casquette gorra",
    "gloves glove handschuh handschuhe gants guantes guanti mittens",
    "scarf schal echarpe bufanda sciarpa",
];
/// The types that end compounds, as in `Regenhose`. The first that fits counts.
const ENDINGS: &str = "jacke mantel weste hose shirt hemd bluse pullover kleid socken handschuhe schuhe schuh stiefel mutze";

const FILLERS: &str =
    "a an the and for with in of by t de du en et la le pour avec und fur mit aus da di con para y";

pub(crate) fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

/// A bit for each of [`TYPES`] that a folded text names.
pub(crate) fn garment_types(text: &str) -> u16 {
    words(text).map(types_of).fold(0, |all, bits| all | bits)
}

pub(crate) fn types_of(word: &str) -> u16 {
    static BITS: std::sync::LazyLock<rustc_hash::FxHashMap<&str, u16>> =
        std::sync::LazyLock::new(|| {
            let mut bits = rustc_hash::FxHashMap::default();
            for (at, line) in TYPES.iter().enumerate() {
                line.split(' ').for_each(|word| *bits.entry(word).or_default() |= 1 << at);
            }
            bits
        });
    let ends = |ending: &&str| word.len() > ending.len() + 2 && word.ends_with(*ending);
    BITS.get(word).or_else(|| BITS.get(ENDINGS.split(' ').find(ends)?)).copied().unwrap_or(0)
}

/// Whether a word of a name says which product it is, in a way that no attribute covers.
pub(crate) fn is_telling(word: &str) -> bool {
    !(word.is_empty() || is_gender(word) || colour_name(word).is_some() || listed(FILLERS, word))
}
