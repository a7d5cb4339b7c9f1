//! Lists what a module's rules are made of.

use regorus::unstable::{Expr, Literal, Module, Query, Rule, RuleHead};

use crate::syntax::reference_of;

/// Every expression and statement, at any depth.
#[derive(Default)]
pub(crate) struct Parts<'a> {
    pub(crate) expressions: Vec<&'a Expr>,
    pub(crate) statements: Vec<&'a Literal>,
    pub(crate) has_with: bool,
}

impl<'a> Parts<'a> {
    pub(crate) fn of(module: &'a Module) -> Self {
        let mut parts = Self::default();
        for rule in &module.policy {
            push_rule(rule, &mut parts);
        }
        let mut opened = 0;
        while let Some(expression) = parts.expressions.get(opened).copied() {
            push_inner(expression, &mut parts);
            opened += 1;
        }
        parts
    }
}

fn push_rule<'a>(rule: &'a Rule, parts: &mut Parts<'a>) {
    let (head, bodies) = match rule {
        Rule::Spec { head, bodies, .. } => (head, bodies),
        Rule::Default { value, .. } => return parts.expressions.push(value),
    };
    parts.expressions.push(reference_of(rule));
    match head {
        RuleHead::Set { key, .. } => parts.expressions.extend(key.as_deref()),
        RuleHead::Compr { assign, .. } | RuleHead::Func { assign, .. } => {
            parts.expressions.extend(assign.as_ref().map(|assign| &*assign.value));
        }
    }
    for body in bodies {
        parts.expressions.extend(body.assign.as_ref().map(|assign| &*assign.value));
        push_query(&body.query, parts);
    }
}

fn push_query<'a>(query: &'a Query, parts: &mut Parts<'a>) {
    for statement in &query.stmts {
        parts.statements.push(&statement.literal);
        parts.has_with |= !statement.with_mods.is_empty();
        parts.expressions.extend(statement.with_mods.iter().map(|modifier| &*modifier.r#as));
        match &statement.literal {
            Literal::SomeVars { .. } => {}
            Literal::SomeIn { collection, .. } => parts.expressions.push(collection),
            Literal::Expr { expr, .. } | Literal::NotExpr { expr, .. } => parts.expressions.push(expr),
            Literal::Every { domain, query, .. } => {
                parts.expressions.push(domain);
                push_query(query, parts);
            }
        }
    }
}

fn push_inner<'a>(expression: &'a Expr, parts: &mut Parts<'a>) {
    match expression {
        Expr::String { .. }
        | Expr::RawString { .. }
        | Expr::Number { .. }
        | Expr::Bool { .. }
        | Expr::Null { .. }
        | Expr::Var { .. } => {}
        Expr::Array { items, .. } | Expr::Set { items, .. } | Expr::Call { params: items, .. } => {
            parts.expressions.extend(items.iter().map(|item| &**item));
        }
        Expr::Object { fields, .. } => {
            parts.expressions.extend(fields.iter().flat_map(|(_, key, value)| [&**key, &**value]))
        }
        Expr::ArrayCompr { term, query, .. } | Expr::SetCompr { term, query, .. } => {
            parts.expressions.push(term);
            push_query(query, parts);
        }
        Expr::ObjectCompr { key, value, query, .. } => {
            parts.expressions.extend([&**key, &**value]);
            push_query(query, parts);
        }
        Expr::UnaryExpr { expr: inner, .. } | Expr::RefDot { refr: inner, .. } => parts.expressions.push(inner),
        Expr::RefBrack { refr: lhs, index: rhs, .. }
        | Expr::BinExpr { lhs, rhs, .. }
        | Expr::BoolExpr { lhs, rhs, .. }
        | Expr::ArithExpr { lhs, rhs, .. }
        | Expr::AssignExpr { lhs, rhs, .. } => parts.expressions.extend([&**lhs, &**rhs]),
        Expr::Membership { key, value, collection, .. } => {
            parts.expressions.extend(key.as_deref());
            parts.expressions.extend([&**value, &**collection]);
        }
    }
}
