//! The release archive, used away from the checkout as a stranger would.

use anyhow::{Context, Result, ensure};

use crate::checkout::{Checkout, output, run};
use crate::dist;

pub(super) fn archive(checkout: &mut Checkout) -> Result<Vec<String>> {
    let (archive, scratch) = (dist::build(checkout, &checkout.binary()?)?, tempfile::tempdir()?);
    let here = scratch.path();
    let mut tar = checkout.command("tar");
    run(tar.current_dir(here).args(["--strip-components", "1", "-xzf"]).arg(archive))?;
    for file in
        ["man/man1/pricetrail.1", "man/man1/pricetrail-site-add.1", "docs/guides/operating.md"]
    {
        ensure!(here.join(file).is_file(), "the archive has no {file}");
    }
    let completes = "source completions/pricetrail.bash; COMP_WORDS=(pricetrail rep) COMP_CWORD=1; \
                     _pricetrail pricetrail rep pricetrail; echo $COMPREPLY";
    let completed = output(checkout.command("bash").current_dir(here).args(["-c", completes]))?;
    ensure!(completed.trim() == "reparse", "bash completes `rep` to `{}`", completed.trim());

    for line in ["demo shops --no-marts", "-C shops audit", "-C shops parser new stadtmode --rust"]
    {
        let mut pricetrail = checkout.command(here.join("pricetrail"));
        pricetrail.current_dir(here).env("PRICETRAIL_CACHE", here.join("cache"));
        output(pricetrail.args(line.split(' '))).context("using the release archive")?;
    }
    Ok(Vec::new())
}
