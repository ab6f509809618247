//! Makes a failing kernel as small as it can while it stays valid and still fails.

use crate::Case;
use crate::ast::{Expr, Kernel, Kind, Op, Range, Stmt, replace, walk};
use std::time::Instant;

/// Settles for what it has at the deadline.
pub fn shrink(mut case: Case, deadline: Instant, mut fails: impl FnMut(&Case) -> bool) -> Case {
    let mut adopt = |case: &mut Case, kernel: Kernel| {
        let worth_trying = Instant::now() < deadline && jumps_have_targets(&kernel.body, &mut Vec::new());
        let valid = worth_trying.then(|| Case::check(&kernel).ok()).flatten();
        valid.filter(&mut fails).map(|smaller| *case = smaller).is_some()
    };
    loop {
        let mut progress = false;
        for simplify in [without_structure, with_simpler_arguments] {
            let mut ids = Vec::new();
            walk(&case.kernel.body, &mut |stmt| ids.push(stmt.id));
            for &id in ids.iter().rev() {
                while rewrites(&case.kernel, id, simplify).any(|kernel| adopt(&mut case, kernel)) {
                    progress = true;
                }
            }
            while smaller_ranges(case.kernel.range).any(|range| {
                let kernel = Kernel { range, ..case.kernel.clone() };
                adopt(&mut case, kernel)
            }) {
                progress = true;
            }
        }
        if !progress {
            return case;
        }
    }
}

fn rewrites(kernel: &Kernel, id: usize, simplify: fn(&Stmt) -> Vec<Vec<Stmt>>) -> impl Iterator<Item = Kernel> + use<> {
    let mut choices = Vec::new();
    walk(&kernel.body, &mut |stmt| {
        if stmt.id == id {
            choices = simplify(stmt);
        }
    });
    let kernel = kernel.clone();
    choices.into_iter().map(move |choice| {
        let mut kernel = kernel.clone();
        replace(&mut kernel.body, id, &|_| choice.clone());
        kernel
    })
}

fn without_structure(stmt: &Stmt) -> Vec<Vec<Stmt>> {
    [Vec::new()].into_iter().chain(stmt.bodies.iter().filter(|body| !body.is_empty()).cloned()).collect()
}

fn with_simpler_arguments(stmt: &Stmt) -> Vec<Vec<Stmt>> {
    with_one_simpler(&stmt.args).map(|args| vec![Stmt { args, ..stmt.clone() }]).collect()
}

fn with_one_simpler(args: &[Expr]) -> impl Iterator<Item = Vec<Expr>> {
    (0..args.len()).flat_map(move |index| {
        simpler(&args[index]).into_iter().map(move |arg| [&args[..index], &[arg], &args[index + 1..]].concat())
    })
}

fn simpler(expr: &Expr) -> Vec<Expr> {
    let constant = (!matches!(expr.op, Op::Constant(_))).then(|| Expr::number(expr.ty, 1));
    let operands = expr.args.iter().filter(|arg| arg.ty == expr.ty).cloned();
    let inner = with_one_simpler(&expr.args).map(|args| Expr::new(expr.ty, expr.op.clone(), args));
    constant.into_iter().chain(operands).chain(inner).collect()
}

fn smaller_ranges(range: Range) -> impl Iterator<Item = Range> {
    let changes = (0..range.dimensions).flat_map(move |d| {
        let (global, local) = (range.global[d], range.local[d]);
        let choices =
            [(1, 1), (local.min(global), local), (global.div_ceil(2), local.div_ceil(2)), (global.div_ceil(2), local)];
        let resized = choices.map(|(global, local)| {
            let mut smaller = range;
            (smaller.global[d], smaller.local[d]) = (global, local.min(global));
            smaller
        });
        resized.into_iter().chain([Range { offset: [0; 3], ..range }])
    });
    changes.filter(move |smaller| (smaller.global, smaller.offset) != (range.global, range.offset))
}

fn jumps_have_targets<'a>(body: &'a [Stmt], around: &mut Vec<&'a Kind>) -> bool {
    body.iter().all(|stmt| match stmt.kind {
        Kind::Break => around.iter().any(|kind| matches!(kind, Kind::Loop { .. } | Kind::Switch)),
        Kind::Continue => around.iter().any(|kind| matches!(kind, Kind::Loop { .. })),
        Kind::Goto(label) => around.contains(&&Kind::Block(label)),
        _ => {
            around.push(&stmt.kind);
            let valid = stmt.bodies.iter().all(|inner| jumps_have_targets(inner, around));
            around.pop();
            valid
        }
    })
}
