//! One view read whole, for a command that has no use for the others.

use anyhow::{Context, Result};
use pricetrail_store::Store;

use crate::table::rows_in;
use crate::views::{copies_of, on_disk};
use crate::{Publication, Record};

impl Publication {
    /// The rows of a view that `wanted` accepts.
    pub async fn rows<T: Record>(
        &self,
        work: &Store,
        mut wanted: impl FnMut(&T) -> bool,
    ) -> Result<Vec<T>> {
        let (copies, mut paths) = (copies_of(work)?, Vec::new());
        let lack = || format!("the published views lack {}; run `pricetrail transform`", T::VIEW);
        for file in &self.views.get(T::VIEW).with_context(lack)?.files {
            paths.push(on_disk(work, self.key(file), copies.as_ref(), None).await?);
        }
        rows_in(paths)?.filter(|row| row.as_ref().map_or(true, &mut wanted)).collect()
    }
}
