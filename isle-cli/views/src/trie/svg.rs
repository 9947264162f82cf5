//! Steps as SVG.
//!
//! The tree grows to the right, and each step is level with its first child. So the picture reads
//! from the top in the order of trying, and no two subtrees can meet.

use unicode_width::UnicodeWidthStr;

use super::{Kind, Step};

/// The advance of a 13-pixel monospace font, rounded up.
const LETTER_WIDTH: usize = 8;
const LINE_HEIGHT: usize = 17;
const PADDING: usize = 7;
const ROW_GAP: usize = 8;
const COLUMN_GAP: usize = 28;
const MARGIN: usize = 12;

/// From the top of a box to the middle of its first line, where edges attach.
const ANCHOR: usize = PADDING + LINE_HEIGHT / 2;

#[derive(Default)]
struct Canvas {
    shapes: String,
    right: usize,
}

/// The tree as an SVG image.
pub fn svg(root: &Step) -> String {
    let mut canvas = Canvas::default();
    let height = canvas.draw(root, MARGIN, MARGIN) + MARGIN;
    let (width, shapes) = (canvas.right + MARGIN, canvas.shapes);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
         font-family=\"DejaVu Sans Mono, Menlo, Consolas, monospace\" font-size=\"13\" fill=\"#1c1c1c\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"#ffffff\"/>\n{shapes}</svg>\n"
    )
}

impl Canvas {
    /// Draws a subtree from its top left corner, and gives its bottom.
    fn draw(&mut self, step: &Step, x: usize, y: usize) -> usize {
        let widest = step.printable_lines().map(|line| line.width()).max();
        let width = widest.unwrap_or(0) * LETTER_WIDTH + 2 * PADDING;
        let height = step.lines.len() * LINE_HEIGHT + 2 * PADDING;
        let (fill, outline) = step.kind.colours();
        self.right = self.right.max(x + width);
        self.shapes += &format!(
            "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" rx=\"5\" fill=\"{fill}\" stroke=\"{outline}\"/>\n"
        );
        for (number, line) in step.printable_lines().enumerate() {
            let line = line
                .replace('&', "&amp;")
                .replace('<', "&lt;")
                .replace('>', "&gt;");
            let (left, baseline) = (x + PADDING, y + PADDING + (number + 1) * LINE_HEIGHT - 4);
            self.shapes += &format!("<text x=\"{left}\" y=\"{baseline}\">{line}</text>\n");
        }

        let (trunk, child_x) = (x + width + COLUMN_GAP / 2, x + width + COLUMN_GAP);
        let (mut bottom, mut child_y, mut branch) = (y + height, y, y + ANCHOR);
        for (position, child) in step.children.iter().enumerate() {
            // A dashed trunk is a fall-through; a solid one joins cases that exclude each other.
            let falls_through = position > 0 && step.kind != Kind::Match;
            let dashes = if falls_through {
                " stroke-dasharray=\"4 3\""
            } else {
                ""
            };
            let start = if position == 0 { x + width } else { trunk };
            let anchor = child_y + ANCHOR;
            self.shapes += &format!(
                "<path d=\"M{start} {branch}V{anchor}H{child_x}\" fill=\"none\" stroke=\"#555555\"{dashes}/>\n"
            );
            let child_bottom = self.draw(child, child_x, child_y);
            (bottom, child_y, branch) = (bottom.max(child_bottom), child_bottom + ROW_GAP, anchor);
        }
        bottom
    }
}
