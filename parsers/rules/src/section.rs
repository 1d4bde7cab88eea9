//! The `[page]` and `[offer]` tables: which rules give which values.

use pricetrail_page::Field;

use crate::entry::{Entry, Result};
use crate::rule::Rule;
use crate::typed::Kind;

/// Values in the order in which they are read.
#[derive(Default)]
pub(crate) struct Section<'f>(pub(crate) Vec<Binding<'f>>);

/// One value, and the rules to try for it.
pub(crate) struct Binding<'f> {
    pub(crate) target: Target<'f>,
    pub(crate) rules: Vec<Rule>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Target<'f> {
    Field(Field),
    Extra(&'f str),
    /// Read only for templates and follow-ups.
    Var(&'f str),
}

impl<'f> Section<'f> {
    /// Loads a section whose templates may use `names`, and adds its own names to them.
    pub(crate) fn load(entry: Option<Entry<'f>>, names: &mut Vec<String>) -> Result<Self> {
        let Some(entry) = entry else { return Ok(Self::default()) };
        let fields: Vec<_> = Field::ALL.iter().map(|field| field.name()).collect();
        let mut targets = Vec::new();
        for member in entry.table(&[&fields, &["extra", "vars"]])?.members {
            if let Some(field) = field_named(member.key) {
                targets.push((Target::Field(field), member));
                continue;
            }
            for own in member.members()? {
                targets.push(match (member.key, field_named(own.key)) {
                    (_, _) if own.key.is_empty() => return Err(own.key_error("a name is needed")),
                    ("extra", _) => (Target::Extra(own.key), own),
                    (_, None) => (Target::Var(own.key), own),
                    (_, Some(_)) => return Err(own.key_error("a var cannot have a field's name")),
                });
            }
        }
        let mut bindings = Vec::new();
        for turn in 0..=LAST_TURN {
            for &(target, entry) in targets.iter().filter(|(t, entry)| t.turn(*entry) == turn) {
                bindings
                    .push(Binding { target, rules: Rule::for_value(entry, target.kind(), names)? });
                names.push(target.name());
            }
        }
        Ok(Self(bindings))
    }

    pub(crate) fn has(&self, field: Field) -> bool {
        self.0.iter().any(|binding| binding.target == Target::Field(field))
    }

    /// Whether any of its values goes into an offer.
    pub(crate) fn has_content(&self) -> bool {
        self.0.iter().any(|binding| !matches!(binding.target, Target::Var(_)))
    }
}

const LAST_TURN: u8 = 4;

impl Target<'_> {
    /// Its name in templates, attempts and warnings.
    pub(crate) fn name(self) -> String {
        match self {
            Self::Field(field) => field.name().to_owned(),
            Self::Extra(name) => format!("extra.{name}"),
            Self::Var(name) => name.to_owned(),
        }
    }

    pub(crate) fn kind(self) -> Kind {
        if let Self::Field(field) = self { Kind::of(field) } else { Kind::Text }
    }

    /// The currency comes before the price that it settles, the price before the amounts that
    /// must agree with it, and templates after what they use.
    fn turn(self, entry: Entry<'_>) -> u8 {
        let is_template = |rule: &Entry<'_>| rule.value.get("template").is_some();
        match self {
            _ if entry.items().iter().any(is_template) => LAST_TURN,
            Self::Var(_) => 0,
            Self::Field(Field::Currency) => 1,
            Self::Field(Field::Price) => 2,
            _ => 3,
        }
    }
}

pub(crate) fn field_named(name: &str) -> Option<Field> {
    Field::ALL.iter().copied().find(|field| field.name() == name)
}
