//! Parses the format specs of f-strings, which are Python's. The compiler checks them, and the host applies them.

/// `[[fill]align][sign][#][0][width][grouping][.precision][style]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FormatSpec {
    pub fill: char,
    /// One of `<`, `>`, `^` and `=`, which pads after the sign.
    pub align: char,
    /// What a number that is not negative starts with.
    pub plus: &'static str,
    /// Whether `x`, `o` and `b` get their prefix.
    pub is_alternate: bool,
    pub width: usize,
    /// `,` or `_`.
    pub grouping: Option<char>,
    pub precision: Option<usize>,
    pub style: Option<char>,
}

/// What is being formatted. Any value but a number is first made a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Int,
    Float,
    Text,
}

const MAX_WIDTH: usize = 100_000;
const MAX_DIGITS: usize = 1_074;

impl FormatSpec {
    /// The error says what is wrong with it.
    pub fn parse(text: &str, subject: Subject) -> Result<FormatSpec, &'static str> {
        const ALIGNS: &str = "<>^=";
        let mut rest = text;
        let fill = rest
            .chars()
            .next()
            .filter(|fill| rest[fill.len_utf8()..].starts_with(|next| ALIGNS.contains(next)));
        rest = &rest[fill.map_or(0, char::len_utf8)..];
        let align = take(&mut rest, ALIGNS);
        let sign = take(&mut rest, "+- ");
        let is_alternate = take(&mut rest, "#").is_some();
        let has_zero = take(&mut rest, "0").is_some();
        let width = number(&mut rest)?.unwrap_or(0);
        let grouping = take(&mut rest, ",_");
        let precision = take(&mut rest, ".")
            .map(|_| number(&mut rest)?.ok_or("`.` needs digits after it"))
            .transpose()?;
        let style = take(&mut rest, if subject == Subject::Text { "s" } else { "eEfFgG%dxXob" });
        let is_text = subject == Subject::Text;
        let spec = FormatSpec {
            fill: fill.unwrap_or(if has_zero { '0' } else { ' ' }),
            align: align.unwrap_or(if is_text {
                '<'
            } else if has_zero {
                '='
            } else {
                '>'
            }),
            plus: match sign {
                Some('+') => "+",
                Some(' ') => " ",
                _ => "",
            },
            is_alternate,
            width,
            grouping,
            precision,
            style,
        };
        let is_whole = subject == Subject::Int && !spec.shows_fraction();
        Err(match subject {
            _ if !rest.is_empty() => "its end is not understood",
            Subject::Text if sign.is_some() || grouping.is_some() || spec.align == '=' => {
                "that is only for numbers"
            }
            Subject::Float if style.is_some() && !spec.shows_fraction() => "that is only for Ints",
            _ if is_whole && precision.is_some() => "digits after the point need `f`",
            _ if is_alternate && spec.radix() == 10 => "`#` is only for `x`, `o` and `b`",
            _ if grouping == Some(',') && spec.radix() != 10 => "`,` is only for decimals",
            _ if !is_text && precision.is_some_and(|digits| digits > MAX_DIGITS) => {
                "no Float has so many digits"
            }
            _ => return Ok(spec),
        })
    }

    /// Whether it shows a number as a Float.
    pub fn shows_fraction(&self) -> bool {
        self.style.is_some_and(|style| "eEfFgG%".contains(style))
    }

    pub fn radix(&self) -> u32 {
        match self.style {
            Some('x' | 'X') => 16,
            Some('o') => 8,
            Some('b') => 2,
            _ => 10,
        }
    }
}

fn take(rest: &mut &str, allowed: &str) -> Option<char> {
    let first = rest.chars().next().filter(|&first| allowed.contains(first))?;
    *rest = &rest[1..];
    Some(first)
}

fn number(rest: &mut &str) -> Result<Option<usize>, &'static str> {
    let digits;
    (digits, *rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    let value =
        || digits.parse().ok().filter(|&value| value <= MAX_WIDTH).ok_or("a width is at most 100,000");
    (!digits.is_empty()).then(value).transpose()
}
