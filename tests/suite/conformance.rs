//! Every case gives the trace that it expects.

use serde_json::Value;

use crate::cases;

fn same(want: &Value, got: &Value) -> bool {
    let number = |value: &Value| value.as_f64().or(value.as_bool().map(f64::from));
    match (want, got) {
        (Value::Object(want), Value::Object(got)) => {
            want.keys().eq(got.keys()) && want.values().zip(got.values()).all(|(want, got)| same(want, got))
        }
        _ if let (Some(want), Some(got)) = (want.as_i64(), got.as_i64()) => want == got,
        _ if let (Some(want), Some(got)) = (number(want), number(got)) => {
            (want - got).abs() <= want.abs() * 1e-12
        }
        _ => want == got,
    }
}

#[test]
fn every_case_gives_its_trace() {
    for case in cases::all() {
        let (name, played) = (&case.name, case.start().and_then(cases::rest_of));
        let Some(expected) = &case.expect else {
            assert!(played.is_err(), "{name} must end in an error");
            continue;
        };
        let lines = played.unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(lines.len(), expected.len(), "{name}");
        for (want, got) in expected.iter().zip(&lines) {
            for (field, want) in want {
                assert!(same(want, &got[field]), "{name}: expected {field} {want} in {got}");
            }
        }
    }
}
