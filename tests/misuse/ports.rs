use tickwood::{Input, Ports};

#[derive(Ports)]
struct Unnamed(Input<f64>);

#[derive(Ports)]
struct Reserved {
    name: Input<String>,
}

#[derive(Ports)]
struct Misspelt {
    #[port(defualt = 1)]
    speed: Input<f64>,
}

#[derive(Ports)]
struct Computed {
    #[port(default = f64::MAX)]
    speed: Input<f64>,
}

#[derive(Ports)]
struct Repeated {
    speed: Input<f64>,
    #[port(name = "speed")]
    velocity: Input<f64>,
}

fn main() {}
