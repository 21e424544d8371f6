fn main() {
    let mut nodes = tickwood::Registry::new();
    nodes.condition("BatteryOk", |battery: &mut f64| {
        _ = *battery > 0.2;
    });
}
