//! What rules mean, by trying every input and every host. It works on plain text, and shares no
//! code with the checker.

use std::rc::Rc;

/// A pattern, an expression or a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tree {
    pub head: Rc<str>,
    /// None for an atom.
    pub parts: Option<Rc<[Tree]>>,
}

impl Tree {
    pub fn parse(text: &str) -> Tree {
        let spaced = text.replace('(', " ( ").replace(')', " ) ");
        Tree::read(&mut spaced.split_whitespace().peekable())
    }

    fn read<'a>(words: &mut std::iter::Peekable<impl Iterator<Item = &'a str>>) -> Tree {
        let word = words.next().unwrap();
        if word != "(" {
            let atom = Tree {
                head: word.into(),
                parts: None,
            };
            return match words.next_if_eq(&"@") {
                Some(_) => Tree::list("and", vec![atom, Tree::read(words)]),
                None => atom,
            };
        }
        let head = words.next().unwrap();
        let parts =
            std::iter::from_fn(|| words.next_if_eq(&")").is_none().then(|| Tree::read(words)));
        Tree::list(head, parts.collect())
    }

    pub fn list(head: &str, parts: Vec<Tree>) -> Tree {
        Tree {
            head: head.into(),
            parts: Some(parts.into()),
        }
    }

    /// A list value is a chain of pairs.
    pub fn prepend(items: &[Tree], rest: Tree) -> Tree {
        items.iter().rfold(rest, |rest, item| {
            Tree::list("Cons", vec![item.clone(), rest])
        })
    }

    pub fn of_items(items: &[Tree]) -> Tree {
        Tree::prepend(items, Tree::list("Nil", Vec::new()))
    }

    fn items(&self) -> Vec<Tree> {
        let pairs = std::iter::successors(Some(self), |list| list.parts().get(1));
        pairs
            .filter_map(|pair| pair.parts().first().cloned())
            .collect()
    }

    /// The variable of `..name`, which is empty if there is none.
    fn segment(&self) -> Option<&str> {
        self.head.strip_prefix("..")
    }

    pub fn parts(&self) -> &[Tree] {
        self.parts.as_deref().unwrap_or(&[])
    }

    pub fn size(&self) -> usize {
        1 + self.parts().iter().map(Tree::size).sum::<usize>()
    }

    pub fn any(&self, test: &impl Fn(&Tree) -> bool) -> bool {
        test(self) || self.parts().iter().any(|part| part.any(test))
    }

    fn number(&self) -> i32 {
        self.head.parse().unwrap()
    }

    pub fn is_variable(&self) -> bool {
        self.parts.is_none()
            && self.head.starts_with(char::is_lowercase)
            && !matches!(&*self.head, "true" | "false")
    }
}

/// The one extern function of a program, `host`: each input with its outputs, unless it fails.
pub type HostTable = Rc<[(Tree, Option<Vec<Tree>>)]>;

#[derive(Clone, Debug)]
pub struct World {
    /// `(f ARG...)`
    pub call: Tree,
    pub host: HostTable,
}

type Bindings<'a> = Vec<(&'a str, Tree)>;

/// Something that a left side or a witness demands, after its pattern.
#[derive(Clone, Debug)]
pub enum Demand {
    Matches(Tree, Tree),
    DoesNotMatch(Tree, Tree),
}

#[derive(Clone, Debug)]
pub struct LeftSide {
    pub pattern: Tree,
    pub demands: Vec<Demand>,
}

impl World {
    pub fn matches(&self, left: &LeftSide) -> bool {
        let mut ways = self.ways(&left.pattern, &self.call, Vec::new(), false);
        for demand in &left.demands {
            let (Demand::Matches(expr, pattern) | Demand::DoesNotMatch(expr, pattern)) = demand;
            let after = |way: &Bindings<'_>| self.value(expr, way);
            let mut next = Vec::new();
            for way in ways {
                let found = after(&way).map_or(Vec::new(), |value| {
                    self.ways(pattern, &value, way.clone(), false)
                });
                match demand {
                    Demand::Matches(..) => next.extend(found),
                    Demand::DoesNotMatch(..) => next.extend(found.is_empty().then_some(way)),
                }
            }
            ways = next;
        }
        !ways.is_empty()
    }

    fn ask_host(&self, input: &Tree) -> Option<&[Tree]> {
        self.host
            .iter()
            .find(|(known, _)| known == input)
            .unwrap()
            .1
            .as_deref()
    }

    fn value(&self, expr: &Tree, bindings: &Bindings) -> Option<Tree> {
        if expr.is_variable() || expr.segment().is_some() {
            return Some(
                bindings
                    .iter()
                    .find(|(name, _)| *name == expr.head.trim_start_matches('.'))
                    .unwrap()
                    .1
                    .clone(),
            );
        }
        let parts: Vec<Tree> = expr
            .parts()
            .iter()
            .map(|part| self.value(part, bindings))
            .collect::<Option<_>>()?;
        let truth = |truth: bool| Tree::parse(&truth.to_string());
        let is_true = |part: &Tree| &*part.head == "true";
        Some(match &*expr.head {
            "i8_lt" => truth(parts[0].number() < parts[1].number()),
            "i8_le" => truth(parts[0].number() <= parts[1].number()),
            "i8_gt" => truth(parts[0].number() > parts[1].number()),
            "i8_ge" => truth(parts[0].number() >= parts[1].number()),
            "i8_eq" | "bool_eq" => truth(parts[0] == parts[1]),
            "i8_ne" | "bool_xor" => truth(parts[0] != parts[1]),
            "list"
                if expr
                    .parts()
                    .last()
                    .is_some_and(|last| last.segment().is_some()) =>
            {
                Tree::prepend(&parts[..parts.len() - 1], parts[parts.len() - 1].clone())
            }
            "list" => Tree::of_items(&parts),
            "bool_and" => truth(parts.iter().all(is_true)),
            "bool_or" => truth(parts.iter().any(is_true)),
            "host" => self.ask_host(&parts[0])?[0].clone(),
            _ if parts.is_empty() => expr.clone(),
            head => Tree::list(head, parts),
        })
    }

    fn list_ways<'a>(
        &self,
        parts: &'a [Tree],
        items: &[Tree],
        bindings: Bindings<'a>,
        comm: bool,
    ) -> Vec<Bindings<'a>> {
        let Some((first, others)) = parts.split_first() else {
            return Vec::from_iter(items.is_empty().then_some(bindings));
        };
        let starts: Vec<(Bindings, usize)> = match (first.segment(), items.first()) {
            (None, None) => Vec::new(),
            (None, Some(item)) => self
                .ways(first, item, bindings, comm)
                .into_iter()
                .map(|way| (way, 1))
                .collect(),
            (Some(name), _) => (0..=items.len())
                .filter_map(|count| {
                    Some((
                        bind(bindings.clone(), name, &Tree::of_items(&items[..count]))?,
                        count,
                    ))
                })
                .collect(),
        };
        starts
            .into_iter()
            .flat_map(|(way, count)| self.list_ways(others, &items[count..], way, comm))
            .collect()
    }

    /// Every way for the pattern to match.
    fn ways<'a>(
        &self,
        pattern: &'a Tree,
        value: &Tree,
        bindings: Bindings<'a>,
        comm: bool,
    ) -> Vec<Bindings<'a>> {
        let parts = pattern.parts();
        let all = |values: &mut dyn Iterator<Item = &Tree>, bindings| {
            parts
                .iter()
                .zip(values)
                .fold(vec![bindings], |ways, (part, value)| {
                    ways.into_iter()
                        .flat_map(|way| self.ways(part, value, way, comm))
                        .collect()
                })
        };
        match &*pattern.head {
            "_" => vec![bindings],
            name if pattern.is_variable() => Vec::from_iter(bind(bindings, name, value)),
            "list" => self.list_ways(parts, &value.items(), bindings, comm),
            "and" => all(&mut std::iter::repeat(value), bindings),
            "or" => parts
                .iter()
                .flat_map(|part| self.ways(part, value, bindings.clone(), comm))
                .collect(),
            "range" => Vec::from_iter(
                (parts[0].number()..=parts[1].number())
                    .contains(&value.number())
                    .then_some(bindings),
            ),
            "not" => Vec::from_iter(
                self.ways(&parts[0], value, bindings.clone(), comm)
                    .is_empty()
                    .then_some(bindings),
            ),
            "comm" => self.ways(&parts[0], value, bindings, true),
            "host" => self
                .ask_host(value)
                .map_or(Vec::new(), |outputs| all(&mut outputs.iter(), bindings)),
            head if head != &*value.head => Vec::new(),
            "Pair" | "Shape.Two" | "Nest.Both" if comm => {
                let written = all(&mut value.parts().iter(), bindings.clone());
                [written, all(&mut value.parts().iter().rev(), bindings)].concat()
            }
            _ => all(&mut value.parts().iter(), bindings),
        }
    }
}

/// Binds a name, or compares with its value. The empty name matches anything.
fn bind<'a>(mut bindings: Bindings<'a>, name: &'a str, value: &Tree) -> Option<Bindings<'a>> {
    match bindings.iter().find(|(bound, _)| *bound == name) {
        Some((_, earlier)) if earlier != value => return None,
        None if !name.is_empty() => bindings.push((name, value.clone())),
        _ => {}
    }
    Some(bindings)
}

/// Every way to pick one item from each list.
pub fn product<T: Clone>(lists: impl IntoIterator<Item = Vec<T>>) -> Vec<Vec<T>> {
    lists.into_iter().fold(vec![Vec::new()], |picks, list| {
        let longer = |pick: &Vec<T>| {
            list.iter()
                .map(|item| [&pick[..], std::slice::from_ref(item)].concat())
                .collect::<Vec<_>>()
        };
        picks.iter().flat_map(longer).collect()
    })
}
