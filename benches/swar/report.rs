//! The table of times, and its chart.

use crate::kernels::{HEADLINE, KERNELS};
use crate::run::{Row, least};
use std::fmt::Write;

type Ratio = (&'static str, fn(&Row) -> f64);

/// How many times as fast as each we are.
const RATIOS: [Ratio; 5] = [
    ("best compiler", |row| least(&row.rivals) / row.ours),
    ("best scalar", |row| row.scalar / row.ours),
    ("`--no-swar`", |row| row.no_swar / row.ours),
    ("Cranelift", |row| row.cranelift / row.ours),
    ("intrinsics", |row| row.intrinsics / row.ours),
];

fn is_headline(row: &Row) -> bool {
    let (kernel, shape) = row.name.rsplit_once('_').unwrap();
    shape != "job"
        && KERNELS[..HEADLINE]
            .iter()
            .any(|headline| headline.0 == kernel)
}

pub fn tables(rows: &[Row]) -> String {
    let mut text = format!(
        "| Speed over | {} |\n|---|{}\n",
        RATIOS.map(|ratio| ratio.0).join(" | "),
        "--:|".repeat(RATIOS.len())
    );
    for (label, suffix) in [("chains", "_chain"), ("streams", "_stream"), ("both", "")] {
        let rows: Vec<&Row> = rows
            .iter()
            .filter(|row| is_headline(row) && row.name.ends_with(suffix))
            .collect();
        let mean = |(_, ratio): Ratio| {
            (rows.iter().map(|row| ratio(row).ln()).sum::<f64>() / rows.len() as f64).exp()
        };
        writeln!(
            text,
            "| {label} | {} |",
            RATIOS
                .map(|ratio| format!("{:.2}x", mean(ratio)))
                .join(" | ")
        )
        .unwrap();
    }
    for shape in ["chain", "stream", "job"] {
        text += &format!(
            "\n| As a {shape} | ours | `--no-swar` | Cranelift | gcc | clang | rustc | best scalar | intrinsics | ours over best |\n"
        );
        text += &format!("|---|{}\n", "--:|".repeat(9));
        for row in rows {
            let Some(name) = row.name.strip_suffix(&format!("_{shape}")) else {
                continue;
            };
            let [gcc, clang, rustc] = row.rivals;
            let times = [
                row.ours,
                row.no_swar,
                row.cranelift,
                gcc,
                clang,
                rustc,
                row.scalar,
                row.intrinsics,
            ];
            let times = times.map(|time| format!("{time:.2}")).join(" | ");
            writeln!(text, "| {name} | {times} | {:.2}x |", RATIOS[0].1(row)).unwrap();
        }
    }
    text
}

/// A bar for each headline row and job: our speed over the best compiler's, on a log scale.
pub fn chart(rows: &[Row]) -> String {
    let mut rows: Vec<&Row> = rows
        .iter()
        .filter(|row| is_headline(row) || row.name.ends_with("_job"))
        .collect();
    rows.sort_by_key(|row| {
        ["_chain", "_stream", "_job"]
            .iter()
            .position(|shape| row.name.ends_with(shape))
    });
    let x = |ratio: f64| 430.0 + 55.0 * ratio.log2().clamp(-3.4, 5.0);
    let bottom = 60 + 22 * rows.len();
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="780" height="{}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="#fff"/>
<text x="10" y="22" font-weight="bold">Our speed over the best of gcc, clang and rustc</text>
<text x="10" y="40">Circles: over the best of them with its vectoriser off.</text>
"##,
        bottom + 30
    );
    for ratio in [0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0] {
        let (x, colour) = (x(ratio), if ratio == 1.0 { "#000" } else { "#ddd" });
        writeln!(svg, r#"<path d="M{x} 54V{bottom}" stroke="{colour}"/>"#).unwrap();
        writeln!(
            svg,
            r#"<text x="{x}" y="{}" text-anchor="middle">{ratio}x</text>"#,
            bottom + 18
        )
        .unwrap();
    }
    for (row, y) in rows.iter().zip((68..).step_by(22)) {
        let (ratio, label) = (RATIOS[0].1(row), row.name.replace('_', " "));
        let (colour, baseline) = (if ratio < 1.0 { "#e69f00" } else { "#56b4e9" }, y + 4);
        writeln!(svg, r#"<text x="10" y="{baseline}">{label}</text>"#).unwrap();
        writeln!(
            svg,
            r#"<text x="770" y="{baseline}" text-anchor="end">{ratio:.2}x</text>"#
        )
        .unwrap();
        writeln!(
            svg,
            r#"<path d="M{} {y}H{:.1}" stroke="{colour}" stroke-width="14"/>"#,
            x(1.0),
            x(ratio)
        )
        .unwrap();
        writeln!(
            svg,
            r##"<circle cx="{:.1}" cy="{y}" r="4" fill="none" stroke="#000"/>"##,
            x(RATIOS[1].1(row))
        )
        .unwrap();
    }
    svg + "</svg>\n"
}
