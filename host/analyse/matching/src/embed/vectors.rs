//! Vectors in memory, and exact search among them.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, Axis, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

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
        let largest = vector.iter().fold(f32::MIN_POSITIVE, |largest, x| largest.max(x.abs()));
        self.values.extend(vector.iter().map(|x| (x / largest * 127.0).round() as i8));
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
        let stored = self.units(0..self.len());
        let starts = (0..queries.len()).into_par_iter().step_by(TILE);
        let found = starts.flat_map_iter(|start| {
            let queries = queries.units(start..queries.len().min(start + TILE));
            let mut best = vec![Best::new(count); queries.nrows()];
            let mut buffer = Array2::<f32>::zeros((queries.nrows(), TILE));
            for (first, tile) in (0..).step_by(TILE).zip(stored.axis_chunks_iter(Axis(0), TILE)) {
                let mut cosines = buffer.slice_mut(s![.., ..tile.nrows()]);
                general_mat_mul(1.0, &queries, &tile.t(), 0.0, &mut cosines);
                for (best, row) in best.iter_mut().zip(cosines.rows()) {
                    // Nearly every row has nothing better, and counting is what vectorises.
                    if row.fold(0_u32, |better, cosine| better + u32::from(*cosine > best.floor))
                        > 0
                    {
                        (first..).zip(row).for_each(|(index, cosine)| best.offer(index, *cosine));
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

    fn units(&self, indexes: std::ops::Range<usize>) -> Array2<f32> {
        let mut units = Array2::zeros((indexes.len(), self.dimensions));
        for (mut unit, row) in
            units.rows_mut().into_iter().zip(indexes.map(|index| self.row(index)))
        {
            let scale = length(row).recip();
            unit.iter_mut().zip(row).for_each(|(to, from)| *to = f32::from(*from) * scale);
        }
        units
    }
}

fn dot(a: &[i8], b: &[i8]) -> f32 {
    a.iter().zip(b).map(|(a, b)| i32::from(*a) * i32::from(*b)).sum::<i32>() as f32
}

fn length(row: &[i8]) -> f32 {
    dot(row, row).sqrt().max(1.0)
}
