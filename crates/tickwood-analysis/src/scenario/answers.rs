//! The little language in which a scripted leaf's answers are written.

use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tickwood::Answer;

/// What a scripted leaf answers.
///
/// | Text | Meaning |
/// | --- | --- |
/// | `RRS` | One letter for each call: `S`, `F` or `R`. The last one repeats. |
/// | `F after 3s` | Every run is RUNNING for that long, and then takes a letter. |
/// | `F, S from tick 3` | Other answers from that tick on. |
/// | `S, F from 1500ms` | Other answers from that time on. |
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Answers {
    text: String,
    pub(super) phases: Vec<Phase>,
}

#[derive(Clone, Debug)]
pub(super) struct Phase {
    pub(super) letters: Vec<Answer>,
    pub(super) after: Option<Duration>,
    pub(super) from_tick: u64,
    pub(super) from_time: Duration,
}

impl Answers {
    /// These answers before that tick, which is at that time, and `answer` from then on.
    pub(super) fn then(&self, answer: Answer, tick: u64, time: Duration) -> Result<Self, String> {
        let is_earlier = |phase: &Phase| {
            phase.from_tick.max(1) < tick && (phase.from_time < time || phase.from_time.is_zero())
        };
        let earlier = self.text.split(',').zip(&self.phases).filter(|(_, phase)| is_earlier(phase));
        let letter = if answer == Answer::Skipped { "-" } else { &answer.name()[..1] };
        let last = if tick > 1 { format!("{letter} from tick {tick}") } else { letter.to_owned() };
        earlier.map(|(text, _)| text.trim()).chain([last.as_str()]).collect::<Vec<_>>().join(", ").parse()
    }

    pub(super) fn can_run(&self) -> bool {
        self.phases.iter().any(|phase| phase.after.is_some() || phase.letters.contains(&Answer::Running))
    }
}

impl Default for Answers {
    fn default() -> Self {
        "S".parse().expect("one letter is valid")
    }
}

impl FromStr for Answers {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let phases = text.split(',').enumerate().map(|(index, phase)| parse_phase(phase, index == 0));
        let phases: Vec<_> = phases.collect::<Result<_, _>>()?;
        let is_later = |[a, b]: &[Phase; 2]| b.from_tick > a.from_tick.max(1) || b.from_time > a.from_time;
        if !phases.array_windows().all(is_later) {
            return Err("each `from` must be later than the one before, and than the first tick".into());
        }
        Ok(Self { text: text.to_owned(), phases })
    }
}

fn parse_phase(text: &str, is_first: bool) -> Result<Phase, String> {
    let (text, from) = text.split_once("from").map_or((text, None), |(text, from)| (text, Some(from.trim())));
    let (letters, after) =
        text.split_once("after").map_or((text, None), |(letters, after)| (letters, Some(after)));
    let letters = letters.chars().filter(|letter| !letter.is_whitespace()).map(|letter| match letter {
        'S' => Ok(Answer::Success),
        'F' => Ok(Answer::Failure),
        'R' if after.is_none() => Ok(Answer::Running),
        'R' => Err("with `after`, a run ends in S or F, and R has no meaning".to_owned()),
        other => Err(format!("{other:?} is not an answer; write S, F or R for each call, as in `RRS`")),
    });
    let letters: Vec<_> = letters.collect::<Result<_, _>>()?;
    let mut phase =
        Phase { letters, after: after.map(parse_time).transpose()?, from_tick: 0, from_time: Duration::ZERO };
    match from {
        _ if phase.letters.is_empty() => return Err("answers need at least one of S, F and R".into()),
        None if is_first => {}
        Some(_) if is_first => {
            return Err("say what it answers at first too, as in `F, S from tick 3`".into());
        }
        None => return Err("answers after a comma need a start, as in `F, S from tick 3`".into()),
        Some(from) => match from.strip_prefix("tick").map(str::trim) {
            Some(tick) => {
                phase.from_tick = tick.parse().map_err(|_| format!("{tick:?} is not a tick's number"))?
            }
            None => phase.from_time = parse_time(from)?,
        },
    }
    Ok(phase)
}

fn parse_time(text: &str) -> Result<Duration, String> {
    let text = text.trim();
    let count = |unit: &str, scale: f64| Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * scale);
    let time = count("ms", 1.0).or_else(|| count("s", 1000.0)).and_then(super::milliseconds);
    time.ok_or_else(|| format!("{text:?} is not a time; write it like `3s` or `250ms`"))
}

impl TryFrom<String> for Answers {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Answers> for String {
    fn from(answers: Answers) -> Self {
        answers.text
    }
}
