//! Vectors in memory, and exact search among them.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::bytes::{Inputs, Packed, push_weights};
use crate::nearest::{Best, Neighbour};

/// Queries and stored vectors meet in tiles of this many each, whose products fit in the cache.
const TILE: usize = 512;

/// Directions, at one byte for each dimension. That moves a cosine by about 0.001.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Vectors {
    dimensions: usize,
    values: Vec<i8>,
}

impl Vectors {
    /// None yet.
    pub fn new(dimensions: usize) -> Self {
        Self { dimensions, values: Vec::new() }
    }

    /// Adds the direction of `vector`.
    pub fn push(&mut self, vector: &[f32]) {
        assert_eq!(vector.len(), self.dimensions);
        push_weights(&mut self.values, vector);
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.values.len() / self.dimensions
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// A copy of some, in the order given.
    pub fn select(&self, indexes: impl IntoIterator<Item = usize>) -> Self {
        let mut selected = Self::new(self.dimensions);
        indexes.into_iter().for_each(|index| selected.push_from(self, index));
        selected
    }

    /// The cosine between one of these and one of `others`.
    pub fn cosine(&self, index: usize, others: &Self, other: usize) -> f32 {
        let (a, b) = (self.row(index), others.row(other));
        dot(a, b) / (length(a) * length(b))
    }

    /// For each query, the `count` nearest of these, nearest first.
    ///
    /// It compares every pair. As a matrix product that is quick enough for a catalogue, misses
    /// nothing, and leaves no structure to build or repair when products change.
    pub fn nearest(&self, queries: &Self, count: usize) -> Vec<Vec<Neighbour>> {
        if self.is_empty() || queries.is_empty() {
            return vec![Vec::new(); queries.len()];
        }
        let width = self.dimensions;
        let scales = |rows: &[i8]| Vec::from_iter(rows.chunks(width).map(|it| length(it).recip()));
        let tiles = self.values.par_chunks(TILE * width);
        let tiles: Vec<_> = tiles.map(|tile| (Packed::new(tile, width), scales(tile))).collect();
        let found = queries.values.par_chunks(TILE * width).flat_map_iter(|rows| {
            let (inputs, own) = (Inputs::of_weights(rows, width), scales(rows));
            let mut best = vec![Best::new(count); own.len()];
            for (first, (tile, theirs)) in (0..).step_by(TILE).zip(&tiles) {
                let products = tile.times(&inputs);
                for (at, row) in products.chunks(theirs.len()).enumerate() {
                    let (best, own) = (&mut best[at], own[at]);
                    let cosines = row.iter().zip(theirs).map(|(dot, it)| *dot as f32 * it * own);
                    // Nearly every row has nothing better, and counting is what vectorises.
                    if cosines.clone().map(|it| u32::from(it > best.floor)).sum::<u32>() > 0 {
                        (first..).zip(cosines).for_each(|(index, it)| best.offer(index, it));
                    }
                }
            }
            best.into_iter().map(Best::into_sorted)
        });
        found.collect()
    }

    pub(crate) fn push_from(&mut self, others: &Self, index: usize) {
        self.values.extend_from_slice(others.row(index));
    }

    pub(crate) fn row(&self, index: usize) -> &[i8] {
        &self.values[index * self.dimensions..][..self.dimensions]
    }
}

fn dot(a: &[i8], b: &[i8]) -> f32 {
    a.iter().zip(b).map(|(a, b)| i32::from(*a) * i32::from(*b)).sum::<i32>() as f32
}

fn length(row: &[i8]) -> f32 {
    dot(row, row).sqrt().max(1.0)
}
