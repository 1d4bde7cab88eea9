//! Products of matrices of bytes, which processors work out several times faster than those of floats.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};
use rten_tensor::Matrix;

/// Some processors add two products in 16 bits. With weights up to this, all give the exact sum.
const LARGEST_WEIGHT: f32 = 63.0;

/// Adds `row` to `weights` in whole steps, and gives the size of a step.
pub(crate) fn push_weights(weights: &mut Vec<i8>, row: &[f32]) -> f32 {
    let step = row.iter().fold(f32::MIN_POSITIVE, |most, x| most.max(x.abs())) / LARGEST_WEIGHT;
    weights.extend(row.iter().map(|x| (x / step).round() as i8));
    step
}

/// Rows of inputs, each with the byte that stands for zero in it.
pub(crate) struct Inputs {
    pub(crate) values: Vec<u8>,
    pub(crate) zeros: Vec<u8>,
}

impl Inputs {
    pub(crate) fn of_weights(weights: &[i8], width: usize) -> Self {
        const ZERO: u8 = 128;
        let values = weights.iter().map(|weight| ZERO.wrapping_add_signed(*weight)).collect();
        Self { values, zeros: vec![ZERO; weights.len() / width] }
    }
}

/// Rows of weights, laid out for this processor.
pub(crate) struct Packed(PackedBMatrix<i8>);

impl Packed {
    pub(crate) fn new(weights: &[i8], width: usize) -> Self {
        let rows = Matrix::from_data([weights.len() / width, width], weights);
        Self(executor().prepack_b(rows.transposed()))
    }

    /// For each row of `inputs`, its dot product with each row of weights.
    pub(crate) fn times(&self, Inputs { values, zeros }: &Inputs) -> Vec<i32> {
        let weights = GemmInputB::Packed(&self.0);
        let inputs = Matrix::from_data([zeros.len(), weights.rows()], values.as_slice());
        let mut products = vec![0; zeros.len() * weights.cols()];
        let a_quant = Some(QuantParams { zero_point: zeros });
        let options = GemmOptions { a_quant, ..GemmOptions::default() };
        executor()
            .gemm(&mut products, GemmInputA::Unpacked(inputs), weights, options)
            .expect("the shapes agree");
        products
    }
}

fn executor() -> GemmExecutor<u8, i8, i32> {
    GemmExecutor::new()
}
