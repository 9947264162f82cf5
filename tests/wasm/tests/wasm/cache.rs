//! Wasmtime's cache keeps the two backends' code apart.

use crate::engine;
use isle_wasmtime::Choice;
use wasmtime::{Cache, CacheConfig, Config, Module};

#[test]
fn each_backend_gets_its_own_code() {
    let folder = tempfile::tempdir().unwrap();
    let mut settings = CacheConfig::new();
    settings.with_directory(folder.path());
    let cache = Cache::new(settings).unwrap();
    let mut config = Config::new();
    config.cache(Some(cache.clone()));
    let text = "(module (func (export \"f\") (param i32) (result i32) (i32.clz (local.get 0))))";
    let mut texts = Vec::new();
    for (choice, hits, compiled) in [
        (Choice::Cranelift, 0, 0),
        (Choice::Isle, 0, 1),
        (Choice::Cranelift, 1, 0),
        (Choice::Isle, 2, 0),
    ] {
        let (engine, record) = engine(choice, &config);
        texts.push(Module::new(&engine, text).unwrap().text().to_vec());
        assert_eq!(
            (cache.cache_hits(), record.take().compiled),
            (hits, compiled)
        );
    }
    assert!(texts[0] != texts[1] && texts[..2] == texts[2..]);
}
