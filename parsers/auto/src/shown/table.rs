//! Which headings stand over a table's cell.

use pricetrail_html::Node;

/// Cells further to the right are not looked at, so that a row costs no more than its length.
const MOST_COLUMNS: usize = 16;

/// The heading over the table cell that a text is in, if there is exactly one.
pub(super) fn column_heading(node: Node<'_>) -> Option<String> {
    let mut headings = column_headings(node);
    headings.pop().filter(|_| headings.is_empty())
}

/// The headings of the columns that a text's cell spans.
pub(super) fn column_headings(node: Node<'_>) -> Vec<String> {
    let near = || node.ancestors().take(4);
    let in_table = near().find(|up| matches!(up.name(), "td" | "th")).and_then(headings_over);
    // Tables made for narrow screens repeat the heading on each cell.
    let repeated = || Some(vec![near().find_map(|up| up.attr("data-label"))?.into_owned()]);
    in_table.or_else(repeated).unwrap_or_default()
}

fn headings_over(cell: Node<'_>) -> Option<Vec<String>> {
    let before = std::iter::successors(cell.prev_element(), |cell| cell.prev_element());
    let start: usize = before.take(MOST_COLUMNS).map(width).sum();
    let table = cell.ancestors().nth(2)?;
    let rows = table.child_elements().take(4).flat_map(Node::child_elements).take(3);
    // A row of one cell is a caption, such as a year.
    let is_headings = |row: &Node<'_>| {
        let in_head = row.parent().is_some_and(|part| part.name() == "thead");
        row.child_elements().nth(1).is_some_and(|second| in_head || second.name() == "th")
    };
    let row = { rows }.find(is_headings).filter(|row| !row.contains(cell))?;
    let (mut headings, mut column) = (Vec::new(), 0);
    for heading in row.child_elements().take(MOST_COLUMNS) {
        let is_over = column < start + width(cell) && start < column + width(heading);
        if is_over && heading.span().range().len() < 400 {
            headings.push(heading.text());
        }
        column += width(heading);
    }
    Some(headings)
}

fn width(cell: Node<'_>) -> usize {
    cell.attr("colspan").and_then(|span| span.parse().ok()).unwrap_or(1).clamp(1, MOST_COLUMNS)
}
