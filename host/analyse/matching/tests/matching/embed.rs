//! A tiny model with random weights, served as the hub serves one.

use std::path::Path;

use pricetrail_matching::embed::{Cache, Hub, Model, Vectors};
use pricetrail_store::WorkStore;
use safetensors::tensor::TensorView;
use serde_json::json;

const WIDTH: usize = 8;

fn file(name: &str) -> Vec<u8> {
    let json = match name {
        "config.json" => json!({
            "model_type": "bert", "hidden_act": "gelu", "hidden_size": WIDTH, "intermediate_size": WIDTH,
            "vocab_size": WIDTH, "type_vocab_size": WIDTH, "max_position_embeddings": WIDTH,
            "num_hidden_layers": 1, "num_attention_heads": 2, "layer_norm_eps": 1e-12,
        }),
        "1_Pooling/config.json" => json!({ "pooling_mode_mean_tokens": true }),
        "tokenizer.json" => json!({
            "pre_tokenizer": { "type": "Whitespace" },
            "model": { "type": "WordLevel", "vocab": { "?": 0, "red": 1, "wool": 2, "hat": 3 }, "unk_token": "?" },
        }),
        _ => return weights(),
    };
    json.to_string().into()
}

fn weights() -> Vec<u8> {
    let linear = [
        "attention.self.query",
        "attention.self.key",
        "attention.self.value",
        "attention.output.dense",
        "intermediate.dense",
        "output.dense",
    ];
    let matrices = linear.map(|part| format!("encoder.layer.0.{part}")).into_iter();
    let matrices = matrices.chain(
        ["word", "position", "token_type"].map(|table| format!("embeddings.{table}_embeddings")),
    );
    let norms = ["embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"]
        .map(|part| (format!("{part}.LayerNorm"), 1));
    let parts = matrices.map(|name| (name, 2)).chain(norms);
    let mut random = fastrand::Rng::with_seed(1);
    let tensors: Vec<(String, Vec<usize>, Vec<u8>)> = parts
        .flat_map(|(name, rank)| [(format!("{name}.weight"), rank), (format!("{name}.bias"), 1)])
        .map(|(name, rank)| {
            (
                name,
                vec![WIDTH; rank],
                (0..WIDTH.pow(rank as u32))
                    .flat_map(|_| (random.f32() * 2.0 - 1.0).to_le_bytes())
                    .collect(),
            )
        })
        .collect();
    let views = tensors.iter().map(|(name, shape, data)| {
        (name, TensorView::new(safetensors::Dtype::F32, shape.clone(), data).unwrap())
    });
    safetensors::serialize(views, None).unwrap()
}

#[tokio::test]
async fn a_model_is_downloaded_once_and_each_text_embedded_once() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let folder = tempfile::tempdir().unwrap();
    let hub = Hub {
        endpoint: format!("http://{}", listener.local_addr().unwrap()),
        token: None,
        folder: folder.path().into(),
    };
    let serve = axum::routing::get(async |name: axum::extract::Path<String>| file(&name));
    let router = axum::Router::new().route("/acme/tiny/resolve/main/{*name}", serve);
    let server = tokio::spawn(async { axum::serve(listener, router).await });

    let here = Path::new("/nonexistent");
    let found = hub.locate("acme/tiny", here).await.unwrap();
    for name in ["acme/absent", "../tiny"] {
        assert!(hub.locate(name, here).await.unwrap_err().to_string().contains(name));
    }
    server.abort();
    assert_eq!(hub.locate("acme/tiny", here).await.unwrap(), found);

    let model = Model::load(&found).unwrap();
    let work = WorkStore::open("work", folder.path()).await.unwrap();
    let cache = Cache::new(&model, Some(&work));
    assert_eq!(cache.embed(&["red hat".into(), "red hat".into()]).await.unwrap().computed, 1);
    let texts = ["wool", "red hat", &"red wool hat ".repeat(9)];
    let second = cache.embed(&texts.map(str::to_owned)).await.unwrap();
    assert_eq!(second.computed, 2);
    for (index, text) in texts.into_iter().enumerate() {
        let alone = model.embed(&[text]).unwrap();
        assert!(second.vectors.cosine(index, &alone, 0) > 0.999, "its batch changes {text}");
    }
}

/// The reference is the mean of the last layer in transformers 4.57.6, scaled to at most 127.
#[test]
fn the_default_model_gives_the_vector_that_transformers_gives() {
    let Ok(folder) = std::env::var("PRICETRAIL_TEST_MODEL") else {
        return pricetrail_testkit::skip(
            "PRICETRAIL_TEST_MODEL is not set; `cargo xtask test model host-tests` sets it",
        );
    };
    let values = include_str!("reference-vector.txt").split_whitespace();
    let mut reference = Vectors::new(384);
    reference.push(&Vec::from_iter(values.map(|value| value.parse().unwrap())));
    let own = Model::load(folder.as_ref()).unwrap().embed(&["Regenjacke Fjell für Damen, marine"]);
    assert!(own.unwrap().cosine(0, &reference, 0) > 0.998);
}

#[test]
fn the_search_finds_what_comparing_each_pair_finds() {
    let mut random = fastrand::Rng::with_seed(1);
    let [stored, queries] = [700, 530].map(|count| {
        let mut vectors = Vectors::new(16);
        (0..count).for_each(|_| vectors.push(&[(); 16].map(|()| random.f32() - 0.5)));
        vectors
    });
    for (query, found) in stored.nearest(&queries, 3).iter().enumerate() {
        let mut cosines: Vec<f32> =
            (0..stored.len()).map(|index| stored.cosine(index, &queries, query)).collect();
        assert!(
            found.iter().all(|near| (cosines[near.index as usize] - near.similarity).abs() < 1e-5)
        );
        cosines.sort_by(|a, b| b.total_cmp(a));
        assert!((found[2].similarity - cosines[2]).abs() < 1e-5);
    }
}
