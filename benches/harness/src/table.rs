//! Figures side by side, as Markdown.

use std::fmt;

/// Figures for which less is better. The first column is ours, and a NaN is an empty cell.
pub struct Table {
    title: String,
    columns: Vec<String>,
    /// The heading of each ratio, and the columns of the rivals that it covers.
    comparisons: Vec<(String, Vec<usize>)>,
    rows: Vec<(String, Vec<f64>)>,
}

/// The geometric mean of the numbers that are not NaN.
pub fn geometric_mean(numbers: &[f64]) -> f64 {
    let known = numbers.iter().filter(|number| !number.is_nan());
    let count = known.clone().count();
    (known.map(|number| number.ln()).sum::<f64>() / count as f64).exp()
}

impl Table {
    /// An empty table. The title should name the unit.
    pub fn new(title: &str, columns: &[impl AsRef<str>]) -> Self {
        Self {
            title: title.into(),
            columns: columns.iter().map(|name| name.as_ref().into()).collect(),
            comparisons: Vec::new(),
            rows: Vec::new(),
        }
    }

    /// Adds a column that divides the best figure of these rivals by ours, so that a ratio above 1
    /// is our win. It is left out if the table has none of them.
    pub fn against(mut self, heading: &str, rivals: &[&str]) -> Self {
        let is_rival = |&column: &usize| rivals.contains(&&*self.columns[column]);
        let columns: Vec<usize> = (1..self.columns.len()).filter(is_rival).collect();
        if !columns.is_empty() {
            self.comparisons.push((format!("over {heading}"), columns));
        }
        self
    }

    /// Adds a row, with one figure for each column.
    pub fn push(&mut self, name: &str, figures: impl IntoIterator<Item = f64>) {
        let figures: Vec<f64> = figures.into_iter().collect();
        assert_eq!(figures.len(), self.columns.len(), "the row {name}");
        self.rows.push((name.into(), figures));
    }

    /// Adds the outcome of a race, if it was run, with its seconds multiplied by `scale`.
    pub fn push_scaled(&mut self, name: &str, seconds: Option<Vec<f64>>, scale: f64) {
        if let Some(seconds) = seconds {
            self.push(name, seconds.iter().map(|seconds| seconds * scale));
        }
    }

    /// Each row's ratio in one of the comparisons, which are numbered from 0.
    pub fn ratios(&self, comparison: usize) -> Vec<f64> {
        let rivals = &self.comparisons[comparison].1;
        let ratio = |figures: &[f64]| {
            let theirs = rivals.iter().map(|&column| figures[column]);
            theirs.fold(f64::NAN, f64::min) / figures[0]
        };
        self.rows.iter().map(|row| ratio(&row.1)).collect()
    }
}

/// Three significant digits, or all of a larger whole number.
fn cell(figure: f64, suffix: &str) -> String {
    if figure.is_nan() {
        return String::new();
    }
    let decimals = (2.0 - figure.log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{figure:.decimals$}{suffix}")
}

/// A table without rows prints nothing.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rows.is_empty() {
            return Ok(());
        }
        let line = |first: &str, cells: Vec<String>| format!("| {first} | {} |", cells.join(" | "));
        let ratios: Vec<_> = (0..self.comparisons.len())
            .map(|it| self.ratios(it))
            .collect();
        let mut headings = self.columns.clone();
        headings.extend(self.comparisons.iter().map(|it| it.0.clone()));
        let rule = "--:|".repeat(headings.len());
        writeln!(f, "\n{}\n|---|{rule}", line(&self.title, headings))?;
        for (row, (name, figures)) in self.rows.iter().enumerate() {
            let figures = figures.iter().map(|&figure| cell(figure, ""));
            let ratios = ratios.iter().map(|ratios| cell(ratios[row], "x"));
            writeln!(f, "{}", line(name, figures.chain(ratios).collect()))?;
        }
        if self.rows.len() > 1 && !ratios.is_empty() {
            let mut cells = vec![String::new(); self.columns.len()];
            cells.extend(ratios.iter().map(|all| cell(geometric_mean(all), "x")));
            writeln!(f, "{}", line("geometric mean", cells))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Table;

    #[test]
    fn a_ratio_is_of_the_best_rival_that_has_a_figure() {
        let mut table = Table::new("ms", &["ours", "a", "b"])
            .against("best", &["a", "b"])
            .against("absent", &["c"]);
        table.push("win", [0.5, 4.0, 1234.5]);
        table.push("loss", [2.0, f64::NAN, 1.0]);
        let expected = "
| ms | ours | a | b | over best |
|---|--:|--:|--:|--:|
| win | 0.500 | 4.00 | 1234 | 8.00x |
| loss | 2.00 |  | 1.00 | 0.500x |
| geometric mean |  |  |  | 2.00x |
";
        assert_eq!(table.to_string(), expected);
    }
}
