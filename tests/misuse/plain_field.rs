#[derive(tickwood::Ports)]
struct Drive {
    speed: f64,
}

fn main() {}
