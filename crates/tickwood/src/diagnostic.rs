//! Messages about a place in a file, and the load error that collects them.

use core::fmt;
use core::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::describe::{Document, Span};
use crate::prelude::*;
use crate::suggest::{nearest, quote};

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    /// Worth a look, but often meant.
    Hint,
    /// Nearly always a mistake.
    Warning,
    /// The tree cannot work.
    Error,
}

impl Severity {
    /// The name in small letters.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hint => "hint",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// One problem, with its place in a file and a likely fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    message: String,
    file: String,
    excerpt: Option<Box<Excerpt>>,
    help: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Excerpt {
    line: usize,
    column: usize,
    text: String,
    marked: Range<usize>,
}

impl Diagnostic {
    /// A problem with a whole file.
    pub(crate) fn in_file(file: &str, message: impl Into<String>) -> Self {
        Self { message: message.into(), file: file.to_owned(), excerpt: None, help: Vec::new() }
    }

    pub(crate) fn at(document: &Document, span: Span, message: impl Into<String>) -> Self {
        Self {
            excerpt: Some(Box::new(Excerpt::new(document, span))),
            ..Self::in_file(&document.name, message)
        }
    }

    /// Adds a line of advice.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }

    pub(crate) fn suggesting<'a>(self, word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(word, candidates) {
            Some(name) => self.with_help(format!("did you mean {}?", quote(name))),
            None => self,
        }
    }

    /// What is wrong, in one line.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The file, as it was named.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, from 1, unless the problem is with the whole file.
    pub fn line(&self) -> Option<usize> {
        self.excerpt.as_ref().map(|excerpt| excerpt.line)
    }

    /// The column in characters, from 1.
    pub fn column(&self) -> Option<usize> {
        self.excerpt.as_ref().map(|excerpt| excerpt.column)
    }

    /// The likely fixes.
    pub fn help(&self) -> &[String] {
        &self.help
    }

    /// The message with its excerpt, in the style of rustc. `code` goes in brackets after the severity.
    pub fn render(&self, severity: Severity, code: Option<&str>, color: bool) -> String {
        let level = match severity {
            Severity::Hint => Level::NOTE.with_name("hint"),
            Severity::Warning => Level::WARNING,
            Severity::Error => Level::ERROR,
        };
        let title = level.primary_title(&self.message);
        let mut group = Group::with_title(match code {
            Some(code) => title.id(code),
            None => title,
        });
        group = match self.excerpt.as_deref() {
            Some(Excerpt { line, text, marked, .. }) => {
                let mark = AnnotationKind::Primary.span(marked.clone());
                group.element(Snippet::source(text).path(&self.file).line_start(*line).annotation(mark))
            }
            None => group.element(Origin::path(&self.file)),
        };
        group = group.elements(self.help.iter().map(|help| Level::HELP.message(help)));
        let renderer = if color { Renderer::styled() } else { Renderer::plain() };
        let rendered = renderer.term_width(300).render(&[group]);
        let Some(Excerpt { line, column, text, marked }) = self.excerpt.as_deref() else { return rendered };
        // The renderer counts columns within the excerpt, which may not start where the line does.
        let place = |column| format!("{}:{line}:{column}", self.file);
        rendered.replacen(&place(text[..marked.start].chars().count() + 1), &place(*column), 1)
    }
}

impl Excerpt {
    /// Takes a window around the span, as generated files can be one line of many megabytes.
    fn new(document: &Document, span: Span) -> Self {
        const MARGIN: usize = 90;
        let (line, line_start) = document.line_at(span.start);
        let (before, after) = document.text[line_start..].split_at(span.start as usize - line_start);
        let skipped = before.char_indices().nth_back(MARGIN).map_or(0, |(at, _)| at);
        let mut text = format!("{}{}", if skipped > 0 { "..." } else { "" }, &before[skipped..]);
        let start = text.len();
        let mut rest = after.chars().take_while(|c| !matches!(c, '\r' | '\n'));
        text.extend(rest.by_ref().take(2 * MARGIN));
        let marked = start..text.len().min(start + span.range().len());
        if rest.next().is_some() {
            text.push_str("...");
        }
        Self { line, column: before.chars().count() + 1, text, marked }
    }
}

/// Everything that kept a tree from loading, up to a cap.
#[derive(Clone, PartialEq, Eq)]
pub struct LoadError {
    diagnostics: Vec<Diagnostic>,
    omitted: usize,
}

impl LoadError {
    /// The problems, in the order in which they were found.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The text that `Display` gives, with or without terminal colours.
    pub fn render(&self, color: bool) -> String {
        let parts = self.diagnostics.iter().map(|found| found.render(Severity::Error, None, color));
        let more = (self.omitted > 0).then(|| format!("and {} more errors", self.omitted));
        parts.chain(more).collect::<Vec<_>>().join("\n\n")
    }
}

impl From<Diagnostic> for LoadError {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { diagnostics: vec![diagnostic], omitted: 0 }
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl core::error::Error for LoadError {}

/// This follows the `Error: ` of a `main` that fails, or the message of an `unwrap`.
impl fmt::Debug for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the tree does not load\n{self}")
    }
}

/// Collects errors, once for each place however often its subtree is expanded.
#[derive(Default)]
pub(crate) struct Problems {
    found: Vec<Diagnostic>,
    places: hashbrown::HashSet<(usize, Span, usize)>,
    omitted: usize,
}

impl Problems {
    const CAP: usize = 20;

    /// Past the cap `describe` is not called, so a file with a million errors stays cheap.
    pub(crate) fn report(
        &mut self,
        document: &Document,
        span: Span,
        describe: impl FnOnce(Here<'_>) -> Diagnostic,
    ) {
        self.report_nth(document, span, 0, describe);
    }

    /// For a place that can have several problems, told apart by `nth`.
    pub(crate) fn report_nth(
        &mut self,
        document: &Document,
        span: Span,
        nth: usize,
        describe: impl FnOnce(Here<'_>) -> Diagnostic,
    ) {
        if self.places.insert((core::ptr::from_ref(document).addr(), span, nth)) {
            self.add(|| describe(Here(document, span)));
        }
    }

    pub(crate) fn add(&mut self, describe: impl FnOnce() -> Diagnostic) {
        if self.found.len() < Self::CAP {
            self.found.push(describe());
        } else {
            self.omitted += 1;
        }
    }

    pub(crate) fn into_result(self) -> Result<(), LoadError> {
        if self.found.is_empty() {
            return Ok(());
        }
        Err(LoadError { diagnostics: self.found, omitted: self.omitted })
    }
}

/// The place that a problem is being reported at.
pub(crate) struct Here<'a>(&'a Document, Span);

impl Here<'_> {
    pub(crate) fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::at(self.0, self.1, message)
    }
}
