//! Line, bar and scatter plots as SVG, which can stand in a page or in a file of its own.

mod axis;

use std::fmt::Write;

use cachesim_report::printable;
use maud::{Markup, html};

pub use axis::Axis;
use axis::Fitted;

/// Okabe and Ito's colours, which stay apart under each kind of colour blindness.
pub(crate) const COLOURS: [&str; 7] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
/// Once the colours are used up, they come round again with the next of these dashes and markers.
const DASHES: [&str; 3] = ["none", "7 3", "2 3"];
const MARKERS: [&str; 3] =
    ["m-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0-6.4 0", "m-3-3h6v6h-6z", "m0-4l4 7h-8z"];
/// A line with more points than this has no markers.
const MARKED_POINTS: usize = 32;
const CHARACTER_WIDTH: f64 = 6.8;
const LEGEND_ROW: f64 = 18.0;
const LEFT: f64 = 72.0;
const RIGHT: f64 = 24.0;
const TOP: f64 = 28.0;
const BOTTOM: f64 = 44.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Style {
    Line,
    Dots,
    Bars,
}

/// Points that share a colour and a name in the legend.
#[derive(Clone, Debug)]
pub struct Series {
    name: String,
    style: Style,
    /// x, y and the name in the tooltip.
    points: Vec<(f64, f64, String)>,
}

impl Series {
    /// Points joined in order. An empty name stays out of the legend.
    pub fn line(name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let points = points.into_iter().map(|(x, y)| (x, y, name.to_owned())).collect();
        Self { name: name.to_owned(), style: Style::Line, points }
    }

    /// Separate points, each with the name that its tooltip shows.
    pub fn dots(name: &str, points: impl IntoIterator<Item = (f64, f64, String)>) -> Self {
        Self { name: name.to_owned(), style: Style::Dots, points: points.into_iter().collect() }
    }

    /// A bar up to each point, for points that are evenly spaced along the axis.
    pub fn bars(name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { style: Style::Bars, ..Self::line(name, points) }
    }
}

/// Series on a pair of axes.
#[derive(Clone, Debug)]
pub struct Plot {
    title: String,
    axes: [Axis; 2],
    size: (f64, f64),
    series: Vec<Series>,
    has_diagonal: bool,
    marks: Vec<(f64, String)>,
    /// The class and address of each picture that fills the plotting area.
    images: Vec<(&'static str, String)>,
}

impl Plot {
    /// An empty plot of 540 by 300 pixels. The legend adds to the height.
    pub fn new(title: &str, x: Axis, y: Axis) -> Self {
        Self {
            title: title.to_owned(),
            axes: [x, y],
            size: (540.0, 300.0),
            series: Vec::new(),
            has_diagonal: false,
            marks: Vec::new(),
            images: Vec::new(),
        }
    }

    /// Gives it another size, in pixels.
    #[must_use]
    pub fn sized(self, width: u32, height: u32) -> Self {
        Self { size: (width.into(), height.into()), ..self }
    }

    /// Adds a series.
    #[must_use]
    pub fn with(mut self, series: Series) -> Self {
        self.series.push(series);
        self
    }

    /// Draws the line on which x equals y, and gives both axes the same data to cover.
    #[must_use]
    pub fn with_diagonal(self) -> Self {
        Self { has_diagonal: true, ..self }
    }

    /// Draws a labelled vertical line.
    #[must_use]
    pub fn with_mark(mut self, x: f64, label: &str) -> Self {
        self.marks.push((x, label.to_owned()));
        self
    }

    pub(crate) fn with_image(mut self, class: &'static str, address: String) -> Self {
        self.images.push((class, address));
        self
    }

    /// The `<svg>` element.
    pub fn svg(&self) -> String {
        self.markup().into_string()
    }

    pub(crate) fn markup(&self) -> Markup {
        let points = || self.series.iter().flat_map(|series| &series.points);
        let xs = || points().map(|point| point.0).chain(self.marks.iter().map(|mark| mark.0));
        let ys = || points().map(|point| point.1);
        let (width, height) = self.size;
        let frame = Frame {
            x: self.axes[0].fit(xs().chain(ys().filter(|_| self.has_diagonal))),
            y: self.axes[1].fit(ys().chain(xs().filter(|_| self.has_diagonal))),
            right: width - RIGHT,
            bottom: height - BOTTOM,
        };
        let (legend, legend_height) = self.legend();
        let height = height + legend_height;
        html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height)
                viewBox={ "0 0 " (width) " " (height) } role="img" aria-label=(printable(&self.title))
                font-family="system-ui,sans-serif" font-size="12" fill="#1c2128" {
                rect width="100%" height="100%" fill="#fff" {}
                text x=(LEFT) y="16" font-size="13" font-weight="600" { (printable(&self.title)) }
                (frame.axes())
                @for (class, address) in &self.images {
                    image class=(class) x=(LEFT) y=(TOP) width=(frame.right - LEFT)
                        height=(frame.bottom - TOP) preserveAspectRatio="none" href=(address) {}
                }
                @if self.has_diagonal {
                    path d={ "M" (LEFT) " " (frame.bottom) "L" (frame.right) " " (TOP) } stroke="#888" {}
                }
                @for (index, series) in self.series.iter().enumerate() { (frame.series(index, series)) }
                @for (row, (x, label)) in (0..).zip(&self.marks) { (frame.mark(row, *x, label, points())) }
                (legend)
            }
        }
    }

    /// The names in rows under the plot, and the height that they take.
    fn legend(&self) -> (Markup, f64) {
        let (mut x, mut rows, mut entries) = (f64::MAX, 0.0, Vec::new());
        for (index, series) in self.series.iter().enumerate() {
            if series.name.is_empty() {
                continue;
            }
            let name = printable(&series.name);
            let width = 40.0 + (CHARACTER_WIDTH * name.chars().count() as f64).round();
            if x > self.size.0 - width {
                (x, rows) = (LEFT, rows + 1.0);
            }
            entries.push((index, series.style, name, x, self.size.1 + (rows - 0.5) * LEGEND_ROW));
            x += width;
        }
        let legend = html! {
            @for (index, style, name, x, y) in entries {
                @let (colour, dashes, marker) = look(index);
                @if style == Style::Line {
                    path d={ "M" (x) " " (y) "h22" } stroke=(colour) stroke-width="2"
                        stroke-dasharray=(dashes) {}
                }
                path d={ "M" (x + 11.0) " " (y) (marker) } fill=(colour) {}
                text x=(x + 27.0) y=(y + 4.0) { (name) }
            }
        };
        (legend, rows * LEGEND_ROW)
    }
}

/// The colour, dashes and marker of a series.
fn look(index: usize) -> (&'static str, &'static str, &'static str) {
    let round = index / COLOURS.len();
    (COLOURS[index % COLOURS.len()], DASHES[round % DASHES.len()], MARKERS[index % MARKERS.len()])
}

fn tenths(pixels: f64) -> f64 {
    (pixels * 10.0).round() / 10.0
}

/// The plotting area.
struct Frame<'a> {
    x: Fitted<'a>,
    y: Fitted<'a>,
    right: f64,
    bottom: f64,
}

impl Frame<'_> {
    fn across(&self, value: f64) -> f64 {
        tenths(LEFT + self.x.share(value) * (self.right - LEFT))
    }

    fn down(&self, value: f64) -> f64 {
        tenths(self.bottom - self.y.share(value) * (self.bottom - TOP))
    }

    fn axes(&self) -> Markup {
        let (Self { x, y, right, bottom }, middle) = (self, (TOP + self.bottom) / 2.0);
        let grid: String =
            y.ticks().map(|at| format!("M{LEFT} {}H{right}", self.down(at))).collect();
        let ticks: String =
            x.ticks().map(|at| format!("M{} {bottom}v4", self.across(at))).collect();
        html! {
            path d=(grid) stroke="#e6e9ed" {}
            path d={ "M" (LEFT) " " (TOP) "V" (bottom) "H" (right) (ticks) } stroke="#57606a" fill="none" {}
            g text-anchor="middle" {
                @for at in x.ticks() {
                    text x=(self.across(at)) y=(bottom + 17.0) { (printable(&x.axis.spell(at))) }
                }
                text x=((LEFT + right) / 2.0) y=(bottom + 36.0) { (printable(&x.axis.label)) }
                text transform={ "translate(12 " (middle) ")rotate(-90)" } { (printable(&y.axis.label)) }
            }
            g text-anchor="end" {
                @for at in y.ticks() {
                    text x=(LEFT - 6.0) y=(tenths(self.down(at) + 4.0)) { (printable(&y.axis.spell(at))) }
                }
            }
        }
    }

    fn series(&self, index: usize, series: &Series) -> Markup {
        let (colour, dashes, marker) = look(index);
        let placed =
            series.points.iter().map(|point| (self.across(point.0), self.down(point.1), point));
        let placed: Vec<_> = placed.filter(|(x, y, _)| x.is_finite() && y.is_finite()).collect();
        let gaps = placed.windows(2).map(|pair| pair[1].0 - pair[0].0);
        let bar = tenths(gaps.fold(40.0, f64::min) * 0.8);
        let mut line = String::new();
        placed.iter().for_each(|(x, y, _)| _ = write!(line, "{x},{y} "));
        let is_marked = series.style != Style::Line || placed.len() <= MARKED_POINTS;
        html! {
            @if series.style == Style::Line {
                polyline points=(line) fill="none" stroke=(colour) stroke-width="2"
                    stroke-dasharray=(dashes) {}
            }
            g fill=(colour) fill-opacity=[(series.style == Style::Dots).then_some(0.75)] {
                @for (x, y, (at, value, name)) in placed.into_iter().filter(|_| is_marked) {
                    @let shape = match series.style {
                        Style::Bars => format!("M{} {y}h{bar}V{}h-{bar}z", tenths(x - bar / 2.0), self.bottom),
                        _ => format!("M{x} {y}{marker}"),
                    };
                    path d=(shape) { title {
                        @if !name.is_empty() { (printable(name)) ": " }
                        (printable(&self.x.axis.spell(*at))) ", " (printable(&self.y.axis.spell(*value)))
                    } }
                }
            }
        }
    }

    /// Its label goes at the top or the bottom, whichever is further from the points beside it.
    fn mark<'a>(
        &self,
        row: u32,
        at: f64,
        label: &str,
        points: impl Iterator<Item = &'a (f64, f64, String)>,
    ) -> Markup {
        let x = self.across(at);
        let (anchor, shift) = if self.x.share(at) > 0.5 { ("end", -4) } else { ("start", 4) };
        let beside =
            points.filter(|point| (self.across(point.0) - x - f64::from(12 * shift)).abs() < 50.0);
        let is_high = beside.map(|point| self.y.share(point.1) - 0.5).sum::<f64>() > 0.0;
        let inset = 14.0 * f64::from(row);
        let y = if is_high { self.bottom - 5.0 - inset } else { TOP + 14.0 + inset };
        html! {
            path d={ "M" (x) " " (TOP) "V" (self.bottom) } stroke="#57606a" stroke-dasharray="4 3" {}
            text x=(x) dx=(shift) y=(y) text-anchor=(anchor)
                stroke="#fff" stroke-width="3" paint-order="stroke" { (printable(label)) }
        }
    }
}
