//! Byte searches, sixteen bytes at a time.
//!
//! Most of what the scanner looks for is a few bytes away, where calling `memchr` costs more than
//! the search. These inline, and take any set of bytes.

use wide::u8x16;

/// Sixteen bytes of text, or one flag for each of them.
pub(crate) type Lanes = u8x16;

/// Flags the lanes that hold `byte`.
#[inline(always)]
pub(crate) fn is(lanes: Lanes, byte: u8) -> Lanes {
    lanes.simd_eq(Lanes::splat(byte))
}

/// Flags the lanes that hold `byte` or less.
#[inline(always)]
pub(crate) fn is_at_most(lanes: Lanes, byte: u8) -> Lanes {
    lanes.min(Lanes::splat(byte)).simd_eq(lanes)
}

/// The position of the first byte from `at` that `wanted` flags, or the length of `bytes`.
#[inline(always)]
pub(crate) fn find(bytes: &[u8], at: usize, wanted: impl Fn(Lanes) -> Lanes) -> usize {
    // The first vector mostly has it, and the sandbox makes a check of fuel on entering a loop.
    match chunk(bytes, at).map(|chunk| wanted(Lanes::from_array(*chunk)).to_bitmask()) {
        Some(0) => find_far(bytes, at + 16, wanted),
        Some(flags) => at + flags.trailing_zeros() as usize,
        None => find_in_tail(bytes, at, wanted),
    }
}

/// As [`find`], but it looks no further than it must to pass `end`. It gives `end` or more if the
/// range has no such byte.
#[inline(always)]
pub(crate) fn find_before(
    bytes: &[u8],
    mut at: usize,
    end: usize,
    wanted: impl Fn(Lanes) -> Lanes,
) -> usize {
    while at < end {
        match chunk(bytes, at).map(|chunk| wanted(Lanes::from_array(*chunk)).to_bitmask()) {
            Some(0) => at += 16,
            Some(flags) => return at + flags.trailing_zeros() as usize,
            None => return find_in_tail(bytes, at, wanted),
        }
    }
    at
}

#[inline(always)]
fn find_far(bytes: &[u8], mut at: usize, wanted: impl Fn(Lanes) -> Lanes) -> usize {
    while let Some(block) = chunk::<32>(bytes, at) {
        let flags = flags_32(block, &wanted);
        if flags != 0 {
            return at + flags.trailing_zeros() as usize;
        }
        at += 32;
    }
    find_in_tail(bytes, at, wanted)
}

/// For the last 31 bytes or fewer.
#[cold]
#[inline(never)]
fn find_in_tail(bytes: &[u8], at: usize, wanted: impl Fn(Lanes) -> Lanes) -> usize {
    let tail = bytes.get(at..).unwrap_or_default();
    let mut padded = [0; 32];
    padded[..tail.len()].copy_from_slice(tail);
    bytes.len().min(at + flags_32(&padded, wanted).trailing_zeros() as usize)
}

/// One bit for each of the first 32 bytes of `block`, set where `wanted` flags it.
#[inline(always)]
pub(crate) fn flags_32<const N: usize>(block: &[u8; N], wanted: impl Fn(Lanes) -> Lanes) -> u32 {
    wanted(load(block, 0)).to_bitmask() | wanted(load(block, 16)).to_bitmask() << 16
}

#[inline(always)]
fn load<const N: usize>(block: &[u8; N], from: usize) -> Lanes {
    Lanes::from_array(std::array::from_fn(|lane| block[from + lane]))
}

/// The position from `at` of the first `<` before a byte that `second` flags, or the length of
/// `bytes`. Made for long stretches with few of them, such as the scripts that fill half of a page.
#[inline(always)]
pub(crate) fn find_opener(bytes: &[u8], mut at: usize, second: impl Fn(Lanes) -> Lanes) -> usize {
    loop {
        while let Some(block) = chunk::<65>(bytes, at) {
            let pairs = |from: usize| is(load(block, from), b'<') & second(load(block, from + 1));
            if (pairs(0) | pairs(16) | pairs(32) | pairs(48)).to_bitmask() != 0 {
                break;
            }
            at += 64;
        }
        at = find(bytes, at, |lanes| is(lanes, b'<'));
        match bytes.get(at + 1) {
            Some(&byte) if second(Lanes::splat(byte)).any() => return at,
            Some(_) => at += 1,
            None => return bytes.len(),
        }
    }
}

/// A short text that one comparison can recognise.
pub(crate) struct Literal {
    lanes: Lanes,
    /// One bit for each byte. A text that does not fit has more than any comparison can flag.
    flags: u32,
}

impl Literal {
    pub(crate) fn new(parts: &[&str]) -> Self {
        let (mut bytes, mut flags) = ([0; 17], 0);
        for (slot, byte) in bytes.iter_mut().zip(parts.iter().flat_map(|part| part.bytes())) {
            (*slot, flags) = (byte, flags << 1 | 1);
        }
        Self { lanes: load(&bytes, 0), flags }
    }

    /// Its length, if it stands at `at`. It is not recognised in the last sixteen bytes.
    #[inline(always)]
    pub(crate) fn len_at(&self, bytes: &[u8], at: usize) -> Option<usize> {
        let equal = Lanes::from_array(*chunk(bytes, at)?).simd_eq(self.lanes).to_bitmask();
        (equal & self.flags == self.flags).then_some(self.flags.count_ones() as usize)
    }
}

#[inline(always)]
pub(crate) fn chunk<const N: usize>(bytes: &[u8], at: usize) -> Option<&[u8; N]> {
    bytes.get(at..at.wrapping_add(N))?.first_chunk()
}
