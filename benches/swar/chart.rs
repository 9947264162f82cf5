//! The manual's chart: our speed over the best compiler's, on a logarithmic scale.

use isle_bench::geometric_mean;

const TICKS: [f64; 11] = [
    0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0,
];
const ROW_HEIGHT: usize = 26;
const TOP: usize = 56;

fn x(ratio: f64) -> f64 {
    (360.0 + 42.0 * ratio.log2().clamp(-3.0, 8.5)).round()
}

/// A bar for the geometric mean of each row's ratios, and a dot for each ratio.
pub fn draw(rows: &[(&str, Vec<f64>)]) -> String {
    let rows: Vec<_> = rows.iter().filter(|row| !row.1.is_empty()).collect();
    let bottom = TOP + ROW_HEIGHT * rows.len();
    let (height, below) = (bottom + 28, bottom + 18);
    let mut lines = vec![format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="780" height="{height}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="#fff"/>
<text x="10" y="22" font-weight="bold">Speed of our code over the best of gcc, clang and rustc</text>
<text x="10" y="41">Each dot is one loop, and each bar is their geometric mean. Left of 1x, we are slower.</text>"##
    )];
    for tick in TICKS {
        let (x, colour) = (x(tick), if tick == 1.0 { "#000" } else { "#ddd" });
        lines.push(format!(
            r#"<path d="M{x} {TOP}V{bottom}" stroke="{colour}"/><text x="{x}" y="{below}" text-anchor="middle">{tick}x</text>"#
        ));
    }
    for ((title, ratios), y) in rows
        .into_iter()
        .zip((TOP + ROW_HEIGHT / 2..).step_by(ROW_HEIGHT))
    {
        let (mean, baseline) = (geometric_mean(ratios), y + 4);
        let colour = if mean < 1.0 { "#e69f00" } else { "#56b4e9" };
        let (start, end, decimals) = (x(1.0), x(mean), if mean < 10.0 { 2 } else { 0 });
        lines.push(format!(
            r#"<text x="10" y="{baseline}">{title}</text><text x="770" y="{baseline}" text-anchor="end">{mean:.decimals$}x</text>
<path d="M{start} {y}H{end}" stroke="{colour}" stroke-width="16"/>"#
        ));
        let dot = |&ratio| {
            format!(
                r#"<circle cx="{}" cy="{y}" r="2.5" opacity="0.6"/>"#,
                x(ratio)
            )
        };
        lines.push(ratios.iter().map(dot).collect());
    }
    lines.join("\n") + "\n</svg>\n"
}
