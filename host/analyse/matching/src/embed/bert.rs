//! BERT's forward pass.
//!
//! Product names are short and differ in length. So the tokens of a batch stand one below the other
//! in a single matrix, with no padding, and only attention looks at one text at a time. The large
//! products are worked out in bytes, which leaves a vector's cosine with the exact one at about 0.999.

use anyhow::{Context, Result, ensure};
use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, Axis, s};
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use super::bytes::{Inputs, Packed, push_weights};

/// What `config.json` says of the network.
#[derive(Deserialize)]
pub(crate) struct Config {
    pub(crate) hidden_size: usize,
    pub(crate) max_position_embeddings: usize,
    model_type: String,
    hidden_act: String,
    vocab_size: usize,
    type_vocab_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    layer_norm_eps: f32,
}

pub(crate) struct Bert {
    pub(crate) config: Config,
    words: Array2<f32>,
    /// With the embedding of the one token type added.
    positions: Array2<f32>,
    norm: Norm,
    layers: Vec<Layer>,
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    attended: Linear,
    attended_norm: Norm,
    expand: Linear,
    contract: Linear,
    output_norm: Norm,
}

impl Bert {
    pub(crate) fn load(config: Config, file: &[u8]) -> Result<Self> {
        let Config { hidden_size: width, intermediate_size: inner, .. } = config;
        ensure!(
            config.model_type == "bert" && config.hidden_act == "gelu",
            "it is a {} model with {}, and only bert with gelu can be run",
            config.model_type,
            config.hidden_act,
        );
        ensure!(
            width > 0 && width.is_multiple_of(config.num_attention_heads),
            "its heads do not divide its width"
        );
        let weights = Weights { tensors: SafeTensors::deserialize(file)?, config: &config };
        let layer = |index| {
            let name = |part| format!("encoder.layer.{index}.{part}");
            Ok(Layer {
                query: weights.linear(&name("attention.self.query"), width, width)?,
                key: weights.linear(&name("attention.self.key"), width, width)?,
                value: weights.linear(&name("attention.self.value"), width, width)?,
                attended: weights.linear(&name("attention.output.dense"), width, width)?,
                attended_norm: weights.norm(&name("attention.output.LayerNorm"))?,
                expand: weights.linear(&name("intermediate.dense"), width, inner)?,
                contract: weights.linear(&name("output.dense"), inner, width)?,
                output_norm: weights.norm(&name("output.LayerNorm"))?,
            })
        };
        let table = |name, rows| {
            weights.matrix(&format!("embeddings.{name}_embeddings.weight"), rows, width)
        };
        let types = table("token_type", config.type_vocab_size.max(1))?;
        Ok(Self {
            words: table("word", config.vocab_size)?,
            positions: table("position", config.max_position_embeddings)? + types.row(0),
            norm: weights.norm("embeddings.LayerNorm")?,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
            config,
        })
    }

    /// For each text, the sum of its tokens' last states: their mean, but for its length.
    pub(crate) fn encode(&self, texts: &[Vec<u32>]) -> Result<Vec<Array1<f32>>> {
        let mut spans = Vec::new();
        let mut state = Array2::<f32>::zeros((0, self.config.hidden_size));
        for tokens in texts {
            spans.push(state.nrows()..state.nrows() + tokens.len());
            for (position, &token) in tokens.iter().enumerate() {
                ensure!((token as usize) < self.words.nrows(), "the tokenizer is of another model");
                state.push_row(
                    (&self.words.row(token as usize) + &self.positions.row(position)).view(),
                )?;
            }
        }
        self.norm.apply(&mut state);
        for layer in &self.layers {
            state += &layer.attended.apply(&Rounded::of(&self.attend(layer, &state, &spans)));
            layer.attended_norm.apply(&mut state);
            let expanded = layer.expand.apply(&Rounded::of(&state)).mapv_into(gelu);
            state += &layer.contract.apply(&Rounded::of(&expanded));
            layer.output_norm.apply(&mut state);
        }
        Ok(spans.into_iter().map(|span| state.slice(s![span, ..]).sum_axis(Axis(0))).collect())
    }

    fn attend(
        &self,
        layer: &Layer,
        state: &Array2<f32>,
        spans: &[std::ops::Range<usize>],
    ) -> Array2<f32> {
        let rounded = Rounded::of(state);
        let [query, key, value] =
            [&layer.query, &layer.key, &layer.value].map(|linear| linear.apply(&rounded));
        let head_width = self.config.hidden_size / self.config.num_attention_heads;
        let scale = (head_width as f32).sqrt().recip();
        let mut output = Array2::<f32>::zeros(state.dim());
        for span in spans {
            let mut shares = Array2::<f32>::zeros((span.len(), span.len()));
            for start in (0..self.config.hidden_size).step_by(head_width) {
                let head = s![span.clone(), start..start + head_width];
                general_mat_mul(scale, &query.slice(head), &key.slice(head).t(), 0.0, &mut shares);
                for mut row in shares.rows_mut() {
                    let most = row.fold(f32::MIN, |most, share| most.max(*share));
                    row.mapv_inplace(|share| (share - most).exp());
                    row /= row.sum();
                }
                general_mat_mul(1.0, &shares, &value.slice(head), 0.0, &mut output.slice_mut(head));
            }
        }
        output
    }
}

/// Tokens' states in 256 steps between each one's extremes.
struct Rounded {
    inputs: Inputs,
    steps: Vec<f32>,
}

impl Rounded {
    fn of(states: &Array2<f32>) -> Self {
        /// Adding this leaves a float's whole part in its last bits, and vectorises as `as` does not.
        const WHOLE: f32 = (3 << 22) as f32;
        let mut inputs = Inputs { values: Vec::with_capacity(states.len()), zeros: Vec::new() };
        let mut steps = Vec::new();
        for row in states.rows() {
            let row = row.to_slice().expect("a state is in one piece");
            // The bits of floats of one sign sort as their sizes do.
            let bits = row.iter().map(|x| x.to_bits());
            let most = f32::from_bits(bits.clone().fold(0, |most, x| most.max(x as i32)) as u32);
            let least = f32::from_bits(bits.fold(1 << 31, u32::max));
            let step = ((most - least) / 254.0).max(f32::MIN_POSITIVE);
            let (zero, scale) = ((-least / step).ceil(), step.recip());
            inputs.values.extend(row.iter().map(|x| (x * scale + (zero + WHOLE)).to_bits() as u8));
            inputs.zeros.push(zero as u8);
            steps.push(step);
        }
        Self { inputs, steps }
    }
}

struct Linear {
    weights: Packed,
    /// What a step of each output's weights stands for.
    steps: Vec<f32>,
    bias: Vec<f32>,
}

impl Linear {
    fn apply(&self, input: &Rounded) -> Array2<f32> {
        let products = self.weights.times(&input.inputs);
        let mut output = Vec::with_capacity(products.len());
        for (row, step) in products.chunks(self.bias.len()).zip(&input.steps) {
            let terms = row.iter().zip(&self.steps).zip(&self.bias);
            output.extend(terms.map(|((sum, own), bias)| *sum as f32 * step * own + bias));
        }
        Array2::from_shape_vec((input.steps.len(), self.bias.len()), output).expect("it is whole")
    }
}

struct Norm {
    gain: Array1<f32>,
    bias: Array1<f32>,
    epsilon: f32,
}

impl Norm {
    fn apply(&self, state: &mut Array2<f32>) {
        let width = state.ncols() as f32;
        for mut row in state.rows_mut() {
            row -= row.sum() / width;
            let variance = row.fold(0.0_f32, |sum, x| sum + x * x) / width;
            row *= (variance + self.epsilon).sqrt().recip();
            row *= &self.gain;
            row += &self.bias;
        }
    }
}

/// With Abramowitz and Stegun's 7.1.28 for erf, which has no branch or `exp` and so vectorises.
fn gelu(x: f32) -> f32 {
    const TERMS: [f32; 7] =
        [4.30638e-5, 2.765672e-4, 1.520143e-4, 9.270527e-3, 4.228201e-2, 7.052308e-2, 1.0];
    let z = x.abs().min(6.0) * std::f32::consts::FRAC_1_SQRT_2;
    let polynomial = TERMS.iter().fold(0.0, |sum, term| sum * z + term);
    let erf = 1.0 - polynomial.powi(16).recip();
    0.5 * (x + x.abs() * erf)
}

struct Weights<'a> {
    tensors: SafeTensors<'a>,
    config: &'a Config,
}

impl Weights<'_> {
    fn numbers(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let tensor = self.tensors.tensor(name).with_context(|| format!("it has no {name}"))?;
        ensure!(
            (tensor.dtype(), tensor.shape()) == (Dtype::F32, shape),
            "{name} is {:?} {:?}, not F32 {shape:?}",
            tensor.dtype(),
            tensor.shape(),
        );
        Ok(tensor.data().as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect())
    }

    fn matrix(&self, name: &str, rows: usize, columns: usize) -> Result<Array2<f32>> {
        Ok(Array2::from_shape_vec((rows, columns), self.numbers(name, &[rows, columns])?)?)
    }

    fn linear(&self, name: &str, inputs: usize, outputs: usize) -> Result<Linear> {
        let (rows, mut weights) =
            (self.numbers(&format!("{name}.weight"), &[outputs, inputs])?, Vec::new());
        let steps = rows.chunks(inputs).map(|row| push_weights(&mut weights, row)).collect();
        let bias = self.numbers(&format!("{name}.bias"), &[outputs])?;
        Ok(Linear { weights: Packed::new(&weights, inputs), steps, bias })
    }

    fn norm(&self, name: &str) -> Result<Norm> {
        let part = |part| self.numbers(&format!("{name}.{part}"), &[self.config.hidden_size]);
        Ok(Norm {
            gain: part("weight")?.into(),
            bias: part("bias")?.into(),
            epsilon: self.config.layer_norm_eps,
        })
    }
}
