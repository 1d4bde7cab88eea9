//! Undoes `Content-Encoding`, within a limit.

use std::io::{self, Read};

use bytes::Bytes;
use flate2::bufread::{DeflateDecoder, GzDecoder, ZlibDecoder};

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const MAX_LAYERS: usize = 4;

#[derive(Debug, thiserror::Error)]
pub(crate) enum DecodeError {
    #[error("its body is too large once decompressed")]
    TooLarge,
    #[error("its Content-Encoding {0:?} is not supported")]
    Unsupported(String),
    #[error("it has more than the limit of {MAX_LAYERS} stacked content encodings")]
    Stacked,
    #[error("its body is not the {0} that its Content-Encoding names: {1}")]
    Corrupt(String, io::Error),
}

pub(crate) struct Decoded {
    pub(crate) body: Bytes,
    /// See [`pricetrail_model::Response::deflated`].
    pub(crate) deflated: Option<Bytes>,
}

/// Decodes a body that came with these response headers.
pub(crate) fn decode(
    wire: Bytes,
    headers: &[(String, String)],
    limit: u64,
) -> Result<Decoded, DecodeError> {
    let codings: Vec<String> = headers
        .iter()
        .filter(|(name, _)| name == "content-encoding")
        .flat_map(|(_, value)| value.split(','))
        .map(|coding| coding.trim().to_ascii_lowercase())
        // Misconfigured servers send the last three, and browsers ignore them.
        .filter(|coding| !matches!(coding.as_str(), "" | "identity" | "none" | "utf-8" | "utf8"))
        .collect();
    if codings.len() > MAX_LAYERS {
        return Err(DecodeError::Stacked);
    }
    let mut decoded = Decoded { body: wire, deflated: None };
    for coding in codings.iter().rev() {
        if !decoded.body.is_empty() {
            decoded = undo(coding, &decoded.body, limit)?;
        }
    }
    // No text starts like this, so the server compressed it once more than it said.
    let is_text = |kind: &str| kind.starts_with("text/") || kind.contains("json");
    if decoded.body.starts_with(GZIP_MAGIC)
        && crate::header(headers, "content-type").is_none_or(is_text)
    {
        decoded = undo("gzip", &decoded.body, limit)?;
    }
    Ok(decoded)
}

/// Decodes a body that another tool stored as it came, with these response headers.
pub fn decode_body(wire: Bytes, headers: &[(String, String)], limit: u64) -> anyhow::Result<Bytes> {
    Ok(decode(wire, headers, limit)?.body)
}

fn undo(coding: &str, input: &Bytes, limit: u64) -> Result<Decoded, DecodeError> {
    let (mut body, mut deflated) = (Vec::new(), None);
    let mut read =
        |decoder: &mut dyn Read| decoder.take(limit + 1).read_to_end(&mut body).map(drop);
    let result = match coding {
        "gzip" | "x-gzip" => gunzip(input, limit, &mut body).map(|stream| deflated = stream),
        // The standard asks for a zlib header, which some servers leave out.
        "deflate" if has_zlib_header(input) => read(&mut ZlibDecoder::new(&input[..])),
        "deflate" => read(&mut DeflateDecoder::new(&input[..])),
        "br" => read(&mut brotli_decompressor::Decompressor::new(&input[..], 16 << 10)),
        "zstd" => zstd::Decoder::with_buffer(&input[..]).and_then(|mut zstd| read(&mut zstd)),
        _ => return Err(DecodeError::Unsupported(coding.to_owned())),
    };
    if body.len() as u64 > limit {
        return Err(DecodeError::TooLarge);
    }
    result.map_err(|error| DecodeError::Corrupt(coding.to_owned(), error))?;
    Ok(Decoded { body: body.into(), deflated })
}

fn has_zlib_header(input: &[u8]) -> bool {
    input.first_chunk().is_some_and(|&two| two[0] & 0x0f == 8 && u16::from_be_bytes(two) % 31 == 0)
}

/// Inflates every member into `body`. If there is only one, gives what follows its header.
fn gunzip(input: &Bytes, limit: u64, body: &mut Vec<u8>) -> io::Result<Option<Bytes>> {
    // The trailer states the size. It is only a hint, and believed as far as is plausible.
    let stated = input.last_chunk().map_or(0, |&size| u32::from_le_bytes(size) as usize);
    body.reserve_exact(stated.min(input.len().saturating_mul(32)).min(limit as usize));
    let mut rest = &input[..];
    loop {
        let is_first = rest.len() == input.len();
        let mut member = GzDecoder::new(rest);
        let after_header = input.slice_ref(member.get_ref());
        (&mut member).take(limit + 1 - body.len() as u64).read_to_end(body)?;
        rest = member.into_inner();
        if !rest.starts_with(GZIP_MAGIC) || body.len() as u64 > limit {
            return Ok((is_first && rest.is_empty()).then_some(after_header));
        }
    }
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::read::{DeflateEncoder, GzEncoder, ZlibEncoder};

    use super::*;

    const PAGE: &[u8] = b"<p>Alps</p>";

    fn all(mut reader: impl Read) -> Vec<u8> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).unwrap();
        bytes
    }

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        all(GzEncoder::new(bytes, Compression::fast()))
    }

    fn decoded(coding: &str, wire: Vec<u8>) -> Result<Decoded, DecodeError> {
        decode(wire.into(), &[("content-encoding".into(), coding.into())], 1000)
    }

    fn encodings() -> Vec<(&'static str, Vec<u8>)> {
        // One uncompressed meta-block of eleven bytes, then the empty last one.
        let brotli = [b"\x0b\x05\x80", PAGE, b"\x03"].concat();
        vec![
            ("GZIP", gzip(PAGE)),
            ("deflate", all(ZlibEncoder::new(PAGE, Compression::fast()))),
            ("deflate", all(DeflateEncoder::new(PAGE, Compression::fast()))),
            ("zstd", zstd::encode_all(PAGE, 1).unwrap()),
            ("br, gzip", gzip(&brotli)),
            ("br", brotli),
            ("gzip", gzip(&gzip(PAGE))),
            ("identity", gzip(PAGE)),
        ]
    }

    #[test]
    fn decodes_every_coding_and_stacks_of_them() {
        for (coding, wire) in encodings() {
            assert_eq!(decoded(coding, wire).unwrap().body, PAGE, "{coding}");
        }
    }

    #[test]
    fn a_cut_stream_is_never_a_page() {
        for (coding, wire) in encodings() {
            for length in 2..wire.len() {
                assert!(decoded(coding, wire[..length].to_vec()).is_err(), "{coding} at {length}");
            }
        }
    }

    #[test]
    fn offers_the_deflate_stream_of_a_lone_member_only() {
        let lone = decoded("gzip", gzip(PAGE)).unwrap();
        assert_eq!(lone.deflated.unwrap(), gzip(PAGE)[10..]);
        for wire in [[gzip(b"<p>"), gzip(b"Alps</p>")].concat(), [gzip(PAGE), vec![b'\n']].concat()]
        {
            let Decoded { body, deflated } = decoded("gzip", wire).unwrap();
            assert_eq!((&body[..], deflated), (PAGE, None));
        }
    }

    #[test]
    fn names_what_it_cannot_decode() {
        assert!(matches!(decoded("compress", PAGE.into()), Err(DecodeError::Unsupported(_))));
        assert!(matches!(decoded("br, br, br, br, br", PAGE.into()), Err(DecodeError::Stacked)));
        assert!(matches!(decoded("gzip", PAGE.into()), Err(DecodeError::Corrupt(..))));
        assert!(matches!(decoded("gzip", gzip(&[0; 1001])), Err(DecodeError::TooLarge)));
        assert!(decoded("gzip", gzip(&[0; 1000])).is_ok());
    }
}
