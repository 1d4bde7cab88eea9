//! The module's allocator.
//!
//! An instance lives for one page, and nearly all that it allocates is small. Such blocks are cut
//! from a chunk and recycled by size, which takes a few instructions. Large ones go to talc, which
//! joins freed neighbours, so that a long page stays within the host's limit.

#![allow(unsafe_code, reason = "an allocator deals in raw memory")]

use std::alloc::{GlobalAlloc, Layout};
use std::cell::{Cell, UnsafeCell};
use std::ptr::{self, null_mut};

use talc::wasm::{WasmDynamicTalc, new_wasm_dynamic_allocator};

/// The alignment of a cut block, and the step between the sizes of small ones.
const GRAIN: usize = 16;
const LARGEST_SMALL: usize = 512;
const CHUNK: usize = 64 << 10;

/// The first chunk is part of the initial memory, and takes blocks of any size. So a small page
/// never grows the memory, which would cost the host two system calls.
const FIRST_CHUNK: usize = 192 << 10;

#[repr(align(16))]
struct FirstChunk(UnsafeCell<[u8; FIRST_CHUNK]>);

struct Allocator {
    /// What is left of the current chunk.
    next: Cell<*mut u8>,
    left: Cell<usize>,
    /// For each small size, a list of freed blocks that are linked through their first word.
    freed: [Cell<*mut u8>; LARGEST_SMALL / GRAIN + 1],
    large: WasmDynamicTalc,
}

// SAFETY: the sandbox has no threads.
unsafe impl Sync for Allocator {}
// SAFETY: likewise.
unsafe impl Sync for FirstChunk {}

static FIRST: FirstChunk = FirstChunk(UnsafeCell::new([0; FIRST_CHUNK]));

#[global_allocator]
static ALLOCATOR: Allocator = Allocator {
    next: Cell::new(FIRST.0.get().cast()),
    left: Cell::new(FIRST_CHUNK),
    freed: [const { Cell::new(null_mut()) }; _],
    large: new_wasm_dynamic_allocator(),
};

fn is_first(block: *mut u8) -> bool {
    block.addr().wrapping_sub(FIRST.0.get().addr()) < FIRST_CHUNK
}

impl Allocator {
    /// The list for blocks of this layout, if they are small.
    #[inline(always)]
    fn list(&self, layout: Layout) -> Option<&Cell<*mut u8>> {
        self.freed.get(layout.size().div_ceil(GRAIN)).filter(|_| layout.align() <= GRAIN)
    }

    /// Takes `size` bytes of the current chunk, if it has them.
    #[inline(always)]
    fn cut(&self, size: usize) -> Option<*mut u8> {
        let size = size.next_multiple_of(GRAIN);
        self.left.set(self.left.get().checked_sub(size)?);
        Some(self.next.replace(self.next.get().wrapping_add(size)))
    }

    /// For a large block, or a small one that the current chunk has no room for.
    #[inline(never)]
    fn alloc_rare(&self, layout: Layout) -> *mut u8 {
        if self.list(layout).is_none() {
            let fits_first = layout.align() <= GRAIN && is_first(self.next.get());
            let cut = fits_first.then(|| self.cut(layout.size())).flatten();
            // SAFETY: the layout is one that `alloc` was given, so its size is not zero.
            return cut.unwrap_or_else(|| unsafe { self.large.alloc(layout) });
        }
        // SAFETY: the size is not zero.
        let chunk = unsafe { self.large.alloc(Layout::new::<[u128; CHUNK / GRAIN]>()) };
        self.next.set(chunk);
        self.left.set(if chunk.is_null() { 0 } else { CHUNK });
        self.cut(layout.size()).unwrap_or(null_mut())
    }
}

const _: () = assert!(align_of::<u128>() == GRAIN);

// SAFETY: a block is cut once from memory that nothing else uses, or is talc's. It is given out
// again only after it is freed, and only for a layout that rounds up to the same size.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match self.list(layout) {
            // SAFETY: `dealloc` wrote the link to the next free block there.
            Some(list) if !list.get().is_null() => list.replace(unsafe { *list.get().cast() }),
            Some(_) => self.cut(layout.size()).unwrap_or_else(|| self.alloc_rare(layout)),
            None => self.alloc_rare(layout),
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match self.list(layout) {
            // SAFETY: the block is ours again, and has at least `GRAIN` aligned bytes.
            Some(list) => unsafe { block.cast::<*mut u8>().write(list.replace(block)) },
            None if is_first(block) => {}
            // SAFETY: any other large block came from talc, with this layout.
            None => unsafe { self.large.dealloc(block, layout) },
        }
    }

    unsafe fn realloc(&self, block: *mut u8, old: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller vouches that the size is valid with this alignment.
        let new = unsafe { Layout::from_size_align_unchecked(size, old.align()) };
        match (self.list(old), self.list(new)) {
            (Some(old), Some(new)) if ptr::eq(old, new) => block,
            // SAFETY: the block came from talc, and at its new size it will go back there.
            (None, None) if !is_first(block) => unsafe { self.large.realloc(block, old, size) },
            // SAFETY: the two blocks are distinct, and each has at least the bytes copied.
            _ => unsafe {
                let moved = self.alloc(new);
                if !moved.is_null() {
                    ptr::copy_nonoverlapping(block, moved, old.size().min(size));
                    self.dealloc(block, old);
                }
                moved
            },
        }
    }
}
