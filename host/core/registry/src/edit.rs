//! Renaming and retiring a site, by editing its files as a person would.

use std::fs;

use anyhow::{Context, Result};
use pricetrail_model::{SiteId, UsageError};

use crate::workspace::site_file;
use crate::{Site, Workspace, parse_toml, read_text};

impl Workspace {
    /// Gives a site's file and its parser's folder another name. The file then names its id.
    pub fn rename_site(&self, site: &SiteId, to: &SiteId) -> Result<()> {
        let (row, id) = (self.site(site)?, self.id_of(site));
        let (old, parser) =
            (self.root().join(site_file(&self.name_of(&id))), self.parser_folder(&id));
        let (new, folder) = (self.root().join(site_file(to)), self.parsers().join(to.as_str()));
        if new.exists() || (folder.exists() && folder != parser) {
            let taken = format!("{} or parsers/{to} exists already", site_file(to));
            return Err(UsageError::new(taken).into());
        }
        // In this order, the site is whole wherever it is cut short.
        if row.id.is_none() {
            self.set_key(&id, "id", &format!("\"{id}\""))?;
        }
        let moves = [(old, new), (parser, folder)].into_iter().filter(|(from, _)| from.exists());
        for (from, to) in moves {
            fs::rename(&from, to).with_context(|| format!("cannot rename {}", from.display()))?;
        }
        Ok(())
    }

    /// Marks a site's file as retired. Gives `false` if it was before.
    pub fn retire_site(&self, site: &SiteId) -> Result<bool> {
        let is_new = !self.site(site)?.retired;
        if is_new {
            self.set_key(&self.id_of(site), "retired", "true")?;
        }
        Ok(is_new)
    }

    /// Puts a key first in the file, where it belongs to no table. Comments and order are kept.
    fn set_key(&self, id: &SiteId, key: &str, value: &str) -> Result<()> {
        let file = site_file(&self.name_of(id));
        let path = self.root().join(&file);
        let old = read_text(&path, &file)?;
        let sets_key =
            |line: &str| line.split_once('=').is_some_and(|(name, _)| name.trim() == key);
        let mut lines: Vec<_> = old.trim_start_matches('\u{feff}').split_inclusive('\n').collect();
        let mut top = lines.iter().take_while(|line| !line.trim_start().starts_with('['));
        if let Some(at) = top.position(|line| sets_key(line)) {
            lines.remove(at);
        }
        let text = format!("{key} = {value}\n{}", lines.concat());
        parse_toml::<Site>(&text, &file)?;
        fs::write(path, text).with_context(|| format!("cannot write {file}"))
    }
}
