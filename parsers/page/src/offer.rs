//! Setting an offer's fields together with the evidence for them.

use std::fmt;

use pricetrail_values as values;

use crate::{Availability, Offer, Pair, PriceBasis, PriceUnit, Source, Span};

/// The value of any field. Amounts, currencies and dates are text in the contract's spelling:
/// `1299.50`, `EUR`, `2027-04-03`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FieldValue {
    /// For every field but the five below.
    Text(String),
    /// For `duration_days` and `seats_left`.
    Count(u32),
    /// For `price_basis`.
    Basis(PriceBasis),
    /// For `price_unit`.
    Unit(PriceUnit),
    /// For `availability`.
    Availability(Availability),
}

macro_rules! fields {
    (
        text: $($text:ident $text_name:ident),*;
        count: $($count:ident $count_name:ident),*;
        choice: $($choice:ident $choice_name:ident $wrapper:ident),*;
    ) => {
        /// A field of an [`Offer`], extras aside.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[allow(missing_docs, reason = "the contract documents each field")]
        pub enum Field { $($text,)* $($count,)* $($choice,)* }

        impl Field {
            /// Every field.
            pub const ALL: &[Self] = &[$(Self::$text,)* $(Self::$count,)* $(Self::$choice,)*];

            /// The field as rows name it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$text => stringify!($text_name),)*
                    $(Self::$count => stringify!($count_name),)*
                    $(Self::$choice => stringify!($choice_name),)*
                }
            }
        }

        impl Offer {
            /// A field's value. The basis, unit and availability count as empty while they hold
            /// their default and have no source.
            pub fn get(&self, field: Field) -> Option<FieldValue> {
                match field {
                    $(Field::$text => self.$text_name.clone().map(FieldValue::Text),)*
                    $(Field::$count => self.$count_name.map(FieldValue::Count),)*
                    $(Field::$choice => {
                        let stated = self.$choice_name != Self::default().$choice_name
                            || self.source(field).is_some();
                        stated.then_some(FieldValue::$wrapper(self.$choice_name))
                    })*
                }
            }

            /// Empties a field and forgets its source.
            pub fn clear(&mut self, field: Field) {
                match field {
                    $(Field::$text => self.$text_name = None,)*
                    $(Field::$count => self.$count_name = None,)*
                    $(Field::$choice => self.$choice_name = Self::default().$choice_name,)*
                }
                self.sources.retain(|source| source.field != field.name());
            }

            #[track_caller]
            fn assign(&mut self, field: Field, value: FieldValue) {
                match (field, value) {
                    $((Field::$text, FieldValue::Text(text)) => self.$text_name = Some(text),)*
                    $((Field::$count, FieldValue::Count(n)) => self.$count_name = Some(n),)*
                    $((Field::$choice, FieldValue::$wrapper(one)) => self.$choice_name = one,)*
                    (_, value) => panic!("the field `{}` cannot hold {value:?}", field.name()),
                }
            }
        }

        impl Default for Offer {
            /// An empty offer: an exact price for one item, of unknown availability.
            fn default() -> Self {
                Self {
                    $($text_name: None,)*
                    $($count_name: None,)*
                    price_basis: PriceBasis::Exact,
                    price_unit: PriceUnit::Item,
                    availability: Availability::Unknown,
                    extras: Vec::new(),
                    sources: Vec::new(),
                }
            }
        }
    };
}

fields! {
    text: Url url, Key key, Variant variant, Name name, Brand brand, Category category,
        Image image, Sku sku, Gtin gtin, Mpn mpn, Price price, PriceMax price_max,
        RegularPrice regular_price, Currency currency, Style style, Colour colour, Size size,
        Gender gender, DepartureDate departure_date, ReturnDate return_date, Operator operator,
        Destination destination;
    count: DurationDays duration_days, SeatsLeft seats_left;
    choice: PriceBasis price_basis Basis, PriceUnit price_unit Unit,
        Availability availability Availability;
}

impl Field {
    /// The fields that all of a product's variants and departures share.
    pub const SHARED: [Self; 9] = [
        Self::Name,
        Self::Brand,
        Self::Category,
        Self::Image,
        Self::Style,
        Self::Gender,
        Self::Operator,
        Self::Destination,
        Self::Currency,
    ];
}

impl Offer {
    /// Sets a field, and records the rule that found it and where it stands in the page.
    ///
    /// # Panics
    ///
    /// If the value is of another kind than the field, such as text for `seats_left`.
    #[track_caller]
    pub fn set(
        &mut self,
        field: Field,
        value: impl Into<FieldValue>,
        rule: impl Into<String>,
        span: impl Into<Option<Span>>,
    ) {
        self.assign(field, value.into());
        self.cite(field.name().to_owned(), rule.into(), span.into());
    }

    /// Sets an extra, as [`set`](Self::set) does a field.
    pub fn set_extra(
        &mut self,
        name: &str,
        value: impl Into<String>,
        rule: impl Into<String>,
        span: impl Into<Option<Span>>,
    ) {
        self.extras.retain(|extra| extra.name != name);
        self.extras.push(Pair::new(name, value));
        self.cite(format!("extra.{name}"), rule.into(), span.into());
    }

    /// An extra's value.
    pub fn extra(&self, name: &str) -> Option<&str> {
        self.extras.iter().find(|extra| extra.name == name).map(|extra| &*extra.value)
    }

    /// Copies a field and its source from `other`, unless this offer has it already.
    #[inline(never)]
    pub fn fill(&mut self, field: Field, other: &Self) {
        if let Some(value) = other.get(field).filter(|_| self.get(field).is_none()) {
            self.assign(field, value);
            self.sources.extend(other.source(field).cloned());
        }
    }

    /// Where a field's value came from.
    pub fn source(&self, field: Field) -> Option<&Source> {
        self.sources.iter().find(|source| source.field == field.name())
    }

    fn cite(&mut self, field: String, rule: String, span: Option<Span>) {
        self.sources.retain(|source| source.field != field);
        self.sources.push(Source { field, rule, span });
    }
}

macro_rules! choices {
    ($($type:ident in $wrapper:ident: $($case:ident $name:literal),*;)*) => {$(
        impl $type {
            /// Every case, with the name that rows give it.
            pub const NAMED: &[(&'static str, Self)] = &[$(($name, Self::$case)),*];

            /// The case as rows name it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$case => $name,)* }
            }
        }

        impl From<$type> for FieldValue {
            fn from(choice: $type) -> Self {
                Self::$wrapper(choice)
            }
        }
    )*};
}

choices! {
    PriceBasis in Basis: Exact "exact", From "from";
    PriceUnit in Unit: Item "item", Person "person", Room "room";
    Availability in Availability: InStock "in_stock", Limited "limited", OutOfStock "out_of_stock",
        Preorder "preorder", OnRequest "on_request", Cancelled "cancelled", Unknown "unknown";
}

impl From<values::Availability> for Availability {
    fn from(read: values::Availability) -> Self {
        match read {
            values::Availability::InStock => Self::InStock,
            values::Availability::Limited => Self::Limited,
            values::Availability::OutOfStock => Self::OutOfStock,
            values::Availability::Preorder => Self::Preorder,
            values::Availability::OnRequest => Self::OnRequest,
            values::Availability::Cancelled => Self::Cancelled,
        }
    }
}

impl From<values::Unit> for PriceUnit {
    fn from(read: values::Unit) -> Self {
        match read {
            values::Unit::Person => Self::Person,
            values::Unit::Room => Self::Room,
        }
    }
}

macro_rules! as_text {
    ($($type:ty),*) => {$(
        impl From<$type> for FieldValue {
            fn from(value: $type) -> Self {
                Self::Text(value.to_string())
            }
        }
    )*};
}

as_text!(&str, values::Amount, values::Currency, values::Date);

impl From<String> for FieldValue {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<u32> for FieldValue {
    fn from(count: u32) -> Self {
        Self::Count(count)
    }
}

impl fmt::Display for FieldValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Count(count) => count.fmt(f),
            Self::Basis(basis) => basis.name().fmt(f),
            Self::Unit(unit) => unit.name().fmt(f),
            Self::Availability(availability) => availability.name().fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_keeps_only_its_latest_source() {
        let mut offer = Offer::default();
        offer.set(Field::Price, "1", "first", None);
        offer.set(Field::Price, "2", "second", Span::from(3..4));
        assert_eq!(offer.price.as_deref(), Some("2"));
        assert_eq!(offer.sources.len(), 1);
        assert_eq!(offer.source(Field::Price).unwrap().rule, "second");
        offer.clear(Field::Price);
        assert_eq!(offer, Offer::default());
    }

    #[test]
    fn filling_respects_a_default_that_was_stated() {
        let (mut stated, mut empty, mut other) = <(Offer, Offer, Offer)>::default();
        stated.set(Field::PriceBasis, PriceBasis::Exact, "value", None);
        other.set(Field::PriceBasis, PriceBasis::From, "text", None);
        stated.fill(Field::PriceBasis, &other);
        empty.fill(Field::PriceBasis, &other);
        assert_eq!(stated.price_basis, PriceBasis::Exact);
        assert_eq!(empty, other);
    }
}
