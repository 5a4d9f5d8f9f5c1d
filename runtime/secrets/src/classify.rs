//! Whether a value is a secret or a setting, going by its name and its look. In doubt it is a secret.

/// A name with one of these anywhere in a word is a secret's.
const SECRET_STEMS: &str = "password passwd passphrase passcode secret token credential mnemonic webhook";
/// And so is one with a word that ends in one of these.
const SECRET_ENDINGS: &str = "key keys pass pw pwd";
const SECRET_WORDS: &str =
    "auth authorization cred creds private salt pepper pin sig signature cookie tok pat psk otp totp jwt";
/// As a last word, these make a name describe a secret without being one, as `TOKEN_TTL` does.
const DESCRIPTIONS: &str = "driver name ttl length url uri endpoint path file dir type mode method provider enabled timeout \
    expiry expires expiration lifetime algorithm header domain prefix issuer audience ms seconds minutes hours days limit \
    size rounds layout";
const ORDINARY_ENDINGS: &str = "host hostname hosts port env environment region zone bucket model version level locale lang \
    language timezone tz user username email from address database db schema queue channel connection store disk origin \
    origins title date format count interval workers project stage";
const SWITCHES: &str = "true false yes no on off null none enabled disabled";

fn is_among(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

#[derive(PartialEq)]
enum NameKind {
    Secret,
    Ordinary,
    Unknown,
}

fn name_kind(name: &str) -> NameKind {
    let words: Vec<_> =
        name.split(|c: char| !c.is_alphanumeric()).flat_map(syllables).map(str::to_lowercase).collect();
    let is_secret = |word: &String| {
        is_among(SECRET_WORDS, word)
            || SECRET_STEMS.split(' ').any(|stem| word.contains(stem))
            || SECRET_ENDINGS.split(' ').any(|ending| word.ends_with(ending))
    };
    let (Some(first), Some(last)) = (words.first(), words.last()) else { return NameKind::Unknown };
    let is_description = is_among(DESCRIPTIONS, last) || is_among("max min", first);
    let is_secret_address = is_among("url uri endpoint", last)
        && words.iter().any(|word| is_among("secret webhook private", word));
    match (words.iter().any(is_secret), is_description && !is_secret_address) {
        (true, false) => NameKind::Secret,
        (false, _) if is_description || is_among(ORDINARY_ENDINGS, last) => NameKind::Ordinary,
        _ => NameKind::Unknown,
    }
}

/// Whether the value is to be masked. An ordinary value under an ordinary name is a setting, and is not.
pub fn is_secret(name: &str, value: &str) -> bool {
    let value = value.trim();
    match name_kind(name) {
        _ if value.len() < 3 || is_among(SWITCHES, &value.to_lowercase()) => false,
        NameKind::Secret => true,
        NameKind::Ordinary => holds_secret(value),
        NameKind::Unknown => holds_secret(value) || !is_plain(value),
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

/// Whether it has several lines, a login, a random part, or a field with a secret's name.
fn holds_secret(value: &str) -> bool {
    let names_secret = |before: &str| {
        let name = before
            .trim_end_matches(['=', ':', '"', '\'', ' '])
            .rsplit(|c: char| !c.is_alphanumeric() && c != '_')
            .next();
        (before.ends_with('=') || before.contains(['"', '\''])) && name.is_some_and(is_secret_name)
    };
    value.contains('\n')
        || login(value).is_some_and(|login| login.contains(':'))
        || has_random_part(value)
        || value.split_inclusive(['=', ':']).filter(|part| part.ends_with(['=', ':'])).any(names_secret)
}

/// What stands before the `@` of an address. Many databases' addresses are no valid URL, so it is cut out by hand.
pub fn login(value: &str) -> Option<&str> {
    Some(value.split_once("://").map_or(value, |(_, rest)| rest).rsplit_once('@')?.0)
}

/// A number, a few words, a path, or an address.
fn is_plain(value: &str) -> bool {
    let is_address = value.contains(['/', '.']);
    let is_word = |part: &str| match part.chars().filter(char::is_ascii_digit).count() {
        0 => true,
        digits if digits == part.len() => digits <= if is_address || part == value { 5 } else { 3 },
        digits => digits <= 2 && part.len() <= 5,
    };
    let is_punctuation = |c: char| " _-./:@,".contains(c) || value.contains("://") && "?&=".contains(c);
    let is_round_number = value.bytes().all(|byte| byte.is_ascii_digit()) && value.ends_with("00");
    is_round_number
        || value.split(is_punctuation).all(|part| part.chars().all(char::is_alphanumeric) && is_word(part))
            && (is_address || value.len() < 20)
}

/// Whether some run of letters and digits in it is not made of words.
pub fn has_random_part(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| {
        let is_hex = run.bytes().all(|byte| byte.is_ascii_hexdigit()) && syllables(run).count() > 2;
        run.len() >= 8 && (is_hex || is_choppy(run, 2.5))
            || run.len() >= 20 && (is_choppy(run, 4.0) || syllables(run).any(|word| word.len() >= 11))
    })
}

/// Whether its syllables have fewer characters than this on average. Base64's have about two.
pub fn is_choppy(text: &str, length: f32) -> bool {
    let (count, total) = text
        .split(|c: char| !c.is_alphanumeric())
        .flat_map(syllables)
        .fold((0, 0), |(count, total), word| (count + 1, total + word.len()));
    (total as f32) < length * count as f32
}

/// `OAuth2ApiURL` is `O`, `Auth`, `2`, `Api` and `URL`.
fn syllables(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let length =
            |text: &str, is_inside: fn(char) -> bool| text.find(|c| !is_inside(c)).unwrap_or(text.len());
        let is_small = |c: char| !c.is_ascii_uppercase() && !c.is_ascii_digit();
        let capitals = length(rest, |c| c.is_ascii_uppercase());
        let end = match (capitals, length(&rest[capitals..], is_small)) {
            (0, 0) => length(rest, |c| c.is_ascii_digit()),
            (0 | 1, small) => capitals + small,
            (_, 0) => capitals,
            _ => capitals - 1,
        };
        let word;
        (word, rest) = rest.split_at(end);
        Some(word).filter(|word| !word.is_empty())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secrets(assignments: &str) -> impl Iterator<Item = (&str, bool)> {
        assignments
            .split(';')
            .map(str::trim)
            .map(|line| (line, line.split_once('=').is_some_and(|(name, value)| is_secret(name, value))))
    }

    #[test]
    fn an_ordinary_value_under_an_ordinary_name_is_a_setting() {
        let settings = "APP_NAME=shop; CACHE_DRIVER=file; THEME=dark blue; PORT=3000; MODEL=claude-3-5-sonnet-20241022; AWS_REGION=eu-west-1; \
            API_URL=http://localhost:3000/v1; MAIL_FROM=hello@example.com; AUTHOR=Shop Team; KEYBOARD=dvorak; AUTH_DRIVER=session; \
            TOKEN_TTL=86400; MAX_TOKENS=4096; PASSWORD_FILE=/run/secrets/db; DB_USER=postgres; CORS=http://a.test:3000,http://b.test; \
            DATABASE_URL=postgres://localhost/dev; AUTH=true; SENTRY_DSN=; TZ=Europe/Berlin; SHIPPING=express; MAIN_TYPE=ShopApplicationMain";
        secrets(settings).for_each(|(line, is_secret)| assert!(!is_secret, "{line}"));
    }

    #[test]
    fn any_other_is_a_secret() {
        let others = r#"DB_PASSWORD=root; dbPass=file; APIKEY=abc; PIN=1234; X=hunter2; X=swift-3318; X=correct horse battery staple; X=a!b#c; \
            DATABASE_URL=postgres://app:pw@db/x; APP_NAME=sk-q3Zt8LmW0pXv7NcR; SENTRY_DSN=https://0a1b2c3d4e5f@o1.example.com/2; X=918273; \
            API_URL=https://a.test/?api_key=word; DB_CONNECTION={"password": "word"}; WEBHOOK_URL=https://a.test/hook; USER=AKIAIOSFODNN7EXAMPLE; \
            HOST=3f2504e0-4f89-11d3-9a0c-0305e82c3301; PASSWORD_USER=word"#;
        secrets(&others.replace('\\', "")).for_each(|(line, is_secret)| assert!(is_secret, "{line}"));
    }
}
