//! From a file's bytes to a stream of UTF-8, going by the bytes alone.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::GzDecoder;

/// The most that is inflated from one file: ten times what the sitemap protocol allows.
const MAX_INFLATED: u64 = 500 << 20;
const MAX_GZIP_LAYERS: usize = 3;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const PEEK: u64 = 1024;

type Stream<'a> = Box<dyn Read + 'a>;

/// The file's text, from its first character that is not white space.
pub(crate) fn open(file: &[u8]) -> io::Result<impl BufRead + '_> {
    let (mut start, mut stream) = peek(Box::new(file))?;
    for _ in 0..MAX_GZIP_LAYERS {
        if start.starts_with(&GZIP_MAGIC) {
            let inflated = Inflated::new(stream);
            (start, stream) = peek(Box::new(inflated))?;
        }
    }
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(Some(encoding_of(&start))).bom_override(true).strip_bom(true);
    let mut text = BufReader::with_capacity(64 << 10, decoder.build(stream));
    loop {
        let buffer = text.fill_buf()?;
        match buffer.len() - buffer.trim_ascii_start().len() {
            0 => return Ok(text),
            blank => text.consume(blank),
        }
    }
}

/// The first bytes of a stream, and the whole stream again.
pub(crate) fn peek<'a>(mut stream: Stream<'a>) -> io::Result<(Vec<u8>, Stream<'a>)> {
    let mut start = Vec::new();
    stream.by_ref().take(PEEK).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(stream))))
}

/// The encoding of a file that has no byte order mark.
fn encoding_of(start: &[u8]) -> &'static Encoding {
    let declared = || {
        let mut reader = quick_xml::Reader::from_reader(start.trim_ascii_start());
        let Ok(quick_xml::events::Event::Decl(declaration)) = reader.read_event() else {
            return None;
        };
        // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
        Some(Encoding::for_label(declaration.encoding()?.ok()?.as_bytes())?.output_encoding())
    };
    match start {
        [1..=255, 0, ..] => UTF_16LE,
        [0, 1..=255, ..] => UTF_16BE,
        _ => declared().unwrap_or(UTF_8),
    }
}

/// Every member of a gzip stream, up to a limit. Unlike flate2's own reader of several members, it
/// ignores what follows the last one, such as the comment that a caching plug-in appends.
struct Inflated<'a> {
    member: Option<GzDecoder<BufReader<Stream<'a>>>>,
    total: u64,
}

impl<'a> Inflated<'a> {
    fn new(stream: Stream<'a>) -> Self {
        Self { member: Some(GzDecoder::new(BufReader::new(stream))), total: 0 }
    }
}

impl Read for Inflated<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = self.member.as_mut().filter(|_| !buffer.is_empty()) {
            let read = member.read(buffer)?;
            self.total += read as u64;
            if self.total > MAX_INFLATED {
                return Err(io::Error::other("it is larger than 500 MiB once decompressed"));
            } else if read > 0 {
                return Ok(read);
            }
            let has_more = member.get_mut().fill_buf()?.first() == GZIP_MAGIC.first();
            let rest = self.member.take().map(GzDecoder::into_inner);
            self.member = rest.filter(|_| has_more).map(GzDecoder::new);
        }
        Ok(0)
    }
}
