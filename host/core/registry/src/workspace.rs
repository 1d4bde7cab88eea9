use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;
use pricetrail_model::{SiteId, UsageError};

use crate::file::nearest;
use crate::{ApprovedSite, Refusal, Settings, Shard, Site, host_of, parse_toml, read_text};

pub(crate) const SETTINGS_FILE: &str = "pricetrail.toml";

/// A folder with `pricetrail.toml`, `sites/` and `parsers/`.
#[derive(Debug)]
pub struct Workspace {
    root: PathBuf,
    settings: Settings,
    /// Read on first use: most commands need one row, or none.
    registry: OnceLock<Selection>,
}

/// Sites, and the files among them that could not be read.
///
/// One bad file must not cost every other site its period, so the caller decides what to do.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The rows, by name.
    pub sites: BTreeMap<SiteId, Arc<Site>>,
    /// What is wrong with each of the others.
    pub mistakes: Vec<UsageError>,
}

impl Workspace {
    /// Opens the workspace that `folder` is, or lies in.
    pub fn find(folder: &Path) -> Result<Self, UsageError> {
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
        let root = folder.ancestors().find(|root| root.join(SETTINGS_FILE).is_file()).filter(|_| folder.is_dir()).ok_or_else(|| {
            UsageError::new(format!(
                "{} is not in a workspace: there is no {SETTINGS_FILE}. Make one with `pricetrail init`",
                folder.display()
            ))
        })?;
        let settings: Settings =
            parse_toml(&read_text(&root.join(SETTINGS_FILE), SETTINGS_FILE)?, SETTINGS_FILE)?;
        if root.join(&settings.storage.archive).starts_with(root.join(&settings.storage.work)) {
            return Err(UsageError::new(format!(
                "{SETTINGS_FILE}: the archive lies in the work store, which is disposable. Give \
                 each a folder or prefix of its own"
            )));
        }
        Ok(Self { root: root.to_owned(), settings, registry: OnceLock::new() })
    }

    /// The folder itself.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// `pricetrail.toml`.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Where the working copy of a site's parser lives.
    pub fn parser_folder(&self, site: &SiteId) -> PathBuf {
        self.root.join("parsers").join(site.as_str())
    }

    /// Whether the registry has a file for this site.
    pub fn has_site(&self, id: &SiteId) -> bool {
        self.root.join(site_file(id)).is_file()
    }

    /// One row of the registry.
    pub fn site(&self, id: &SiteId) -> Result<Arc<Site>, UsageError> {
        if self.has_site(id) {
            return self.read_site(id);
        }
        let hint = match nearest(id.as_str(), self.registry().sites.keys().map(SiteId::as_str)) {
            Some(name) => format!("the nearest is `{name}`"),
            None => "add it with `pricetrail site add`".to_owned(),
        };
        Err(UsageError::new(format!(
            "there is no site `{id}` ({} does not exist); {hint}",
            site_file(id)
        )))
    }

    /// Every row.
    pub fn registry(&self) -> &Selection {
        self.registry.get_or_init(|| {
            let mut all = Selection::default();
            let listed = std::fs::read_dir(self.root.join("sites"))
                .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
            let mut paths: Vec<PathBuf> = listed.unwrap_or_else(|error| {
                if error.kind() != std::io::ErrorKind::NotFound {
                    all.mistakes.push(UsageError::new(format!("cannot read sites/: {error}")));
                }
                Vec::new()
            });
            paths.sort();
            for path in paths
                .iter()
                .filter(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml")))
            {
                let name = path.file_stem().unwrap_or_default().to_string_lossy();
                let id = name
                    .parse::<SiteId>()
                    .map_err(|error| UsageError::new(format!("sites/{name}.toml: {error}")));
                let id = id.and_then(|id| match self.has_site(&id) {
                    true => Ok(id),
                    false => Err(UsageError::new(format!(
                        "rename {} to {}",
                        path.display(),
                        site_file(&id)
                    ))),
                });
                match id.and_then(|id| Ok((self.read_site(&id)?, id))) {
                    Ok((site, id)) => drop(all.sites.insert(id, site)),
                    // Editors keep their locks and drafts in hidden files.
                    Err(_) if name.starts_with('.') => {}
                    Err(mistake) => all.mistakes.push(mistake),
                }
            }
            all
        })
    }

    /// The sites named, or all if none is, that `shard` collects: those of one host stay together.
    pub fn select(&self, names: &[SiteId], shard: Shard) -> Result<Selection, UsageError> {
        let mut selection = match names {
            [] => self.registry().clone(),
            names => {
                let row = |id: &SiteId| self.site(id).map(|site| (id.clone(), site));
                let sites = names.iter().map(row).collect::<Result<_, _>>()?;
                Selection { sites, mistakes: Vec::new() }
            }
        };
        selection.sites.retain(|_, site| shard.owns(&host_of(&site.first_origin())));
        Ok(selection)
    }

    /// The right to fetch a site of this workspace, if its row grants it at `now`.
    pub fn approve(
        &self,
        id: &SiteId,
        site: &Arc<Site>,
        now: Timestamp,
    ) -> Result<ApprovedSite, Refusal> {
        ApprovedSite::new(id.clone(), site.clone(), &self.settings, now)
    }

    fn read_site(&self, id: &SiteId) -> Result<Arc<Site>, UsageError> {
        let file = site_file(id);
        let site: Site = parse_toml(&read_text(&self.root.join(&file), &file)?, &file)?;
        match &site.proxy {
            Some(name) if !self.settings.proxies.contains_key(name) => {
                Err(UsageError::new(format!("{file}: {SETTINGS_FILE} has no [proxies.{name}]")))
            }
            _ => Ok(Arc::new(site)),
        }
    }
}

pub(crate) fn site_file(id: &SiteId) -> String {
    format!("sites/{id}.toml")
}
