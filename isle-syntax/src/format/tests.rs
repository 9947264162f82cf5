use crate::{FileId, Sources};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::{format, lines};

/// Whether two texts have the same tokens and comments, in the same order.
fn same_tokens(one: &str, other: &str) -> bool {
    let sources = Sources::parse(&[("", one), ("", other)]);
    let forms = |file| sources.forms(file).map(|form| form.to_string());
    let comments = |file| {
        let texts = sources.comments(file).map(|span| sources.text(span));
        texts.flat_map(|text| lines(text).map(str::trim_end))
    };
    fn visible(text: &str) -> impl Iterator<Item = u8> {
        text.bytes().filter(|byte| !byte.is_ascii_whitespace())
    }
    visible(one).eq(visible(other))
        && forms(FileId(0)).eq(forms(FileId(1)))
        && comments(FileId(0)).eq(comments(FileId(1)))
}

fn formatted(text: &str) -> String {
    let once = format(&Sources::parse(&[("", text)]), FileId(0)).unwrap();
    assert!(same_tokens(text, &once), "{text}\nbecame\n{once}");
    let twice = format(&Sources::parse(&[("", &once)]), FileId(0)).unwrap();
    assert_eq!(once, twice, "from\n{text}");
    once
}

/// Laid out as it should be. Neither its indentation nor its spacing is needed to get it back.
const MODEL: &str = "\
;;;; A heading ;;;;


(type Shape extern
  (enum
    Dot ;; no fields

    ;; Two fields.
    (Box (width u32)
         (height u32))))
(decl pure partial area (Shape) u32)
(extractor (square side)
           (Shape.Box side side))
(rule (area (Shape.Dot)) 0)
(rule wide 2 (area shape @ (Shape.Box width
                                      height))
      (if-let true (u32_lt height width))
      ;; Cannot overflow.
      (let ((half u32 (u32_shr width 1))
            (twice u32 (u32_add height
                                height)))
        (u32_mul
          half
          (; rounded ;) twice)))
(rule (area shape)
      (match shape
        ((square side) (u32_mul side side))
        (_ (default 0 (other shape
                             1)))))
(test area_of_dot
      (area (Shape.Dot))
      => 0)
";

#[test]
fn the_model_is_kept_and_recovered() {
    assert_eq!(formatted(MODEL), MODEL);
    let flush_left: String = MODEL
        .lines()
        .map(|line| line.trim().to_string() + " \t\n")
        .collect();
    assert_eq!(
        formatted(&flush_left.replace(" @ ", "@").replace(") (", ")   (")),
        MODEL
    );
}

#[test]
fn guards_lets_and_long_lines_are_broken() {
    assert_eq!(
        formatted("(rule (f x) (if (g x)) (let ((a T x) (b T a)) b))(rule (f _) 0)"),
        "(rule (f x)\n      (if (g x))\n      (let ((a T x)\n            (b T a))\n        b))\n(rule (f _) 0)\n"
    );
    let long = "a".repeat(45);
    assert_eq!(
        formatted(&format!("(rule (f x) (call {long} {long}))")),
        format!("(rule (f x)\n      (call {long}\n            {long}))\n")
    );
    assert_eq!(
        formatted(&format!("(rule (f x) ({long} {long}{long} x))")),
        format!("(rule (f x)\n      ({long}\n        {long}{long}\n        x))\n")
    );
}

#[test]
fn costs_strings_and_splices_keep_their_places() {
    let model = r#"(rule add 1 (cost 2) (f x) x)
(rule (cost (g x)) (f x)
      (when (h x))
      (if (h x) -0.0 1e9))
(rule (cost x)
      (when (h x))
      1)
(rule (f (list .. (Empty) ..rest) "a  (; \" b @")
      (list ..rest
            ..(g (not (range 1 2))
                 x)))
"#;
    let flush_left: String = model
        .lines()
        .map(|line| format!("{}\n", line.trim()))
        .collect();
    assert_eq!(formatted(&flush_left), model);
}

#[test]
fn a_comment_never_swallows_a_parenthesis() {
    assert_eq!(
        formatted("(spec (;; a\nb ; c\n))"),
        "(spec ( ;; a\n        b ; c\n        ))\n"
    );
    assert_eq!(
        formatted("(spec x (; @ ;) @ ; @\n y)"),
        "(spec x (; @ ;) @ ; @\n      y)\n"
    );
}

#[test]
fn line_endings_and_the_byte_order_mark_are_kept() {
    for ending in ["\r\n", "\r"] {
        let text = format!("\u{feff}{MODEL}(; two\nlines ;)\n").replace('\n', ending);
        assert_eq!(formatted(&text), text);
    }
    assert_eq!(formatted(" \n"), "");
}

#[test]
fn the_deepest_nesting_is_formatted() {
    let depth = crate::MAX_DEPTH - 1;
    let text = format!("(spec {}{})", "(f x ".repeat(depth), ")".repeat(depth));
    assert!(formatted(&text).lines().count() > depth / 2);
}

#[test]
fn the_check_on_tokens_notices_a_difference() {
    for other in ["(a b) ; d", "(a) b ; c", "(ab) ; c", "(a b ; c\n)", "(a b)"] {
        assert!(!same_tokens("(a b) ; c", other), "{other}");
    }
}

fn gap() -> impl Strategy<Value = &'static str> {
    let odd = vec![
        "\n\n\n\n",
        "\t",
        "\r\n",
        " ; é (\n",
        "\n;; own line  \n",
        " (; in @ line ;) ",
        "\n(; a (; b ;)\n c ;)",
        " (;;)\n",
        " ;\n\n",
    ];
    prop_oneof![12 => Just(" "), 2 => Just("\n"), 1 => prop::sample::select(odd)]
}

fn list(head: &str, items: impl IntoIterator<Item = (&'static str, String)>, last: &str) -> String {
    let items: String = items
        .into_iter()
        .map(|(gap, item)| format!("{gap}{item}"))
        .collect();
    format!("({head}{items}{last})")
}

fn expression() -> impl Strategy<Value = String> {
    let atom = prop_oneof![4 => "[a-zé]{1,4}", 1 => "[a-z_]{10,40}", 1 => Just("=>".to_string())];
    atom.prop_recursive(6, 48, 4, |inner| {
        let heads = vec!["", "f", "let", "match", "a_much_longer_name_for_a_term"];
        let items = prop::collection::vec((gap(), inner.clone()), 0..5);
        prop_oneof![
            6 => (prop::sample::select(heads), items, gap()).prop_map(|(head, items, last)| list(head, items, last)),
            1 => (gap(), gap(), inner).prop_map(|(before, after, pattern)| format!("x{before}@{after}{pattern}")),
        ]
    })
}

fn definition() -> impl Strategy<Value = String> {
    let outlines = vec![
        "(rule (f E) E )",
        "(rule a_name_that_takes_up_a_good_part_of_the_line -1 (f E E) (if E) E)",
        "(rule 1 (f) (let ((a T E) (b T E)) E))",
        "(spec E E)",
        "(extractor (m a b) E)",
        "(test t (stub E E) (f E) => E (via r))",
        "( decl pure f (A (ref B)) C)",
        "(type T extern (enum A (B (x u8) (y u8))))",
        "(extern constructor f f)",
    ];
    let parts = (
        prop::collection::vec(gap(), 24),
        prop::collection::vec(expression(), 4),
    );
    (prop::sample::select(outlines), parts).prop_map(|(outline, (gaps, expressions))| {
        let (mut gaps, mut expressions) = (gaps.into_iter(), expressions.into_iter());
        let fill = |letter: char| match letter {
            ' ' => gaps.next().unwrap().to_string(),
            'E' => expressions.next().unwrap(),
            other => other.to_string(),
        };
        outline.chars().map(fill).collect::<String>() + gaps.next().unwrap()
    })
}

#[test]
fn programs_with_comments_in_odd_places_keep_their_tokens_and_format_to_themselves() {
    let config = Config {
        cases: 1500,
        failure_persistence: None,
        ..Config::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&prop::collection::vec(definition(), 1..3), |definitions| {
        formatted(&definitions.concat());
        Ok(())
    });
    outcome.unwrap();
}
