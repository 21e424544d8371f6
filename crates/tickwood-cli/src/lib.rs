//! The `tickwood` command: arguments and printing. It is a library so that the Python package can ship it.

mod check;
mod exit;
mod interrupt;
mod output;
mod replay;
mod run;
mod show;
mod source;
mod test;
mod verify;
mod view;

use std::ffi::OsString;
use std::io::{BufWriter, Write};

use clap::{CommandFactory, Parser, Subcommand};
use exit::{Exit, Problem};

/// Runs, shows and checks behavior trees in BehaviorTree.CPP's XML, with no leaf code.
#[derive(Parser)]
#[command(name = "tickwood", version, max_term_width = 100)]
#[command(after_help = "Examples:
  tickwood run tree.xml --leaf Drive=RRS
  tickwood view tree.xml
  tickwood check trees/
  tickwood verify tree.xml --guard Drive:BatteryOk

Exit status: 0 all is well; 1 the answer is no; 2 an error; 3 a search was cut short.")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Run),
    Show(show::Show),
    View(view::View),
    Check(check::Check),
    Explain(check::Explain),
    Test(test::Test),
    Verify(verify::Verify),
    Compare(verify::Compare),
    Inspect(replay::Inspect),
    Replay(replay::Replay),
    Export(replay::Export),
    /// Prints a script that completes commands and options in a shell
    #[command(after_help = "Examples:
  tickwood completions bash > ~/.local/share/bash-completion/completions/tickwood
  tickwood completions fish > ~/.config/fish/completions/tickwood.fish")]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// Standard output. Colours are stripped unless it is a terminal.
type Out = BufWriter<Box<dyn Write>>;

/// Runs the command with these arguments, the first being its name, and returns its exit status.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let command = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments.command,
        Err(error) => {
            // With no terminal to write to, the status is all that is left to give.
            _ = error.print();
            return if error.use_stderr() { Exit::Error } else { Exit::Yes } as u8;
        }
    };
    let mut out: Out = BufWriter::with_capacity(1 << 16, Box::new(anstream::stdout().lock()));
    let result = match command {
        Command::Run(command) => command.execute(&mut out),
        Command::Show(command) => command.execute(&mut out),
        Command::View(command) => command.execute(&mut out),
        Command::Check(command) => command.execute(&mut out),
        Command::Explain(command) => command.execute(&mut out),
        Command::Test(command) => command.execute(&mut out),
        Command::Verify(command) => command.execute(&mut out),
        Command::Compare(command) => command.execute(&mut out),
        Command::Inspect(command) => command.execute(&mut out),
        Command::Replay(command) => command.execute(&mut out),
        Command::Export(command) => command.execute(),
        Command::Completions { shell } => completions(shell, &mut out),
    };
    let flushed = out.flush();
    result.and_then(|exit| exit.unless_output_failed(flushed)).unwrap_or_else(Problem::report) as u8
}

fn completions(shell: clap_complete::Shell, out: &mut Out) -> Result<Exit, Problem> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "tickwood", &mut script);
    Exit::Yes.unless_output_failed(out.write_all(&script))
}

/// "1 tick", "2 ticks".
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
