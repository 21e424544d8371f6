//! Numeric scripts have a fast form, which must give what the general one gives.

use proptest::prelude::*;
use proptest::sample::select;
use tickwood::builder::script;
use tickwood::{Project, Registry, Value};

use crate::{ms, seeded};

const OPERATORS: &[&str] = &["+", "-", "*", "/", "<", "<=", "==", "!=", ">", ">=", "&&", "||", "&", "|", "^"];

fn expression() -> impl Strategy<Value = String> {
    select(vec!["a", "b", "0", "1", "3", "0.5", "true", "9223372036854775807"]).prop_map(String::from).prop_recursive(
        3,
        10,
        2,
        |inner| {
            prop_oneof![
                4 => (inner.clone(), select(OPERATORS), inner.clone()).prop_map(|(a, op, b)| format!("({a} {op} {b})")),
                1 => (select(vec!["-", "!"]), inner).prop_map(|(op, a)| format!("({op}{a})")),
            ]
        },
    )
}

fn number() -> impl Strategy<Value = Value> {
    prop_oneof![
        select(vec![0, 1, -7, i64::MAX, i64::MIN, (1 << 53) + 1]).prop_map(Value::Int),
        select(vec![0.0, 1.0, -0.25, 1.00000001, 9007199254740992.0, f64::NAN, f64::INFINITY])
            .prop_map(Value::Real),
        any::<bool>().prop_map(Value::Bool),
    ]
}

fn evaluate(code: String, a: &Value, b: &Value) -> Option<String> {
    let mut project = Project::new();
    project.add_tree("Main", script(&code)).declare_entry("a").declare_entry("b");
    let mut instance = Registry::new().compile(&project).unwrap().instance();
    instance.set("a", a.clone()).and(instance.set("b", b.clone())).unwrap();
    instance.tick(&mut (), ms(0)).ok()?;
    Some(format!("{:?}", instance.get::<Value>("a").unwrap()))
}

proptest! {
    #![proptest_config(seeded(3000))]

    /// Text in a condition keeps a statement from the fast form.
    #[test]
    fn both_forms_agree(
        code in expression(),
        assign in select(vec![":=", "=", "+=", "-=", "*=", "/="]),
        a in number(),
        b in number(),
    ) {
        let general = evaluate(format!("a {assign} ('x' == 'x' ? {code} : 'y')"), &a, &b);
        prop_assert_eq!(evaluate(format!("a {assign} {code}"), &a, &b), general);
    }
}
