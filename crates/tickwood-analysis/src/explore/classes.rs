//! One value for each way in which an entry's comparisons can come out.

use std::cmp::Ordering;

use tickwood::Value;
use tickwood::script::Comparison;

/// The entry, compared with a constant.
pub(super) type Test = (Comparison, Value);

/// `admits` says whether the entry's ports can read a value.
pub(super) fn representatives(tests: &[Test], mut admits: impl FnMut(&Value) -> bool) -> Vec<Value> {
    let mut outcomes = hashbrown::HashSet::new();
    let mut values = candidates(tests);
    values.retain(|value| {
        admits(value) && outcomes.insert(tests.iter().map(|test| outcome(value, test)).collect::<Vec<_>>())
    });
    values
}

fn candidates(tests: &[Test]) -> Vec<Value> {
    let constants = || tests.iter().map(|(_, constant)| constant);
    if constants().all(|constant| matches!(constant, Value::Bool(_))) {
        return vec![Value::Bool(true), Value::Bool(false)];
    }
    let mut numbers: Vec<_> = constants().filter(|constant| constant.as_real().is_some()).cloned().collect();
    numbers.sort_by(|a, b| order(a, b).unwrap_or(Ordering::Equal));
    let mut values = numbers.clone();
    for (number, next) in numbers.iter().zip(numbers.iter().skip(1).map(Some).chain([None])) {
        let real = number.as_real().unwrap_or_default();
        // Whole numbers come first, as they suit more ports and read better.
        let (below, above) =
            number.as_whole().map_or((real.ceil() as i64, real.floor() as i64), |int| (int, int));
        values.extend([above.saturating_add(1), below.saturating_sub(1)].map(Value::Int));
        values.extend(next.and_then(Value::as_real).map(|next| Value::Real(real.midpoint(next))));
        values.extend([real.abs() * 2.0, real.abs() * -2.0].map(Value::Real));
    }
    let texts: Vec<_> = constants().filter_map(Value::as_text).collect();
    let others = (!texts.is_empty()).then_some(["other".to_owned(), String::new()]).into_iter().flatten();
    let successors = texts.iter().map(|text| format!("{text}\u{1}"));
    values.extend(texts.iter().map(|text| (*text).clone()).chain(others).chain(successors).map(Value::new));
    values
}

fn order(a: &Value, b: &Value) -> Option<Ordering> {
    let number = |value: &Value| value.as_text().map_or(value.clone(), |text| Value::guess(text));
    if let (Some(a), Some(b)) = (a.as_text(), b.as_text()) {
        return Some(a.cmp(b));
    }
    let (a, b) = (number(a), number(b));
    a.as_whole().zip(b.as_whole()).map(|(a, b)| a.cmp(&b)).or_else(|| a.as_real()?.partial_cmp(&b.as_real()?))
}

fn outcome(value: &Value, (how, constant): &Test) -> Option<bool> {
    let order = order(value, constant)?;
    Some(match how {
        Comparison::Equal | Comparison::NotEqual => order.is_eq(),
        Comparison::Less | Comparison::GreaterOrEqual => order.is_lt(),
        Comparison::Greater | Comparison::LessOrEqual => order.is_gt(),
    })
}
