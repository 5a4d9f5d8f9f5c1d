//! Whether a value is a secret or a setting. It is a setting only if its name allows that, and it has one of a
//! few plain shapes.

pub mod comments;
mod shapes;
pub mod words;

use self::words::{is_among, words};

/// A name with one of these anywhere in a word is a secret's.
const SECRET_STEMS: &str = "password passwd passphrase passcode secret token credential mnemonic webhook";
/// And so is one with a word that ends in one of these.
const SECRET_ENDINGS: &str = "key keys pass pw pwd psw";
const SECRET_WORDS: &str = "cred creds salt pepper pin sig signature tok pat psk seed";
/// These name a secret, or only the part of an app that deals with one.
const TOPICS: &str = "auth authorization private cookie otp totp jwt";
/// After one of these, a key is a column or a label.
const KINDS_OF_KEY: &str = "sort partition primary foreign range index group order routing cache";
/// As a last word, these make a name describe a secret without being one, as `TOKEN_TTL` does.
const QUANTITIES: &str = "ttl length timeout expiry expires expiration lifetime in age ms seconds minutes hours days limit \
    size bytes rounds attempts retries tokens port count interval workers";
const DESCRIPTIONS: &str = "driver name path file dir type mode method provider enabled algorithm domain prefix issuer \
    audience layout guard broker strategy backend samesite scheme table";
const ADDRESSES: &str =
    "url uri endpoint host hostname hosts server servers addr address origin origins proxy";
const LABELS: &str = "env environment region zone bucket model version level locale lang language timezone tz user username \
    email from database db schema queue channel connection store disk title date format project stage theme author";
const SWITCHES: &str = "true false yes no on off null none enabled disabled";
/// Settings even under a name such as `COOKIE_POLICY`.
const CHOICES: &str =
    "lax strict web api basic bearer local session cookie header optional required auto default";

#[derive(Clone, Copy, PartialEq)]
enum NameKind {
    Secret,
    Topic,
    Quantity { of_secret: bool },
    Description { of_secret: bool },
    Address,
    Label,
    Unknown,
}

fn name_kind(name: &str) -> NameKind {
    let words: Vec<_> = words(name).filter(|word| !words::is_number(word)).map(str::to_lowercase).collect();
    let Some(last) = words.last() else { return NameKind::Unknown };
    let says_secret = |(at, word): (usize, &String)| {
        let is_column = word == "key" && at > 0 && is_among(KINDS_OF_KEY, &words[at - 1]);
        is_among(SECRET_WORDS, word)
            || SECRET_STEMS.split(' ').any(|stem| word.contains(stem))
            || SECRET_ENDINGS.split(' ').any(|ending| word.ends_with(ending)) && !is_column
    };
    let has = |list| words.iter().any(|word| is_among(list, word));
    let of_secret = words.iter().enumerate().any(says_secret);
    match last {
        _ if is_among(QUANTITIES, last) => NameKind::Quantity { of_secret: of_secret || has(TOPICS) },
        _ if is_among(DESCRIPTIONS, last) => NameKind::Description { of_secret },
        _ if is_among(ADDRESSES, last) && has("secret webhook private") => NameKind::Secret,
        _ if is_among(ADDRESSES, last) && (!of_secret || is_among("url uri endpoint", last)) => {
            NameKind::Address
        }
        _ if of_secret || is_among(TOPICS, last) => NameKind::Secret,
        _ if is_among(LABELS, last) => NameKind::Label,
        _ if has(TOPICS) => NameKind::Topic,
        _ => NameKind::Unknown,
    }
}

/// Whether the value is to be masked.
pub fn is_secret(name: &str, value: &str) -> bool {
    let (value, kind) = (value.trim(), name_kind(name));
    let is_list = || value.split(',').all(|item| is_setting(kind, item.trim()));
    let is_short_list = || value.matches(',').count() < 3 || value.contains(['/', '.']);
    !(value.len() < 3 || is_among(SWITCHES, value) || is_setting(kind, value) || is_short_list() && is_list())
}

fn is_setting(kind: NameKind, value: &str) -> bool {
    let is_plain = || {
        [shapes::is_term, shapes::is_path, shapes::is_url, shapes::is_email].iter().any(|is| is(value))
            || shapes::is_quantity(value, 5)
            || shapes::is_host(value, kind == NameKind::Address)
    };
    match kind {
        NameKind::Secret => false,
        NameKind::Topic => is_among(CHOICES, value) || shapes::is_path(value) || shapes::is_url(value),
        NameKind::Quantity { of_secret } => shapes::is_quantity(value, 12) || !of_secret && is_plain(),
        NameKind::Description { of_secret: true } => is_plain() || shapes::is_made_of(value, "_/"),
        NameKind::Description { .. } | NameKind::Label => is_plain() || shapes::is_made_of(value, " _-./"),
        NameKind::Address | NameKind::Unknown => is_plain(),
    }
}

pub fn is_secret_name(name: &str) -> bool {
    name_kind(name) == NameKind::Secret
}

/// For a name whose value is not at hand. A database's address usually has a password in it.
pub fn is_likely_secret(name: &str) -> bool {
    let name_has = |words: [&str; 2]| words.iter().any(|word| name.to_lowercase().contains(word));
    is_secret_name(name) || name_has(["database", "db_"]) && name_has(["url", "uri"])
}

/// What stands before the `@` of an address. Many databases' addresses are no valid URL, so it is cut out by hand.
pub fn login(value: &str) -> Option<&str> {
    Some(value.split_once("://").map_or(value, |(_, rest)| rest).rsplit_once('@')?.0)
}
