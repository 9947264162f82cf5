//! Reads an edited file again, but only the top-level forms that the edit touches.
//!
//! The stretch that is read starts at the `(` of a top-level list and ends at the `)` of one. If it
//! has no error and still ends that way, the text around it means what it meant before.

use crate::reader::{self, Tree};
use crate::sexp::{Kind, Node};
use crate::{MAX_FILE_SIZE, Span};

/// The top-level nodes, each with its index.
fn forms(tree: &Tree) -> impl Iterator<Item = (usize, &Node)> {
    let at = |index: usize| Some((index, tree.nodes.get(index)?));
    std::iter::successors(at(0), move |(_, node)| at(node.next as usize))
}

/// The tree of `new`, or none if the whole text must be read.
pub(crate) fn splice(tree: &Tree, old: &str, new: &str) -> Option<Tree> {
    (tree.errors.is_empty() && new.len() <= MAX_FILE_SIZE).then_some(())?;
    let pairs = old.bytes().zip(new.bytes());
    let prefix = pairs.take_while(|(old, new)| old == new).count();
    let pairs = old.as_bytes()[prefix..]
        .iter()
        .rev()
        .zip(new.as_bytes()[prefix..].iter().rev());
    let suffix = pairs.take_while(|(old, new)| old == new).count();

    let lists = || forms(tree).filter(|(_, node)| node.kind == Kind::List);
    let (first_index, first) = lists()
        .take_while(|(_, node)| (node.start as usize) < prefix)
        .last()?;
    let (_, last) = lists().find(|(_, node)| node.end as usize > old.len() - suffix)?;
    let growth = (new.len() as u32).wrapping_sub(old.len() as u32);
    let stretch = &new[first.start as usize..last.end.wrapping_add(growth) as usize];
    let middle = reader::read(stretch);
    let (_, closing) = forms(&middle).last()?;
    let self_contained = closing.kind == Kind::List && closing.end as usize == stretch.len();
    (self_contained && middle.errors.is_empty()).then_some(())?;

    let moved = |bytes: u32, places: u32| {
        move |node: &Node| Node {
            kind: node.kind,
            start: node.start.wrapping_add(bytes),
            end: node.end.wrapping_add(bytes),
            next: node.next.wrapping_add(places),
        }
    };
    let mut nodes = tree.nodes[..first_index].to_vec();
    nodes.extend(
        middle
            .nodes
            .iter()
            .map(moved(first.start, first_index as u32)),
    );
    let added = (nodes.len() as u32).wrapping_sub(last.next);
    nodes.extend(
        tree.nodes[last.next as usize..]
            .iter()
            .map(moved(growth, added)),
    );

    let shifted = |bytes: u32| {
        move |span: &Span| Span {
            start: span.start.wrapping_add(bytes),
            end: span.end.wrapping_add(bytes),
            ..*span
        }
    };
    let before = tree.comments.iter().filter(|span| span.start < first.start);
    let after = tree.comments.iter().filter(|span| span.start >= last.end);
    let comments = before
        .copied()
        .chain(middle.comments.iter().map(shifted(first.start)));
    Some(Tree {
        nodes,
        comments: comments.chain(after.map(shifted(growth))).collect(),
        ..Tree::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_small_edit_gives_the_tree_of_a_whole_reading() {
        let old = "(a) ; é (\n(b x @ (c) (; d ;)) (e)f g @ (h) (i\n) (;;) (j)";
        let tree = reader::read(old);
        let cuts: Vec<usize> = (0..=old.len())
            .filter(|&at| old.is_char_boundary(at))
            .collect();
        let mut spliced = 0;
        for (position, &start) in cuts.iter().enumerate() {
            for &end in cuts[position..].iter().take(12) {
                for text in [
                    "", "x", "è", ";", "\n", "@", "y @", "(", ")", ")(", "(k)", "(;", ";)",
                    "\u{feff}",
                ] {
                    let new = [&old[..start], text, &old[end..]].concat();
                    if let Some(quick) = splice(&tree, old, &new) {
                        assert_eq!(
                            format!("{quick:?}"),
                            format!("{:?}", reader::read(&new)),
                            "{new}"
                        );
                        spliced += 1;
                    }
                }
            }
        }
        assert!(spliced > 1000);
    }
}
