//! The operands of calls and branches.

use super::Parser;
use super::scanner::Parsed;
use super::shorthand::Head;
use crate::{Edge, Node, Opcode, Span, Type};

impl Parser<'_> {
    /// Reads values up to a closing parenthesis, into the function's lists.
    fn arguments(&mut self) -> Parsed<()> {
        let Self {
            scanner,
            names,
            function,
            ..
        } = self;
        scanner.list(")", |scanner| {
            names.value(scanner).map(|value| function.lists.push(value))
        })
    }

    pub(super) fn call(&mut self, node: Node) -> Parsed<Node> {
        let start = self.function.lists.len();
        let id = if matches!(node.op, Opcode::Call | Opcode::ReturnCall) {
            self.names.externals.read("fn", &mut self.scanner)?
        } else {
            let signature = self.names.signatures.read("sig", &mut self.scanner)?;
            self.scanner.expect(",")?;
            let callee = self.value()?;
            self.function.lists.push(callee);
            signature
        };
        self.scanner.expect("(")?;
        self.arguments()?;
        let node = node
            .with_id(id)
            .with_span(Span::new(start, self.function.lists.len()));
        Ok(self.function.with_results(node))
    }

    fn edge(&mut self) -> Parsed<()> {
        let block = self.names.block(&mut self.scanner)?;
        let start = self.function.lists.len();
        if self.scanner.eat("(") {
            self.arguments()?;
        }
        let args = Span::new(start, self.function.lists.len());
        self.function.edges.push(Edge { block, args });
        Ok(())
    }

    pub(super) fn branch(&mut self, head: Head) -> Parsed<Node> {
        let mut node = Node::new(head.op, Type::I8, &[]);
        let start = self.function.edges.len();
        if head.op != Opcode::Jump {
            node = self.values(head)?;
            self.scanner.expect(",")?;
            self.edge()?;
            self.scanner.expect(",")?;
        }
        if head.op == Opcode::BrTable {
            self.scanner.expect("[")?;
            while !self.scanner.eat("]") {
                self.edge()?;
                if self.scanner.peek() != b']' {
                    self.scanner.expect(",")?;
                }
            }
        } else {
            self.edge()?;
        }
        Ok(node.with_span(Span::new(start, self.function.edges.len())))
    }
}
