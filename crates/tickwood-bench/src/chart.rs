//! Draws the main table.

use crate::table::Row;

const LEFT: f64 = 90.0;
/// The width of one factor of ten.
const DECADE: f64 = 125.0;
const BAR: f64 = 14.0;
const ENGINES: [(&str, &str); 3] =
    [("Tickwood", "#1a8a5a"), ("bonsai-bt", "#c98a1b"), ("BehaviorTree.CPP", "#7a8494")];

/// Bars on a logarithmic scale, each with its time and its ratio to Tickwood's.
pub(crate) fn draw(rows: &[Row]) -> String {
    let (mut shapes, mut top) = (String::new(), 48.0);
    for ((name, color), left) in ENGINES.into_iter().zip([LEFT, LEFT + 100.0, LEFT + 200.0]) {
        shapes += &format!("<rect x='{left}' y='14' width='12' height='12' fill='{color}'/>");
        shapes += &format!("<text x='{}' y='24'>{name}</text>\n", left + 17.0);
    }
    shapes += "<text x='745' y='24' text-anchor='end'>time for a tick, on a logarithmic scale</text>\n";
    for row in rows {
        shapes += &format!(
            "<text x='{}' y='{}' text-anchor='end'>{}</text>\n",
            LEFT - 10.0,
            top + 11.0,
            row.workload
        );
        for (index, time) in [Some(row.tickwood), row.bonsai, row.btcpp].into_iter().enumerate() {
            let Some(time) = time else { continue };
            let (width, color) = (time.log10().max(0.0) * DECADE, ENGINES[index].1);
            let ratio = if index > 0 { format!(", {:.0}x", time / row.tickwood) } else { String::new() };
            shapes +=
                &format!("<rect x='{LEFT}' y='{top}' width='{width:.0}' height='{BAR}' fill='{color}'/>");
            shapes += &format!(
                "<text x='{:.0}' y='{}'>{time:.0} ns{ratio}</text>\n",
                LEFT + width + 6.0,
                top + 11.0
            );
            top += BAR + 2.0;
        }
        top += BAR;
    }
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='760' height='{top}' font-family='sans-serif' font-size='12' \
         fill='#1f2630'>\n<rect width='100%' height='100%' fill='white'/>\n{shapes}</svg>\n"
    )
}
