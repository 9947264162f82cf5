//! `islec trie`.

use isle_syntax::Code;
use isle_views::trie;

use crate::Failed;
use crate::input::Input;
use crate::report::{fail, print};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The term whose rules are shown
    term: String,
    #[command(flatten)]
    input: Input,
    /// How to draw it
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Keep only the paths through this variant, constant, term or rule; repeat to narrow further
    #[arg(long, value_name = "NAME", allow_negative_numbers = true)]
    only: Vec<String>,
    /// Show this many levels, and count the rules below them
    #[arg(long, value_name = "LEVELS")]
    depth: Option<usize>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Dot,
    Svg,
}

pub fn run(args: &Args) -> Result<(), Failed> {
    let refuse = |code, message| fail(code, message, args.input.message_format);
    let sources = args.input.sources()?;
    let checked = args.input.check_for_errors(&sources)?;
    let (program, name) = (&checked.program, &args.term);
    let Some(&term) = program.term_names.get(name) else {
        let known = program.term_names.keys().map(String::as_str);
        let similar = isle_sema::closest_name(name, known);
        let hint = similar.map_or(String::new(), |similar| {
            format!("; did you mean `{similar}`?")
        });
        return Err(refuse(
            Code::UnknownName,
            format!("there is no term `{name}`{hint}"),
        ));
    };
    if program.terms[term].rules.is_empty() {
        return Err(refuse(
            Code::NoTrie,
            format!("`{name}` has no rules, and so no trie"),
        ));
    }

    let mut root = trie::describe(&sources, &checked, term);
    for word in &args.only {
        if !root.keep_paths_through(word) {
            return Err(refuse(
                Code::NoTrie,
                format!("no path through the trie of `{name}` names `{word}`"),
            ));
        }
    }
    root.join_chains();
    if let Some(depth) = args.depth {
        root.cut(depth);
    }
    print(&match args.format {
        Format::Text => trie::text(&root),
        Format::Dot => trie::dot(&root),
        Format::Svg => trie::svg(&root),
    })
}
