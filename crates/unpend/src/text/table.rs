//! Tables that give up their least important columns on a narrow terminal.

use super::{DIM, Page, Span, paint, plain};

pub(super) struct Table<'a> {
    columns: Vec<Column<'a>>,
    rows: Vec<Vec<Span>>,
}

#[derive(Clone, Copy)]
pub(super) struct Column<'a> {
    title: &'a str,
    is_figure: bool,
    is_prose: bool,
    /// Those of the highest rank go first; rank 0 stays.
    spare_rank: u8,
}

const GAP: &str = "  ";
/// Prose that would get less than this goes below its row.
const NARROWEST_PROSE: usize = 28;

impl<'a> Column<'a> {
    pub fn text(title: &'a str) -> Self {
        Self { title, is_figure: false, is_prose: false, spare_rank: 0 }
    }

    pub fn figure(title: &'a str) -> Self {
        Self { is_figure: true, ..Self::text(title) }
    }

    /// Wraps. Only the last column can.
    pub fn prose(title: &'a str) -> Self {
        Self { is_prose: true, ..Self::text(title) }
    }

    pub fn spare(self, spare_rank: u8) -> Self {
        Self { spare_rank, ..self }
    }
}

impl<'a> Table<'a> {
    pub fn new(columns: impl IntoIterator<Item = Column<'a>>) -> Self {
        Self { columns: columns.into_iter().collect(), rows: Vec::new() }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = Span>) {
        self.rows.push(cells.into_iter().collect());
    }

    /// A column with nothing in it is left out.
    pub fn write(self, page: &mut Page) {
        if self.rows.is_empty() {
            return;
        }
        let widest = |at: usize| self.rows.iter().map(|row| row[at].width()).max().filter(|width| *width > 0);
        let columns = self.columns.iter().enumerate();
        let mut shown: Vec<_> = columns
            .filter_map(|(at, column)| Some((at, *column, widest(at)?.max(plain(column.title).width()))))
            .collect();
        let prose = shown.pop_if(|(_, column, _)| column.is_prose);
        let taken = |shown: &[(usize, Column, usize)]| shown.iter().map(|(.., width)| GAP.len() + width).sum::<usize>();
        let for_prose = prose.map_or(0, |(.., width)| GAP.len() + width.min(NARROWEST_PROSE));
        while taken(&shown) + for_prose > page.width
            && let Some(rank) = shown.iter().map(|(_, column, _)| column.spare_rank).max().filter(|rank| *rank > 0)
        {
            shown.retain(|(_, column, _)| column.spare_rank != rank);
        }
        let prose_is_beside = taken(&shown) + for_prose <= page.width;

        let titles = Vec::from_iter(self.columns.iter().map(|column| paint(DIM, column.title)));
        for (number, row) in std::iter::once(&titles).chain(&self.rows).enumerate() {
            let line = shown.iter().fold(Span::default(), |line, (at, column, width)| {
                let (cell, padding) = (row[*at].clone(), plain(" ".repeat(width - row[*at].width())));
                line + plain(GAP) + if column.is_figure { padding + cell } else { cell + padding }
            });
            match prose.map(|(at, ..)| row[at].clone()).filter(|cell| cell.width() > 0) {
                Some(cell) if prose_is_beside => page.paragraph(line + plain(GAP), cell),
                Some(cell) if number > 0 => {
                    page.line(line);
                    page.paragraph(plain("      "), cell);
                }
                _ => page.line(line),
            }
        }
    }
}
