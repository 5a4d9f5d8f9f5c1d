//! Prints the IR. A variable is `v` and its number, and a label is `L` and its number.

use super::{Lines, commas};
use crate::arena::Id;
use crate::ir::{Block, Exit, Func, Function, Instr, Module, Op, Operand, Repr, Static, Step, Var};
use crate::program::Program;
use crate::source::Origin;

pub fn module(module: &Module, program: &Program) -> String {
    let mut lines = Lines::default();
    for (func, function) in module.functions.iter() {
        if module.sources[func].is_some_and(|id| program.signatures[id].origin == Origin::User) {
            Printer { program, module, function, lines: &mut lines }.function(func);
        }
    }
    lines.text
}

struct Printer<'a> {
    program: &'a Program,
    module: &'a Module,
    function: &'a Function,
    lines: &'a mut Lines,
}

impl Printer<'_> {
    fn function(&mut self, func: Func) {
        let Function { params, results, can_fail, owns, body, .. } = self.function;
        let params = params.iter().enumerate().map(|(index, &param)| {
            // Only the ownership pass decides this.
            let ownership = match owns.get(index) {
                Some(true) if self.function.vars[param].is_ref() => "owned ",
                Some(false) if self.function.vars[param].is_ref() => "borrowed ",
                _ => "",
            };
            format!("{ownership}{}", self.declare(param))
        });
        let mut head = format!("fn {}({})", self.name(func), commas(params));
        if !results.is_empty() {
            head += &format!(" -> {}", commas(results.iter().map(|&result| repr(result).to_owned())));
        }
        if *can_fail {
            head += " or fail";
        }
        self.block(head, body);
    }

    fn block(&mut self, head: String, block: &Block) {
        self.lines.open(head);
        for step in &block.steps {
            match step {
                Step::Do(instr) => self.instr(instr),
                Step::When(condition, then) => self.block(format!("when {}", self.operand(*condition)), then),
                Step::Join(target, body) => {
                    let params = commas(target.params.iter().map(|&param| self.declare(param)));
                    self.block(format!("join L{}({params})", target.label.index()), body);
                }
            }
        }
        match &block.exit {
            Exit::Jump(label, args) => {
                self.lines.add(format!("jump L{}({})", label.index(), self.operands(args)))
            }
            Exit::Return(values) => self.lines.add(format!("return {}", self.operands(values)).trim_end()),
            Exit::Fail(reason) => self.lines.add(format!("fail {}", self.operand(*reason))),
            Exit::Unreachable => self.lines.add("unreachable"),
            Exit::Loop(loop_) => {
                let params = loop_.target.params.iter().zip(&loop_.first);
                let params = params
                    .map(|(&param, &first)| format!("{} = {}", self.declare(param), self.operand(first)));
                self.block(format!("loop L{}({})", loop_.target.label.index(), commas(params)), &loop_.body);
            }
        }
        self.lines.close();
    }

    fn instr(&mut self, instr: &Instr) {
        let op = match instr.op {
            Op::Call(callee) => self.name(callee),
            Op::Host(import) => format!("host.{}", import.symbol),
            Op::Release(_) => "Release".to_owned(),
            op => format!("{op:?}").replace('(', "[").replace(')', "]"),
        };
        let mut line = format!("{op}({})", self.operands(&instr.args));
        if !instr.results.is_empty() {
            line = format!("{} = {line}", commas(instr.results.iter().map(|&result| self.declare(result))));
        }
        match instr.on_failure.as_deref() {
            Some((reason, handler)) => {
                self.block(format!("{line} on failure {}", self.declare(*reason)), handler)
            }
            None => self.lines.add(line),
        }
    }

    fn name(&self, func: Func) -> String {
        let name = self.module.sources[func].map_or("entry", |id| self.program.name_of(id));
        if self.module.functions[func].attributes.is_closure {
            format!("{name}.closure")
        } else {
            name.to_owned()
        }
    }

    fn declare(&self, var: Var) -> String {
        format!("v{}: {}", var.index(), repr(self.function.vars[var]))
    }

    fn operands(&self, operands: &[Operand]) -> String {
        commas(operands.iter().map(|&operand| self.operand(operand)))
    }

    fn operand(&self, operand: Operand) -> String {
        match operand {
            Operand::Var(var) => format!("v{}", var.index()),
            Operand::Int(value) => value.to_string(),
            Operand::Float(bits) => format!("{:?}", f64::from_bits(bits)),
            Operand::Word(word) => format!("{word}w"),
            Operand::Func(func) => format!("&{}", self.name(func)),
            Operand::Static(id) => match &self.module.statics[id] {
                Static::Empty => "empty".to_owned(),
                Static::Text(text) => format!("{text:?}"),
                Static::Object(parts) => format!("static({})", self.operands(parts)),
                Static::Slot(_, bytes) => format!("slot({bytes})"),
            },
        }
    }
}

fn repr(repr: Repr) -> &'static str {
    match repr {
        Repr::Int => "int",
        Repr::Float => "float",
        Repr::Word => "word",
        Repr::Vector => "vector",
        Repr::Ref(_) => "ref",
    }
}
