//! Splits a WARC file, gzipped or not or inside a WACZ, into its records.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use flate2::bufread::MultiGzDecoder;
use pricetrail_model::Headers;

const MAX_HEADER_BYTES: u64 = 256 << 10;

/// One record. Its block is read only if it is wanted, since archives hold videos too.
pub(crate) struct Record<'a> {
    fields: Headers,
    pub(crate) length: u64,
    block: &'a mut dyn Read,
}

impl Record<'_> {
    /// A field by its lower-case name. Some tools put URIs in angle brackets, which are dropped.
    pub(crate) fn field(&self, name: &str) -> Option<&str> {
        self.fields
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.trim_start_matches('<').trim_end_matches('>'))
    }

    pub(crate) fn block(&mut self) -> Result<Vec<u8>> {
        let mut block = Vec::new();
        self.block.read_to_end(&mut block)?;
        ensure!(block.len() as u64 == self.length, "the file ends inside it");
        Ok(block)
    }
}

/// Calls `each` with every record of a file, in order.
pub(crate) fn read(path: &Path, each: &mut dyn FnMut(Record<'_>) -> Result<()>) -> Result<()> {
    let mut file = BufReader::new(File::open(path)?);
    if !file.fill_buf()?.starts_with(b"PK") {
        return read_warc(file, each);
    }
    let (mut wacz, mut found) = (zip::ZipArchive::new(file)?, false);
    for index in 0..wacz.len() {
        let member = wacz.by_index(index)?;
        let name = member.name()?.into_owned();
        if name.ends_with(".warc") || name.ends_with(".warc.gz") {
            found = true;
            read_warc(BufReader::new(member), each).context(name)?;
        }
    }
    ensure!(found, "it is a zip file with no WARC in it");
    Ok(())
}

fn read_warc(
    mut input: impl BufRead,
    each: &mut dyn FnMut(Record<'_>) -> Result<()>,
) -> Result<()> {
    let mut input: Box<dyn BufRead> = match input.fill_buf()?.starts_with(b"\x1f\x8b") {
        true => Box::new(BufReader::with_capacity(64 << 10, MultiGzDecoder::new(input))),
        false => Box::new(input),
    };
    for number in 1.. {
        if !next_record(&mut input, each).with_context(|| format!("record {number}"))? {
            ensure!(number > 1, "it is empty");
            break;
        }
    }
    Ok(())
}

fn next_record(
    input: &mut dyn BufRead,
    each: &mut dyn FnMut(Record<'_>) -> Result<()>,
) -> Result<bool> {
    let mut lines = input
        .take(MAX_HEADER_BYTES)
        .split(b'\n')
        .map(|line| line.map(|line| String::from_utf8_lossy(line.trim_ascii_end()).into_owned()));
    let Some(version) =
        lines.find(|line| !line.as_ref().is_ok_and(String::is_empty)).transpose()?
    else {
        return Ok(false);
    };
    ensure!(
        version.starts_with("WARC/"),
        "it does not start with WARC/, so this is no WARC or the record before it has a wrong length"
    );
    let mut fields = Headers::new();
    loop {
        let line = lines.next().context("its header is cut short, or over the limit of 256 KiB")?;
        match (line?, fields.last_mut()) {
            (line, _) if line.is_empty() => break,
            (line, Some((_, value))) if line.starts_with([' ', '\t']) => value.push_str(&line),
            (line, _) => {
                fields.extend(line.split_once(':').map(|(name, value)| {
                    (name.trim().to_ascii_lowercase(), value.trim().to_owned())
                }))
            }
        }
    }
    let length = fields
        .iter()
        .find(|(name, _)| name == "content-length")
        .and_then(|(_, length)| length.parse().ok())
        .context("it has no Content-Length")?;
    let mut block = input.take(length);
    each(Record { fields, length, block: &mut block })?;
    io::copy(&mut block, &mut io::sink())?;
    ensure!(block.limit() == 0, "the file ends inside it");
    Ok(true)
}
