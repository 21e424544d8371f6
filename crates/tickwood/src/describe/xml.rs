//! Reads XML as people write it into a [`Document`].

use quick_xml::Reader;
use quick_xml::events::attributes::AttrError;
use quick_xml::events::{BytesStart, Event};

use super::{Document, Span};
use crate::Diagnostic;
use crate::suggest::quote;

struct Malformed {
    message: String,
    span: Span,
}

pub(super) fn parse(name: &str, text: String) -> Result<Document, Diagnostic> {
    let mut document = Document::default();
    document.name = name.to_owned();
    let read = read_elements(&text, &mut document);
    document.set_text(text);
    match read {
        Err(Malformed { message, span }) => Err(Diagnostic::at(&document, span, message)),
        Ok(()) if document.elements().next().is_some() => Ok(document),
        Ok(()) if document.text.trim().is_empty() => Err(Diagnostic::in_file(name, "the file is empty")),
        Ok(()) => Err(Diagnostic::in_file(name, "the file has no XML element")),
    }
}

fn read_elements(whole: &str, document: &mut Document) -> Result<(), Malformed> {
    // The reader would skip a byte order mark without counting it.
    let text = whole.trim_start_matches('\u{feff}');
    let mut reader = Reader::from_str(text);
    // The reader would take attributes on an end tag for a part of its name, so the names are compared here.
    let config = reader.config_mut();
    (config.allow_dangling_amp, config.check_end_names, config.allow_unmatched_ends) = (true, false, true);
    let mut open: Vec<(u32, Span)> = Vec::new();
    let mut has_root = false;
    loop {
        let (tag, is_open) = match reader.read_event() {
            Ok(Event::Start(tag)) => (tag, true),
            Ok(Event::Empty(tag)) => (tag, false),
            Ok(Event::End(tag)) => {
                let name = tag.name().into_inner().split(char::is_whitespace).next().unwrap_or_default();
                document.close(matching_start(whole, span_of(whole, name), open.pop())?);
                // BehaviorTree.CPP looks at nothing after this, and people park drafts there.
                if open.is_empty() && name == "root" {
                    break;
                }
                continue;
            }
            Ok(Event::Eof) => break,
            Ok(_) => continue,
            Err(error) => {
                let at = whole.len() - text.len() + reader.error_position() as usize;
                let message =
                    format!("this is not XML: {}", error.to_string().chars().take(200).collect::<String>());
                return Err(Malformed { message, span: character_at(whole, at) });
            }
        };
        let tag = without_leading_space(whole, &tag);
        let span = span_of(whole, tag.name().into_inner());
        let name = &whole[span.range()];
        if !name.starts_with(|c: char| c.is_alphanumeric() || c == '_') || name.contains(['=', '"', '<', '/'])
        {
            return Err(Malformed { message: format!("{} is not a tag's name", quote(name)), span });
        }
        if open.is_empty() && std::mem::replace(&mut has_root, true) {
            return Err(Malformed { message: "a file can have only one outermost element".into(), span });
        }
        let index = document.open(span);
        read_attributes(whole, &tag, document)?;
        if is_open {
            open.push((index, span));
        }
    }
    match open.last() {
        Some(&(_, span)) => {
            Err(Malformed { message: format!("{} is never closed", quote(&whole[span.range()])), span })
        }
        None => Ok(()),
    }
}

/// BehaviorTree.CPP reads `< Go/>` as `<Go/>`.
fn without_leading_space<'a>(text: &'a str, tag: &BytesStart<'_>) -> BytesStart<'a> {
    let content = text[span_of(text, tag).range()].trim_ascii_start();
    let name_length = content.find(|c: char| c.is_ascii_whitespace()).unwrap_or(content.len());
    BytesStart::from_content(content, name_length)
}

fn read_attributes(text: &str, tag: &BytesStart<'_>, document: &mut Document) -> Result<(), Malformed> {
    // Repeated attributes are found later, and only in the trees that are used.
    for attribute in tag.attributes().with_checks(false) {
        let attribute = attribute.map_err(|error| {
            let (message, at) = match error {
                AttrError::ExpectedName(at) => ("expected an attribute's name", at),
                AttrError::ExpectedEq(at) => ("expected `=` after the attribute's name", at),
                AttrError::ExpectedValue(at) => ("expected a value after `=`", at),
                AttrError::UnquotedValue(at) => ("an attribute's value needs straight quotes", at),
                AttrError::ExpectedQuote(at, _) | AttrError::Duplicated(at, _) => {
                    ("expected a closing quote", at)
                }
            };
            let tag_start = span_of(text, tag.name().into_inner()).start as usize;
            Malformed { message: message.into(), span: character_at(text, tag_start + at) }
        })?;
        let name = attribute.key.into_inner();
        if let Some(stray) =
            name.chars().find(|c| matches!(c, '<' | '/' | '"' | '\'' | ',' | ';') || c.is_whitespace())
        {
            let message = format!("{stray:?} cannot be in an attribute's name");
            return Err(Malformed { message, span: span_of(text, name) });
        }
        document.add_attribute(
            span_of(text, name),
            span_of(text, &attribute.value),
            unescape(&attribute.value),
        );
    }
    Ok(())
}

/// The index of the element that an end tag closes, which must be the innermost open one.
fn matching_start(text: &str, end: Span, innermost: Option<(u32, Span)>) -> Result<u32, Malformed> {
    let found = &text[end.range()];
    let message = match innermost {
        Some((index, start)) if text[start.range()] == *found => return Ok(index),
        Some((_, start)) => {
            let (expected, line) =
                (&text[start.range()], text[..start.start as usize].matches('\n').count() + 1);
            format!("this closes {}, but {} from line {line} is still open", quote(found), quote(expected))
        }
        None => format!("this closes {}, which is not open", quote(found)),
    };
    Err(Malformed { message, span: end })
}

/// The encoding that the `<?xml ...?>` at the start of a file names.
pub(super) fn declared_encoding(bytes: &[u8]) -> Option<String> {
    let start = bytes.trim_ascii_start();
    let start = String::from_utf8_lossy(&start[..start.len().min(1024)]);
    match Reader::from_str(&start).read_event() {
        Ok(Event::Decl(declaration)) => Some(declaration.encoding()?.ok()?.into_owned()),
        _ => None,
    }
}

/// Where `part`, which the reader cut from `text`, lies in it.
fn span_of(text: &str, part: &str) -> Span {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    Span::new(start..start + part.len())
}

fn character_at(text: &str, at: usize) -> Span {
    Span::new(text.floor_char_boundary(at)..text.ceil_char_boundary(at + 1))
}

/// Resolves references and CRLF, but keeps a raw `&` and the line breaks in scripts.
fn unescape(written: &str) -> Option<String> {
    const LONGEST_REFERENCE: usize = 12;
    if !written.bytes().any(|byte| matches!(byte, b'&' | b'\r')) {
        return None;
    }
    let written = written.replace("\r\n", "\n");
    let mut parts = written.split('&');
    let mut value = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let reference = part.split_once(';').filter(|(name, _)| name.len() < LONGEST_REFERENCE);
        let resolve =
            |(name, rest)| Some((quick_xml::escape::unescape(&format!("&{name};")).ok()?.into_owned(), rest));
        let (resolved, rest) = reference.and_then(resolve).unwrap_or_else(|| ("&".into(), part));
        value.extend([&resolved, rest]);
    }
    Some(value)
}
