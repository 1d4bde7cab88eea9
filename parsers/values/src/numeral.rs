//! One number as people write it: `1 299,00`, `1'299.–`, `1,29,999`, `68⁵⁰`.

use crate::{Amount, Doubt};

/// The value of an ASCII, Arabic, Persian or full-width digit.
pub(crate) fn digit(c: char) -> Option<u8> {
    let zero = match c {
        '0'..='9' => '0',
        ..'\u{660}' => return None,
        '٠'..='٩' => '٠',
        '۰'..='۹' => '۰',
        '０'..='９' => '０',
        _ => return None,
    };
    Some((c as u32 - zero as u32) as u8)
}

/// Whether it is white space, or one of the invisible marks that surround prices.
pub(crate) fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{61c}' | '\u{feff}')
}

/// Whether it is a hyphen, dash or minus.
pub(crate) fn is_dash(c: char) -> bool {
    matches!(c, '-' | '\u{2010}'..='\u{2015}' | '−' | '~' | '～' | '〜')
}

/// How many digits `text` begins with.
pub(crate) fn leading_digits(text: &str) -> usize {
    text.chars().take_while(|&c| digit(c).is_some()).count()
}

/// A number whose separators are not yet interpreted.
#[derive(Debug)]
pub(crate) struct Numeral {
    /// ASCII digits, with `.` and `,` as written, `_` for what can only group, and `;` for what
    /// can only be a decimal separator.
    shape: String,
    /// Its length in the text, in bytes.
    pub(crate) len: usize,
}

impl Numeral {
    /// Takes the number that `text` begins with.
    pub(crate) fn scan(text: &str) -> Self {
        let mut numeral = Self { shape: String::with_capacity(16), len: 0 };
        let mut rest = numeral.take_digits(text);
        while let Some((separator, after)) = numeral.separator(rest) {
            numeral.shape.push(separator);
            rest = numeral.take_digits(after);
        }
        rest = numeral.take_raised_cents(rest);
        numeral.len = text.len() - rest.len();
        numeral
    }

    fn take_digits<'t>(&mut self, text: &'t str) -> &'t str {
        for (at, c) in text.char_indices() {
            let Some(value) = digit(c) else { return &text[at..] };
            self.shape.push(char::from(b'0' + (value & 15)));
        }
        ""
    }

    /// The separator that continues this number, and the text after it.
    fn separator<'t>(&self, text: &'t str) -> Option<(char, &'t str)> {
        let mut chars = text.chars();
        let c = chars.next()?;
        let after = chars.as_str();
        let last_group = self.shape.bytes().rev().take_while(u8::is_ascii_digit).count();
        match c {
            '.' | ',' if leading_digits(after) > 0 => Some((c, after)),
            '，' if leading_digits(after) == 3 => Some(('_', after)),
            '٫' if leading_digits(after) > 0 => Some((';', after)),
            '\'' | '’' | '´' | '`' | '٬' if leading_digits(after) == 3 => Some(('_', after)),
            // Spanish shops write cents after an apostrophe.
            '\'' | '’' | '´' if leading_digits(after) == 2 => Some((';', after)),
            // Cents in an element of their own leave a space: "119. 95".
            '.' | ',' => {
                let cents = after.strip_prefix(is_blank)?;
                let whole = self.is_plain() || last_group == 3;
                (whole && is_cents(cents)).then_some((';', cents))
            }
            _ if is_blank(c) => {
                let before_group = self.shape.bytes().rev().nth(last_group);
                let groups = last_group <= 3 && matches!(before_group, None | Some(b'_'));
                (groups && leading_digits(after) == 3 && !self.shape.starts_with('0'))
                    .then_some(('_', after))
            }
            _ => None,
        }
    }

    /// Takes superscript cents, or the dash that stands for none: `1.299,-`, `1299:-`.
    pub(crate) fn take_raised_cents<'t>(&mut self, text: &'t str) -> &'t str {
        let after_point = text.strip_prefix(['.', ',', ':']);
        if let Some(rest) = after_point.and_then(|rest| rest.strip_prefix(is_dash))
            && leading_digits(rest) == 0
        {
            self.shape.push(';');
            return rest.trim_start_matches(is_dash);
        }
        let mut chars = after_point.unwrap_or(text).chars();
        let mut raised = || {
            let c = chars.next().filter(|c| !c.is_ascii())?;
            "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().position(|each| each == c).map(|value| b'0' + value as u8)
        };
        let Some((tens, ones)) = raised().and_then(|tens| Some((tens, raised()?))) else {
            return text;
        };
        self.shape.extend([';', tens.into(), ones.into()]);
        chars.as_str()
    }

    /// Reads it as the digits after a point: `$ .75`.
    pub(crate) fn make_fraction(&mut self) {
        self.shape.insert_str(0, "0;");
    }

    /// Adds the cents that follow the currency sign: `35€99`.
    pub(crate) fn add_cents(&mut self, text: &str) -> usize {
        self.shape.push(';');
        text.len() - self.take_digits(text).len()
    }

    /// Whether it is digits alone.
    pub(crate) fn is_plain(&self) -> bool {
        self.shape.bytes().all(|byte| byte.is_ascii_digit())
    }

    /// Whether it ends in one or two decimals, or in a dash for none.
    pub(crate) fn has_cents(&self) -> bool {
        self.shape.rfind(['.', ',', ';']).is_some_and(|at| self.shape.len() - at <= 3)
    }

    /// Its value. `decimals` are the separators that mark decimals even before exactly three digits.
    pub(crate) fn amount(&self, decimals: &str) -> Result<Amount, Doubt> {
        let shape = self.shape.as_str();
        let point = shape.rfind(|c: char| !c.is_ascii_digit()).filter(|&at| {
            let (before, separator) = (&shape[..at], char::from(shape.as_bytes()[at]));
            match separator {
                '_' => false,
                ';' => true,
                _ if shape.len() - at != 4 => true,
                _ if before.contains(separator) => false,
                _ => before.len() > 3 || before.starts_with('0') || decimals.contains(separator),
            }
        });
        let (whole, fraction) = point.map_or((shape, ""), |at| (&shape[..at], &shape[at + 1..]));
        if whole.bytes().all(|byte| byte.is_ascii_digit()) {
            return Amount::from_digits(whole, fraction);
        }
        let groups: Vec<&str> = whole.split(['.', ',', '_', ';']).collect();
        if let [first, middle @ .., last] = groups.as_slice() {
            // Indian numbers have groups of two before the last.
            let regular = middle.iter().all(|group| matches!(group.len(), 2 | 3));
            if first.len() > 3 || last.len() != 3 || !regular || fraction.len() > 3 {
                return Err(Doubt::Invalid("the digits are not grouped as in an amount".into()));
            }
        }
        Amount::from_digits(&groups.concat(), fraction)
    }
}

/// Whether `text` begins with two digits that are not the start of something longer.
pub(crate) fn is_cents(text: &str) -> bool {
    let rest = text.trim_start_matches(|c| digit(c).is_some());
    let goes_on = rest.strip_prefix(['.', ',']).is_some_and(|after| leading_digits(after) > 0);
    leading_digits(text) == 2 && !goes_on && !rest.trim_start().starts_with('%')
}
