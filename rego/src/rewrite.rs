//! Makes regorus treat null and missing values as OPA does. A plan is full of both.
//!
//! The engine has no switch for this, so calls are inserted into the source. No line moves.
//!
//! | Written | OPA | regorus alone |
//! |---|---|---|
//! | `some x in value`, of null | Undefined | An error |
//! | `value + 1`, `value & set`, of null | Undefined | An error |
//! | `not f(missing)`, `not missing in list` | Undefined | True |

use std::collections::HashSet;
use std::ops::Range;

use regorus::Value;
use regorus::unstable::{BoolOp, Expr, Literal, Module, Ref};

use crate::builtins::Builtin;
use crate::edits::{Insertions, edited};
use crate::parts::Parts;
use crate::syntax::{alias_of, first_name, range_of, reference_of};
use crate::{heads, packages};

const COLLECTION: &str = "tfwarden_collection";
const OPERAND: &str = "tfwarden_operand";
const IF_DEFINED: &str = "tfwarden_if_defined";

/// What the rewritten source calls, each with the number of its arguments.
pub(crate) const HELPERS: [(&str, u8, Builtin); 3] = [
    (COLLECTION, 1, |given| {
        Ok(only(matches!(given[0], Value::Array(_) | Value::Set(_) | Value::Object(_)), &given[0]))
    }),
    (OPERAND, 1, |given| Ok(only(matches!(given[0], Value::Number(_) | Value::Set(_)), &given[0]))),
    (IF_DEFINED, 2, |given| Ok(only(given[0].as_array().is_ok(), &given[1][0]))),
];

fn only(holds: bool, value: &Value) -> Value {
    if holds { value.clone() } else { Value::Undefined }
}

/// The bare names that can be undefined. Any other is a local variable, which always has a value.
pub(crate) fn global_names(modules: &[Ref<Module>]) -> HashSet<String> {
    let mut names = HashSet::new();
    for module in modules {
        names.extend(module.policy.iter().map(|rule| first_name(reference_of(rule)).text().to_owned()));
        names.extend(module.imports.iter().map(alias_of));
    }
    names
}

/// `insertions` are others to make as well.
pub(crate) fn source_of(module: &Module, globals: &HashSet<String>, mut insertions: Insertions) -> String {
    let (source, parts) = (module.package.span.source.contents().as_str(), Parts::of(module));
    let (mut wrappers, replacements) = (Insertions::new(), packages::full_paths(module));
    for expression in &parts.expressions {
        if let Expr::ArithExpr { lhs, rhs, .. } | Expr::BinExpr { lhs, rhs, .. } = expression {
            wrap(lhs, OPERAND, &mut wrappers);
            wrap(rhs, OPERAND, &mut wrappers);
        }
    }
    for statement in &parts.statements {
        if let Literal::SomeIn { collection, .. } = statement {
            wrap(collection, COLLECTION, &mut wrappers);
        }
    }

    insertions.extend(wrappers.iter().cloned());
    for statement in &parts.statements {
        let Literal::NotExpr { span, expr } = statement else { continue };
        let mut operands = Operands { globals, found: Vec::new() };
        operands.add_of_negated(expr);
        let copies: Vec<_> =
            operands.found.into_iter().map(|range| edited(source, range, &wrappers, &replacements)).collect();
        if !copies.is_empty() {
            // A span that ends in a string leaves out the closing quote.
            let end = span.end as usize + usize::from(source[span.end as usize..].starts_with(['"', '`']));
            insertions.insert((span.start as usize, format!("{IF_DEFINED}([{}], [true | ", copies.join(", "))));
            insertions.insert((end, "])".to_owned()));
        }
    }
    for rule in &module.policy {
        let copy = |expression: &Expr| edited(source, range_of(expression), &wrappers, &replacements);
        insertions.extend(heads::guards(rule, copy));
    }
    // The line break lets an insertion stand at the very end.
    edited(&format!("{source}\n"), 0..source.len() + 1, &insertions, &replacements)
}

fn wrap(expression: &Expr, function: &str, insertions: &mut Insertions) {
    if matches!(expression, Expr::Var { .. } | Expr::RefDot { .. } | Expr::RefBrack { .. } | Expr::Call { .. }) {
        let range = range_of(expression);
        insertions.extend([(range.start, format!("{function}(")), (range.end, ")".to_owned())]);
    }
}

/// What OPA evaluates before a `not`, and so outside it.
struct Operands<'a> {
    globals: &'a HashSet<String>,
    found: Vec<Range<usize>>,
}

impl Operands<'_> {
    fn add_of_negated(&mut self, negated: &Expr) {
        match negated {
            Expr::Call { params, .. } => params.iter().for_each(|argument| self.add(argument)),
            // `not missing == 1` is true in OPA too.
            Expr::BoolExpr { op: BoolOp::Eq, lhs, rhs, .. } | Expr::AssignExpr { lhs, rhs, .. } => {
                self.add_inside(lhs);
                self.add_inside(rhs);
            }
            other => self.add_inside(other),
        }
    }

    /// A reference itself stays under the `not`, but its indexes do not.
    fn add_inside(&mut self, term: &Expr) {
        match term {
            Expr::Var { .. } => {}
            Expr::RefDot { refr, .. } => self.add_inside(refr),
            Expr::RefBrack { refr, index, .. } => {
                self.add_inside(refr);
                self.add(index);
            }
            other => self.add(other),
        }
    }

    fn add(&mut self, operand: &Expr) {
        match operand {
            Expr::Var { span, .. } if !self.globals.contains(span.text()) => {}
            Expr::Var { .. } | Expr::RefDot { .. } | Expr::RefBrack { .. } | Expr::Call { .. }
                if !operand.span().text().contains('\n') =>
            {
                self.found.push(range_of(operand));
            }
            // A copy would move the lines below it, so its own operands stand for it.
            Expr::Call { params: items, .. } | Expr::Array { items, .. } | Expr::Set { items, .. } => {
                items.iter().for_each(|item| self.add(item));
            }
            Expr::Object { fields, .. } => fields.iter().for_each(|(_, _, value)| self.add(value)),
            Expr::BinExpr { lhs, rhs, .. }
            | Expr::BoolExpr { lhs, rhs, .. }
            | Expr::ArithExpr { lhs, rhs, .. }
            | Expr::Membership { value: lhs, collection: rhs, .. } => {
                self.add(lhs);
                self.add(rhs);
            }
            _ => {}
        }
    }
}
