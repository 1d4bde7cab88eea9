//! The columns and parameters whose value is one of a few words.

macro_rules! choices {
    ($(#[$doc:meta] $name:ident { $($word:ident),+ })+) => {$(
        #[$doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, strum::AsRefStr, strum::VariantArray)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        #[allow(missing_docs)]
        pub enum $name { $($word),+ }
    )+};
}
pub(crate) use choices;
