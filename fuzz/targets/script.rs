//! Parses and runs a script, twice, with entries of every kind.
#![no_main]

use tickwood::builder::{script, script_condition, sequence};
use tickwood::{Registry, Value};

libfuzzer_sys::fuzz_target!(|code: &str| {
    let tree = match Registry::new().build(sequence([script(code), script_condition(code)])) {
        Ok(tree) => tree,
        Err(error) => return drop(error.to_string()),
    };
    let mut instance = tree.instance();
    let values = [
        Value::Int(i64::MIN),
        Value::Real(f64::NAN),
        Value::new("é"),
        Value::Bool(true),
        Value::new(vec![1]),
        Value::literal("7"),
    ];
    ["a", "b", "c", "d", "e", "f"]
        .into_iter()
        .zip(values)
        .for_each(|(key, value)| _ = instance.set(key, value));
    _ = instance.tick(&mut (), Default::default()).map_err(|error| error.to_string());
});
