use std::path::PathBuf;

/// This user's folder for what Pricetrail can make again: `PRICETRAIL_CACHE`, else the platform's.
pub fn cache_folder() -> Option<PathBuf> {
    let named = std::env::var_os("PRICETRAIL_CACHE").filter(|folder| !folder.is_empty());
    named
        .map(PathBuf::from)
        .or_else(|| Some(directories::BaseDirs::new()?.cache_dir().join("pricetrail")))
}
