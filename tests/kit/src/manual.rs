//! Runs the examples on a page of the manual, as a reader would who typed them in order.
//!
//! The words that open a fenced block say what is done with it:
//!
//! | Block | What happens |
//! |---|---|
//! | `LANGUAGE file=NAME`, `append=NAME` | It is saved in the page's folder |
//! | `LANGUAGE from=PATH` | Each of its forms must occur in that file or folder of the repository |
//! | `lisp` | It must compile without warnings, and pass its tests |
//! | `console` | Each `$ ` line is run, and must print what follows it. A line `...` stands for any lines |
//! | `console in=PATH` | The same, in that folder of the repository |
//! | `sh` | It is not run, but the program must accept the arguments that it is given there |
//! | `LANGUAGE ignore` | Nothing |

use std::path::{Path, PathBuf};
use std::{env, fs};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::{Folder, repository, run};

pub struct Page {
    pub path: PathBuf,
    text: String,
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    entries.map(|entry| entry.unwrap().path())
}

/// The pages at the top of the repository, in `docs` and in the examples.
pub fn pages() -> Vec<Page> {
    let folders = [repository().to_owned(), repository().join("docs")];
    let folders = folders
        .into_iter()
        .chain(entries(&repository().join("examples")));
    let files = folders.flat_map(|folder| entries(&folder));
    let paths = files.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths.map(Page::read).collect()
}

impl Page {
    pub fn read(path: PathBuf) -> Page {
        let text = fs::read_to_string(&path).unwrap();
        Page { path, text }
    }

    fn events(&self) -> Parser<'_> {
        Parser::new_ext(&self.text, Options::ENABLE_TABLES)
    }

    /// The text of each fenced block, after the words that open it.
    fn blocks(&self) -> Vec<(String, String)> {
        let (mut blocks, mut events) = (Vec::new(), self.events());
        while let Some(event) = events.next() {
            if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(fence))) = event {
                blocks.push((
                    fence.into_string(),
                    text_until(TagEnd::CodeBlock, &mut events),
                ));
            }
        }
        blocks
    }

    /// Whether some example starts a command with the program's name.
    pub fn runs(&self, program: &str) -> bool {
        let runs = |line: &str| line.trim_start_matches("$ ").split(' ').next() == Some(program);
        self.blocks().iter().any(|(_, text)| text.lines().any(runs))
    }

    /// Checks every example, with `program` on the path. Gives the folder that holds the page's files.
    pub fn follow(&self, program: &Path) -> Folder {
        let (folder, page) = (Folder::with(&[]), self.path.display());
        let shell = |script: &str, place: &Path| {
            let old = env::var_os("PATH").unwrap();
            let path = env::split_paths(&old).collect::<Vec<_>>();
            let path = [vec![program.parent().unwrap().to_owned()], path].concat();
            run(folder
                .command("bash", &["-c", &format!("exec 2>&1; {script}")])
                .current_dir(place)
                .env("PATH", env::join_paths(path).unwrap())
                .env("XDG_CACHE_HOME", folder.path("cache")))
        };
        let succeeds = |script: &str| {
            let outcome = shell(script, &folder.path(""));
            assert!(outcome.code == 0, "{page}: {script}\n{}", outcome.stdout);
        };
        for (fence, text) in self.blocks() {
            let (language, attribute) = fence.split_once(' ').unwrap_or((&fence, ""));
            let (key, value) = attribute.split_once('=').unwrap_or((attribute, ""));
            match (language, key) {
                (_, "file") => folder.write(value, &text),
                (_, "append") => folder.write(value, &(folder.read(value) + &text)),
                (_, "from") => {
                    let missing = missing_form(&text, &repository().join(value));
                    assert_eq!(missing, None, "{page}: this is not in {value}");
                }
                ("lisp", "") => {
                    folder.write("rules.isle", &text);
                    succeeds("islec rules.isle --deny-warnings -o rules.rs");
                    if text.contains("(test") {
                        succeeds("islec test rules.isle");
                    }
                }
                ("console", "" | "in") => {
                    let place = match key {
                        "in" => repository().join(value),
                        _ => folder.path(""),
                    };
                    for exchange in format!("\n{text}").split("\n$ ").skip(1) {
                        let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
                        let printed = shell(command, &place).stdout;
                        let is_true = agrees(&lines(shown), &lines(&printed));
                        assert!(is_true, "{page}: `{command}` prints:\n{printed}");
                    }
                }
                ("sh", "") => {
                    let name = program.file_name().unwrap().to_str();
                    for line in text.replace("\\\n", " ").lines() {
                        let command = line.split_once(" #").map_or(line, |(command, _)| command);
                        if command.split(' ').next() == name {
                            // The arguments before `--help` are checked, and nothing else is done.
                            succeeds(&format!("{command} --help"));
                        }
                    }
                }
                (_, "" | "ignore") => {}
                _ => panic!("{page}: a block cannot be `{attribute}`"),
            }
        }
        folder
    }

    /// The links that lead to no file, or to no heading in it.
    pub fn broken_links(&self) -> Vec<String> {
        let links = self.events().filter_map(|event| match event {
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                Some(dest_url)
            }
            _ => None,
        });
        let is_broken = |link: &String| {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let path = match file {
                "" => self.path.clone(),
                _ => self.path.with_file_name(file),
            };
            !path.exists() || !anchor.is_empty() && !Page::read(path).has_anchor(anchor)
        };
        links.map(String::from).filter(is_broken).collect()
    }

    fn has_anchor(&self, anchor: &str) -> bool {
        let mut events = self.events();
        while let Some(event) = events.next() {
            if let Event::Start(Tag::Heading { level, .. }) = event {
                let mut own = text_until(TagEnd::Heading(level), &mut events).replace(' ', "-");
                own.retain(|c| c.is_alphanumeric() || "-_".contains(c));
                if own.to_lowercase() == anchor {
                    return true;
                }
            }
        }
        false
    }
}

fn text_until(end: TagEnd, events: &mut Parser<'_>) -> String {
    let inside = events.take_while(|event| *event != Event::End(end));
    let pieces = inside.filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) => Some(text.into_string()),
        _ => None,
    });
    pieces.collect()
}

fn lines(text: &str) -> Vec<&str> {
    text.trim_end().lines().map(str::trim_end).collect()
}

fn agrees(shown: &[&str], printed: &[&str]) -> bool {
    match (shown, printed) {
        ([skip, rest @ ..], _) if skip.trim() == "..." => {
            (0..=printed.len()).any(|skipped| agrees(rest, &printed[skipped..]))
        }
        ([first, rest @ ..], [own, others @ ..]) => first == own && agrees(rest, others),
        _ => shown.is_empty() && printed.is_empty(),
    }
}

/// A form of the excerpt that is not in the file, or in a file of the folder, whatever its white space.
fn missing_form(excerpt: &str, source: &Path) -> Option<String> {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let files = entries(source).chain(source.is_file().then(|| source.to_owned()));
    let texts: Vec<_> = files
        .filter_map(|file| fs::read_to_string(file).ok())
        .collect();
    let whole = words(&texts.join("\n"));
    let forms = excerpt.split("\n(").flat_map(|form| form.split("..."));
    forms.map(words).find(|form| !whole.contains(form))
}
