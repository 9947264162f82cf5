//! Steps as text and as DOT.

use super::{Kind, Step};

impl Kind {
    /// The fill and the outline.
    pub(super) fn colours(self) -> (&'static str, &'static str) {
        match self {
            Kind::Term => ("#e7e2f7", "#6b59b3"),
            Kind::Match => ("#fdf0d5", "#c08a1e"),
            Kind::Case | Kind::Test => ("#e3eefb", "#4a7fc1"),
            Kind::Rule(_) => ("#e1f4e3", "#3f9150"),
            Kind::Let | Kind::Omitted => ("#f4f4f4", "#999999"),
        }
    }
}

impl Step {
    /// A file's name may hold anything.
    pub(super) fn printable_lines(&self) -> impl Iterator<Item = String> {
        let unprintable =
            |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
        self.lines
            .iter()
            .map(move |line| line.replace(unprintable, "?"))
    }
}

/// The tree as indented text.
pub fn text(root: &Step) -> String {
    fn write(step: &Step, first_margin: &str, margin: &str, out: &mut String) {
        for (number, line) in step.printable_lines().enumerate() {
            out.extend([if number == 0 { first_margin } else { margin }, &line, "\n"]);
        }
        for (position, child) in step.children.iter().enumerate() {
            let is_last = position + 1 == step.children.len();
            let (branch, below) = if is_last {
                ("└─ ", "   ")
            } else {
                ("├─ ", "│  ")
            };
            write(
                child,
                &format!("{margin}{branch}"),
                &format!("{margin}{below}"),
                out,
            );
        }
    }
    let mut out = String::new();
    write(root, "", "", &mut out);
    out
}

/// The tree as a graph for Graphviz.
pub fn dot(root: &Step) -> String {
    fn write(step: &Step, count: &mut usize, out: &mut String) {
        let (id, (fill, outline)) = (*count, step.kind.colours());
        *count += 1;
        let escape = |line: String| {
            line.replace('\\', "\\\\")
                .replace('"', "\\\"")
                .replace('&', "&amp;")
                + "\\l"
        };
        let label: String = step.printable_lines().map(escape).collect();
        *out +=
            &format!("  n{id} [label=\"{label}\", fillcolor=\"{fill}\", color=\"{outline}\"];\n");
        for (position, child) in (1..).zip(&step.children) {
            let order = match step.kind != Kind::Match && step.children.len() > 1 {
                true => format!(" [label={position}]"),
                false => String::new(),
            };
            *out += &format!("  n{id} -> n{count}{order};\n");
            write(child, count, out);
        }
    }
    let mut out = String::from(
        "digraph trie {\n  rankdir=LR;\n  node [shape=box, style=\"filled,rounded\", fontname=monospace];\n",
    );
    write(root, &mut 0, &mut out);
    out + "}\n"
}
