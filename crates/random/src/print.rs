//! Writes a kernel as OpenCL C.

use crate::arithmetic::{integer, real};
use crate::ast::{Class, Expr, INT, Kernel, Kind, Op, Space, Stmt, Type, walk};
use crate::memory::Storage;
use std::collections::BTreeSet;
use std::fmt;

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let names = if self.is_real() { ["", "", "float", "double"] } else { ["char", "short", "int", "long"] };
        let sign = if self.class == Class::Unsigned { "u" } else { "" };
        write!(out, "{sign}{}", names[self.bytes().ilog2() as usize])?;
        if self.lanes > 1 { write!(out, "{}", self.lanes) } else { Ok(()) }
    }
}

/// The variables and arrays that a kernel mentions.
#[derive(Default)]
pub struct Used {
    pub variables: BTreeSet<usize>,
    pub arrays: BTreeSet<usize>,
}

impl Used {
    pub fn by(kernel: &Kernel) -> Self {
        let mut used = Self::default();
        walk(&kernel.body, &mut |stmt| {
            match stmt.kind {
                Kind::Assign(variable, _)
                | Kind::Collective { variable, .. }
                | Kind::Loop { counter: variable, .. } => {
                    used.variables.insert(variable);
                }
                Kind::Store(array) => _ = used.arrays.insert(array),
                Kind::Atomic { array, result, .. } => {
                    used.arrays.insert(array);
                    used.variables.extend(result);
                }
                _ => {}
            }
            for arg in &stmt.args {
                arg.walk(&mut |expr| match expr.op {
                    Op::Variable(variable) => _ = used.variables.insert(variable),
                    Op::Load(array) => _ = used.arrays.insert(array),
                    _ => {}
                });
            }
        });
        used
    }
}

/// The parameters are the arrays that are passed, then the variables that are, each in order.
pub fn source(kernel: &Kernel, used: &Used, storages: &[Storage]) -> String {
    let mut parameters = Vec::new();
    let mut printer = Printer { kernel, text: String::new(), depth: 1 };
    for &number in &used.arrays {
        let array = kernel.arrays[number];
        let (ty, (before, count)) = (array.element, storages[array.storage].elements());
        match array.space {
            Space::Global => parameters.push(format!("global {ty} *m{number}")),
            Space::LocalArgument => parameters.push(format!("local {ty} *m{number}")),
            Space::Local => printer.line(format!("local {ty} m{number}[{count}];")),
            Space::Private => printer.line(format!("{ty} m{number}[{count}];")),
        }
        if before > 0 {
            printer.line(format!("m{number} += {before};"));
        }
    }
    for &number in &used.variables {
        let ty = kernel.variables[number].ty;
        match kernel.variables[number].argument {
            Some(value) => parameters.push(format!("{ty} v{number} /* {} */", literal(ty, value))),
            None => printer.line(format!("{ty} v{number} = 0;")),
        }
    }
    printer.body(&kernel.body);
    format!("#pragma OPENCL FP_CONTRACT OFF\nkernel void k({}) {{\n{}}}\n", parameters.join(", "), printer.text)
}

struct Printer<'a> {
    kernel: &'a Kernel,
    text: String,
    depth: usize,
}

impl Printer<'_> {
    fn line(&mut self, line: String) {
        self.text += &format!("{}{line}\n", "  ".repeat(self.depth));
    }

    fn body(&mut self, body: &[Stmt]) {
        body.iter().for_each(|stmt| self.statement(stmt));
    }

    fn nested(&mut self, head: String, body: &[Stmt]) {
        self.line(head);
        self.depth += 1;
        self.body(body);
        self.depth -= 1;
    }

    fn statement(&mut self, stmt: &Stmt) {
        let args: Vec<_> = stmt.args.iter().map(|arg| self.expression(arg)).collect();
        let last = match stmt.kind {
            Kind::Assign(variable, None) => format!("v{variable} = {};", args[0]),
            Kind::Assign(variable, Some(lane)) => format!("v{variable}.s{lane} = {};", args[0]),
            Kind::Store(array) if self.kernel.arrays[array].element == stmt.args[1].ty => {
                format!("m{array}[{}] = {};", args[0], args[1])
            }
            Kind::Store(array) => format!("vstore{}({}, {}, m{array});", stmt.args[1].ty.lanes, args[1], args[0]),
            Kind::Atomic { array, operation, result } => {
                let target = result.map(|variable| format!("v{variable} = ")).unwrap_or_default();
                let family = if stmt.args[1].ty.bits == 64 { "atom" } else { "atomic" };
                format!("{target}{family}_{operation}(&m{array}[{}], {});", args[0], args[1])
            }
            Kind::Collective { variable, scope, span, operation } => {
                format!("v{variable} = {scope}_{span}_{operation}({});", args[0])
            }
            Kind::If => {
                // Hints are often wrong, so gangs do meet the arms that they expect to skip.
                let condition = match stmt.id % 8 {
                    expected @ 0..2 => format!("__builtin_expect(({}) != 0, {expected})", args[0]),
                    _ => args[0].clone(),
                };
                self.nested(format!("if ({condition}) {{"), &stmt.bodies[0]);
                if !stmt.bodies[1].is_empty() {
                    self.nested("} else {".into(), &stmt.bodies[1]);
                }
                "}".into()
            }
            Kind::Switch => {
                self.line(format!("switch ({}) {{", args[0]));
                for (case, body) in stmt.bodies.iter().enumerate() {
                    self.nested(
                        if case + 1 < stmt.bodies.len() { format!("case {case}:;") } else { "default:;".into() },
                        body,
                    );
                }
                "}".into()
            }
            Kind::Loop { counter, tests_first: true } => {
                let head = format!("for (v{counter} = {}; {}; v{counter} = {}) {{", args[0], args[1], args[2]);
                self.nested(head, &stmt.bodies[0]);
                "}".into()
            }
            Kind::Loop { counter, tests_first: false } => {
                self.nested(format!("v{counter} = {}; do {{", args[0]), &stmt.bodies[0]);
                format!("}} while (v{counter} = {}, {});", args[2], args[1])
            }
            Kind::Block(label) => {
                self.nested("{".into(), &stmt.bodies[0]);
                format!("}} end{label}:;")
            }
            Kind::Goto(label) => format!("goto end{label};"),
            Kind::Break => "break;".into(),
            Kind::Continue => "continue;".into(),
            Kind::Return => "return;".into(),
            Kind::Barrier => "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);".into(),
        };
        self.line(last);
    }

    fn expression(&self, expr: &Expr) -> String {
        let ty = expr.ty;
        let args: Vec<_> = expr.args.iter().map(|arg| self.expression(arg)).collect();
        // C widens small scalars to `int`.
        let narrowed = |text: String| if ty.bits < 32 && ty.lanes == 1 { format!("({ty}){text}") } else { text };
        match &expr.op {
            Op::Constant(value) if ty.lanes > 1 => format!("(({ty})({}))", literal(ty.with_lanes(1), *value)),
            Op::Constant(value) => literal(ty, *value),
            Op::Variable(variable) => format!("v{variable}"),
            Op::Query(name, dimension) => format!("({ty})get_{name}({dimension})"),
            Op::Load(array) if self.kernel.arrays[*array].element == ty => format!("m{array}[{}]", args[0]),
            Op::Load(array) => format!("vload{}({}, m{array})", ty.lanes, args[0]),
            Op::Apply(name) if name.starts_with(char::is_alphabetic) => format!("{name}({})", args.join(", ")),
            Op::Apply("~") => narrowed(format!("(~{})", args[0])),
            Op::Apply(name) | Op::Compare(name) | Op::Logic(name) => {
                narrowed(format!("({} {name} {})", args[0], args[1]))
            }
            Op::Choose if expr.args[0].ty.lanes == 1 => narrowed(format!("({} ? {} : {})", args[0], args[1], args[2])),
            Op::Choose => format!("select({}, {}, {})", args[2], args[1], args[0]),
            Op::Convert if expr.args[0].ty.is_real() && !ty.is_real() => format!("convert_{ty}_sat({})", args[0]),
            Op::Convert if ty.lanes > 1 => format!("convert_{ty}({})", args[0]),
            Op::Convert => format!("({ty}){}", args[0]),
            Op::Swizzle(lanes) => format!("{}.s{}", args[0], lanes.iter().map(usize::to_string).collect::<String>()),
            Op::Gather => format!("(({ty})({}))", args.join(", ")),
        }
    }
}

fn literal(ty: Type, lane: u64) -> String {
    let value = integer(ty, lane);
    match ty.class {
        Class::Real if ty.bits == 32 => format!("{:?}f", real(ty, lane) as f32),
        Class::Real => format!("{:?}", real(ty, lane)),
        _ if ty == INT && value > i32::MIN.into() => value.to_string(),
        _ if value.abs() < 1 << 31 => format!("({ty}){value}"),
        _ => format!("({ty}){lane:#x}UL"),
    }
}
