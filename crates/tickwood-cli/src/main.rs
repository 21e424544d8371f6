//! The `tickwood` command.

fn main() -> std::process::ExitCode {
    tickwood_cli::run(std::env::args_os()).into()
}
