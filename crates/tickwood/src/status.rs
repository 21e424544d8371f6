//! What a node answers, and what it holds between ticks.

use core::fmt;
use core::str::FromStr;

/// What a node says when it is ticked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "std", derive(serde::Serialize, serde::Deserialize))]
#[repr(u8)]
pub enum Answer {
    /// It did not take part, and its parent moves on.
    Skipped = 0,
    /// It needs more ticks.
    Running = 1,
    /// It has finished, and did its job.
    Success = 2,
    /// It has finished, and did not do its job.
    Failure = 3,
}

/// What a node holds between ticks: its last answer, until its parent clears it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(u8)]
pub enum Status {
    /// Not started, skipped, cleared or halted.
    #[default]
    Idle = 0,
    /// Started and not finished.
    Running = 1,
    /// Finished with [`Answer::Success`].
    Success = 2,
    /// Finished with [`Answer::Failure`].
    Failure = 3,
}

impl Answer {
    /// Whether this is `Success` or `Failure`.
    #[inline]
    pub const fn is_finished(self) -> bool {
        matches!(self, Self::Success | Self::Failure)
    }

    /// The answer whose number the two low bits are.
    #[inline(always)]
    pub(crate) fn from_bits(bits: u32) -> Self {
        match bits & 3 {
            0 => Self::Skipped,
            1 => Self::Running,
            2 => Self::Success,
            _ => Self::Failure,
        }
    }

    /// The name in capitals, as XML spells it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Skipped => "SKIPPED",
            Self::Running => "RUNNING",
            Self::Success => "SUCCESS",
            Self::Failure => "FAILURE",
        }
    }
}

impl Status {
    /// Whether this is `Success` or `Failure`.
    #[inline]
    pub const fn is_finished(self) -> bool {
        matches!(self, Self::Success | Self::Failure)
    }

    /// The answer that left a node with this status.
    #[inline]
    pub const fn answer(self) -> Option<Answer> {
        match self {
            Self::Idle => None,
            Self::Running => Some(Answer::Running),
            Self::Success => Some(Answer::Success),
            Self::Failure => Some(Answer::Failure),
        }
    }

    /// The name in capitals, as XML spells it.
    pub fn name(self) -> &'static str {
        self.answer().map_or("IDLE", Answer::name)
    }
}

impl From<Answer> for Status {
    #[inline]
    fn from(answer: Answer) -> Self {
        match answer {
            Answer::Skipped => Self::Idle,
            Answer::Running => Self::Running,
            Answer::Success => Self::Success,
            Answer::Failure => Self::Failure,
        }
    }
}

impl From<bool> for Answer {
    #[inline]
    fn from(succeeded: bool) -> Self {
        if succeeded { Self::Success } else { Self::Failure }
    }
}

impl FromStr for Answer {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        [Self::Success, Self::Failure, Self::Running, Self::Skipped]
            .into_iter()
            .find(|answer| answer.name() == text.trim())
            .ok_or("expected SUCCESS, FAILURE, RUNNING or SKIPPED")
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
