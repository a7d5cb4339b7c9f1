//! Keeps what a rule has gathered when its head is undefined for one item, as in `deny contains item.missing`.
//!
//! OPA passes over that item, and regorus forgets all the others. So the head becomes a loop over a list that holds
//! the member, or nothing.

use regorus::unstable::{Expr, Rule, RuleHead};

use crate::edits::Insertions;
use crate::syntax::range_of;

/// `copy` gives an expression's text, as it is rewritten.
pub(crate) fn guards(rule: &Rule, copy: impl Fn(&Expr) -> String) -> Insertions {
    let (Rule::Spec { head, .. }, Some(_)) = (rule, empty_block(rule)) else { return Insertions::new() };
    match head {
        RuleHead::Set { key: Some(member), .. } => only_if(member, "true"),
        RuleHead::Compr { span, refr, assign } => {
            let Expr::RefBrack { index: key, .. } = &**refr else { return Insertions::new() };
            // regorus takes no such list in a key, so the value tests a copy of it. A copy must not move a line.
            let tests_key = may_be_undefined(key) && !key.span().text().contains('\n');
            let condition = if tests_key { format!("[{}]", copy(key)) } else { "true".to_owned() };
            match assign {
                Some(assign) => only_if(&assign.value, &condition),
                None => [(span.end as usize, format!(" = [true | {condition}][_]"))].into(),
            }
        }
        _ => Insertions::new(),
    }
}

/// For a rule that needs guards, another block of it that gives nothing. Without that, regorus leaves the rule
/// undefined when all its loops are empty, where it should be an empty set or object.
pub(crate) fn empty_block(rule: &Rule) -> Option<String> {
    match rule {
        Rule::Spec { head: RuleHead::Set { refr, key: Some(member), .. }, .. } if may_be_undefined(member) => {
            Some(format!("{} contains 0 if false", dotted_name(refr)?))
        }
        Rule::Spec { head: RuleHead::Compr { refr, assign, .. }, .. } => {
            let Expr::RefBrack { refr: object, index: key, .. } = &**refr else { return None };
            let gathers = matches!(**key, Expr::Var { .. }) || may_be_undefined(key);
            let is_at_risk = may_be_undefined(key) || assign.iter().any(|assign| may_be_undefined(&assign.value));
            let name = dotted_name(object).filter(|_| gathers && is_at_risk)?;
            Some(format!("{name}[tfwarden_key] := 0 if some tfwarden_key in []"))
        }
        _ => None,
    }
}

fn dotted_name(reference: &Expr) -> Option<&str> {
    Some(reference.span().text()).filter(|name| !name.contains('['))
}

fn only_if(member: &Expr, condition: &str) -> Insertions {
    let (range, source) = (range_of(member), member.span().source.contents());
    // A span that starts or ends in a string leaves out the quote.
    let start = range.start - usize::from(source[..range.start].ends_with(['"', '`']));
    let end = range.end + usize::from(source[range.end..].starts_with(['"', '`']));
    [(start, "[(".to_owned()), (end, format!(") | {condition}][_]"))].into()
}

/// A variable is defined for every item or for none.
fn may_be_undefined(member: &Expr) -> bool {
    matches!(
        member,
        Expr::RefDot { .. }
            | Expr::RefBrack { .. }
            | Expr::Call { .. }
            | Expr::Object { .. }
            | Expr::Array { .. }
            | Expr::Set { .. }
            | Expr::ArithExpr { .. }
    )
}
