//! The page's text as lines, with prices put back together from the elements they are split over.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use pricetrail_html::{Node, NodeKind, Run};
use pricetrail_page::Span;
use pricetrail_values::{Locale, Words, read_currency};

/// The text of one block, button or link.
pub(crate) struct Line<'a> {
    pub(crate) text: Cow<'a, str>,
    /// The text node that it begins with.
    first: Node<'a>,
    /// Each further text node, with the place in `text` where it begins.
    rest: Vec<(usize, Node<'a>)>,
    /// The heading that it is in.
    pub(crate) heading: Option<Node<'a>>,
    /// Whether it is the text of a link, as the entries of menus are.
    pub(crate) is_link: bool,
    has_digit: bool,
    words: OnceCell<Words>,
}

impl<'a> Line<'a> {
    pub(crate) fn words(&self) -> &Words {
        self.words.get_or_init(|| Words::of(&self.text))
    }

    pub(crate) fn has_digit(&self) -> bool {
        self.has_digit
    }

    /// The text of each text node, and that node.
    pub(crate) fn parts(&self) -> impl Iterator<Item = (&str, Node<'a>)> {
        let parts = (0..=self.rest.len()).map(|index| self.part(index));
        parts.map(|(range, node)| (&self.text[range], node))
    }

    fn part(&self, index: usize) -> (Range<usize>, Node<'a>) {
        let (start, node) = index.checked_sub(1).map_or((0, self.first), |at| self.rest[at]);
        (start..self.rest.get(index).map_or(self.text.len(), |next| next.0), node)
    }

    fn part_at(&self, at: usize) -> (Range<usize>, Node<'a>) {
        self.part(self.rest.partition_point(|part| part.0 <= at))
    }

    /// The text node that byte `at` of the line is from.
    pub(crate) fn node_at(&self, at: usize) -> Node<'a> {
        self.part_at(at).1
    }

    /// The range of the line that comes from the same text node as byte `at`.
    pub(crate) fn part_range(&self, at: usize) -> Range<usize> {
        self.part_at(at).0
    }

    pub(crate) fn node(&self) -> Node<'a> {
        self.first
    }

    /// The first text node that has a digit.
    pub(crate) fn first_number(&self) -> Node<'a> {
        self.parts().find(|(text, _)| has_digit(text)).map_or(self.first, |(_, node)| node)
    }

    pub(crate) fn span(&self) -> Span {
        self.span_of(0..self.text.len())
    }

    /// Where a range of the line stands in the page: exactly, if it is spelled the same there.
    pub(crate) fn span_of(&self, range: Range<usize>) -> Span {
        let (first, last) = (self.node_at(range.start), self.node_at(range.end.saturating_sub(1)));
        let start = first.span().start as usize;
        let whole = start..(last.span().end as usize).max(start);
        let source = first.document().source().get(whole.clone()).unwrap_or_default();
        let text = &self.text[range];
        source.find(text).map_or(whole, |at| start + at..start + at + text.len()).into()
    }

    fn last_part(&self) -> (&str, Node<'a>) {
        let (at, node) = self.rest.last().copied().unwrap_or((0, self.first));
        (&self.text[at..], node)
    }
}

/// How a text goes on from the line before it.
enum Joint {
    Break,
    With(&'static str),
    /// Its first two digits are the cents of the amount before it.
    Cents,
}

/// What an element does to the flow of text, by its name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Inline,
    Block,
    Heading,
    /// The site's menu or footer.
    Menu,
    List,
    /// It may be a button, whose words are in an attribute.
    Input,
    Unseen,
}

impl Flow {
    fn of(name: &str) -> Self {
        match name {
            "script" | "style" | "svg" | "select" | "textarea" | "noscript" | "iframe" => {
                Self::Unseen
            }
            "span" | "b" | "strong" | "i" | "em" | "sup" | "sub" | "small" | "font" | "del"
            | "ins" | "s" | "strike" | "u" | "bdi" | "abbr" | "mark" | "time" | "data" | "meta"
            | "link" | "img" | "big" | "wbr" | "nobr" => Self::Inline,
            "h1" | "h2" | "h3" | "h4" => Self::Heading,
            "nav" | "footer" => Self::Menu,
            "ul" => Self::List,
            "input" => Self::Input,
            _ => Self::Block,
        }
    }
}

/// A menu can have thousands of entries. These few are enough to keep apart what is around it.
const MENU_LINES: usize = 32;

/// The lines below `body`, in document order.
#[inline(never)]
pub(crate) fn lines(body: Node<'_>) -> Vec<Line<'_>> {
    let flows = body.document().classify_names(Flow::of);
    let mut lines: Vec<Line<'_>> = Vec::with_capacity(body.document().node_count() / 6);
    // The innermost block around the last text. Until another opens, no other can close.
    let (mut block, mut heading) = (body, None::<Node<'_>>);
    let (mut broke, mut spaced) = (true, false);
    let mut below = body.descendants();
    let titles: Vec<_> = body.document().elements_named("h1").collect();
    // A tag that was never closed can make a menu of the whole page, title and all.
    let is_menu = |node: Node<'_>, flow| {
        let next_title = titles.get(titles.partition_point(|&title| title < node));
        let is_above = next_title.is_some() && next_title == titles.first();
        (flow == Flow::Menu && !titles.is_empty() || flow == Flow::List && is_above)
            && next_title.is_none_or(|&title| !node.contains(title))
    };
    // The menu that the walk is in, and the number of lines at which to leave it.
    let mut menu = None::<(Node<'_>, usize)>;
    while let Some(node) = below.next() {
        let run = match node.name_index().map(|name| flows[name]) {
            None if node.kind() == NodeKind::Text => node.run(),
            None | Some(Flow::Inline) => continue,
            Some(Flow::Unseen) => {
                below.skip_below(node);
                continue;
            }
            Some(flow) => {
                broke = true;
                match menu.filter(|(menu, _)| menu.contains(node)) {
                    Some((menu, last)) if lines.len() >= last => {
                        below.skip_below(menu);
                        continue;
                    }
                    None if matches!(flow, Flow::Menu | Flow::List) && is_menu(node, flow) => {
                        menu = Some((node, lines.len() + MENU_LINES));
                    }
                    _ => {}
                }
                if flow == Flow::Heading {
                    heading = Some(node);
                }
                match (flow == Flow::Input).then(|| caption(node)).flatten() {
                    Some(caption) => Run::of(&caption),
                    None => continue,
                }
            }
        };
        spaced |= run.space_before;
        if run.text.is_empty() {
            continue;
        }
        broke |= !block.contains(node);
        if broke {
            let is_block =
                |up: &Node<'_>| up.name_index().is_some_and(|n| flows[n] != Flow::Inline);
            block = std::iter::once(node).chain(node.ancestors()).find(is_block).unwrap_or(body);
        }
        let last = lines.last_mut();
        match last.map(|line| (joint(line, &run.text, node, broke, spaced), line)) {
            None | Some((Joint::Break, _)) => lines.push(Line {
                has_digit: has_digit(&run.text),
                text: run.text,
                is_link: block.name() == "a",
                first: node,
                rest: Vec::new(),
                heading: heading.filter(|heading| heading.contains(node)),
                words: OnceCell::new(),
            }),
            Some((joint, line)) => append(line, &run.text, node, &joint),
        }
        (broke, spaced) = (false, run.space_after);
    }
    lines
}

/// The words on an `<input>` that is a button.
fn caption(input: Node<'_>) -> Option<Cow<'_, str>> {
    match &*input.attr("type")? {
        "submit" | "button" => input.attr("value"),
        "image" => input.attr("alt"),
        _ => None,
    }
}

/// Besides ASCII's, it knows the UTF-8 of Arabic, Persian and full-width digits.
pub(super) fn has_digit(text: &str) -> bool {
    const ONES: u64 = u64::MAX / 255;
    let bytes = text.as_bytes();
    // A word with no byte that begins as a digit does, or as one of those others.
    let has_zero = |word: u64| word.wrapping_sub(ONES) & !word & (ONES << 7) != 0;
    let is_clear = |eight: &[u8; 8]| {
        let word = u64::from_le_bytes(*eight);
        !has_zero(word & (ONES * 0xf0) ^ (ONES * 0x30))
            && !has_zero(word & (ONES * 0xfd) ^ (ONES * 0xd9))
            && !has_zero(word ^ (ONES * 0xef))
    };
    if bytes.as_chunks().0.iter().all(is_clear) && bytes.last_chunk().is_some_and(is_clear) {
        return false;
    }
    text.chars().any(|c| matches!(c, '0'..='9' | '٠'..='٩' | '۰'..='۹' | '０'..='９'))
}

fn append<'a>(line: &mut Line<'a>, mut piece: &str, node: Node<'a>, joint: &Joint) {
    line.has_digit = line.has_digit || has_digit(piece);
    let text = line.text.to_mut();
    if let Joint::With(glue) = joint {
        text.push_str(glue);
    }
    line.rest.push((text.len(), node));
    if let Joint::Cents = joint {
        const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
        text.extend(piece.bytes().take(2).map(|digit| RAISED[usize::from(digit - b'0')]));
        piece = &piece[2..];
    }
    text.push_str(piece);
}

fn joint(line: &Line<'_>, piece: &str, node: Node<'_>, broke: bool, spaced: bool) -> Joint {
    let after_digit = line.text.as_bytes().last().is_some_and(u8::is_ascii_digit);
    let before_digit = piece.as_bytes().first().is_some_and(u8::is_ascii_digit);
    if broke && !after_digit && !before_digit {
        return Joint::Break;
    }
    let (last, last_node) = line.last_part();
    let is_digit = |c: char| c.is_ascii_digit();
    let same_element = !broke && last_node.parent() == node.parent();
    let after_point =
        line.text.strip_suffix(['.', ',']).is_some_and(|rest| rest.ends_with(is_digit));
    if (after_digit || before_digit) && are_close(last_node, node) {
        let digits = piece.bytes().take_while(u8::is_ascii_digit).count();
        let is_point = piece
            .strip_prefix(['.', ','])
            .is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphabetic() || c == ' '));
        if after_digit && is_point || after_point && digits == 2 || same_element && !spaced {
            return Joint::With("");
        }
        let before_sign = line.text.strip_suffix('€').map(str::trim_end);
        let after_amount = after_digit || before_sign.is_some_and(|rest| rest.ends_with(is_digit));
        if after_amount
            && digits == 2
            && are_cents(line, piece, node, after_digit && !broke && !spaced)
        {
            return Joint::Cents;
        }
        let is_sign = |text: &str| {
            text.len() <= 8
                && !text.contains(is_digit)
                && !matches!(
                    read_currency(text, Locale::default(), None),
                    Err(pricetrail_values::Doubt::Absent(_))
                )
        };
        if after_digit && is_sign(piece) && opens_amount(node, last_node) {
            return Joint::Break;
        }
        if after_digit && is_sign(piece) || before_digit && is_sign(&line.text) {
            return Joint::With(" ");
        }
        if after_digit && before_digit && !broke {
            // Numbers in unlike elements must not run together as groups of thousands.
            let class = |node: Node<'_>| node.parent().map(|up| up.attr("class").map(String::from));
            let is_group =
                same_element || digits == 3 && last.len() <= 3 && class(node) == class(last_node);
            return Joint::With(if is_group { " " } else { " | " });
        }
    }
    match (broke, same_element && !spaced) {
        (true, _) => Joint::Break,
        (false, true) => Joint::With(""),
        (false, false) => Joint::With(" "),
    }
}

/// Whether a currency sign shares an element with a number after it, and not with the one `before`.
fn opens_amount(sign: Node<'_>, before: Node<'_>) -> bool {
    let Some(own) = sign.ancestors().take(3).take_while(|up| !up.contains(before)).last() else {
        return false;
    };
    let after = own.descendants().take(24).filter(|&node| node > sign);
    let mut texts = after.filter(|node| node.kind() == NodeKind::Text).map(|node| node.run().text);
    let Some(next) = texts.find(|text| !text.is_empty()) else { return false };
    let digits = next.bytes().take_while(u8::is_ascii_digit).count();
    // Two digits after a euro sign can be cents: "35€99".
    digits > 0 && !(digits == 2 && sign.run().text == "€" && !next[2..].starts_with(['.', ',']))
}

/// Whether two text nodes could be parts of one price: near in the tree, and not two cells.
fn are_close(a: Node<'_>, b: Node<'_>) -> bool {
    let reaches = |from: Node<'_>, to: Node<'_>| {
        let mut way = from.ancestors().take(3);
        let end = way.find(|up| {
            up.contains(to) || matches!(up.name(), "td" | "li" | "a" | "button" | "del" | "s")
        });
        end.is_some_and(|end| end.contains(to))
    };
    reaches(a, b) && reaches(b, a)
}

fn are_cents(line: &Line<'_>, piece: &str, node: Node<'_>, touches: bool) -> bool {
    let (last, last_node) = line.last_part();
    let has_cents = last.len() > 3 && matches!(last.as_bytes()[last.len() - 3], b'.' | b',');
    let (Some(holder), Some(last_holder)) = (node.parent(), last_node.parent()) else {
        return false;
    };
    if has_cents || piece.len() > 10 || piece[2..].starts_with(['.', ',', '%']) {
        return false;
    }
    let named = |node: Node<'_>, names: &[&str]| {
        let class = node.attr("class").unwrap_or_default().to_ascii_lowercase();
        class
            .split(|c: char| !c.is_ascii_alphabetic())
            .any(|word| names.iter().any(|name| word.ends_with(name)))
    };
    matches!(holder.name(), "sup" | "sub")
        || named(
            holder,
            &[
                "cent",
                "cents",
                "fraction",
                "fractional",
                "decimal",
                "decimals",
                "dec",
                "penny",
                "pence",
                "sup",
            ],
        )
        || named(last_holder, &["whole", "integer", "dollars", "euros"])
        || touches
            && (last_holder.contains(holder)
                || line.text.chars().rev().take(12).any(|c| matches!(c, '$' | '€' | '£')))
}
