//! Prints the files of a rule set, for a command line: `isle-corpus x64 [VERSION]`.

fn main() {
    let mut args = std::env::args().skip(1);
    let (name, version) = (
        args.next().unwrap_or_default(),
        args.next().unwrap_or(isle_corpus::CURRENT.to_owned()),
    );
    let set = isle_corpus::sets()
        .into_iter()
        .find(|set| set.name == name && set.version == version);
    set.expect("no such rule set")
        .files
        .iter()
        .for_each(|file| println!("{}", file.display()));
}
