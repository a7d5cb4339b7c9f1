//! Small questions about regorus's syntax tree.

use std::num::NonZeroU32;
use std::ops::Range;

use regorus::unstable::{Expr, Import, Lexer, Module, Rule, RuleHead, Span, Token, TokenKind};
use regorus::utils::get_path_string;
use shared::policy::Place;

/// What a rule defines, such as `deny` or `limits.size`.
pub(crate) fn reference_of(rule: &Rule) -> &Expr {
    match rule {
        Rule::Default { refr, .. } => refr,
        Rule::Spec { head, .. } => match head {
            RuleHead::Compr { refr, .. } | RuleHead::Set { refr, .. } | RuleHead::Func { refr, .. } => refr,
        },
    }
}

/// The first name of a reference, such as `limits` in `limits.size`.
pub(crate) fn first_name(mut reference: &Expr) -> &Span {
    while let Expr::RefDot { refr, .. } | Expr::RefBrack { refr, .. } = reference {
        reference = refr;
    }
    reference.span()
}

/// The name by which a module knows an import.
pub(crate) fn alias_of(import: &Import) -> String {
    match &import.r#as {
        Some(alias) => alias.text().to_owned(),
        None => path_of(&import.refr).rsplit('.').next().unwrap_or_default().to_owned(),
    }
}

pub(crate) fn path_of(reference: &Expr) -> String {
    get_path_string(reference, None).unwrap_or_else(|_| reference.span().text().to_owned())
}

pub(crate) fn range_of(expression: &Expr) -> Range<usize> {
    expression.span().start as usize..expression.span().end as usize
}

pub(crate) fn place_of(span: &Span) -> Place {
    Place { file: span.source.file().clone(), line: span.line }
}

/// A name or a symbol. A string or a number has no text.
pub(crate) struct Word<'a> {
    pub(crate) start: usize,
    pub(crate) text: &'a str,
}

/// For questions about every use of a name, where no form of statement may be overlooked.
pub(crate) fn words_of(module: &Module) -> Option<Vec<Word<'_>>> {
    let source = &module.package.span.source;
    let (mut lexer, mut words) = (Lexer::new(source), Vec::new());
    lexer.set_max_col(NonZeroU32::MAX);
    loop {
        let Token(kind, span) = lexer.next_token().ok()?;
        let (start, end) = (span.start as usize, span.end as usize);
        match kind {
            TokenKind::Eof => return Some(words),
            TokenKind::Ident | TokenKind::Symbol => words.push(Word { start, text: &source.contents()[start..end] }),
            _ => words.push(Word { start, text: "" }),
        }
    }
}
