//! Telling words from random text, with no dictionary.

/// For each letter, those that commonly follow it in English. Over half of all pairs are absent.
const FOLLOWERS: &str = "bcdfgiklmnprstuvwxyz abeilorsuy acehiklorstuy abdegilmorsuy abcdefgilmnopqrstvwxy aefilortuy \
    aeghilnorsu aeiortuy abcdefgklmnoprstvxz aeosu aeis adeilostuy abeimopsuy acdefgiknostuvy abcdfgiklmnoprstuvwxy \
    aehiloprstu lu acdegiklmnorstuvy acehiklmopqstuwy acehilorstuy abcdegilmnprst aeio aehinos ceipt elmnoprs aeio";
const ABBREVIATIONS: &str = "id db ad to of in is ip on my tf ms ui js aws gcp jwt ttl ssl tls ssh sql dsn dns cdn sms kms \
    pwd cfg xml csv pdf sdk rpc mfa http https smtp grpc html ldap oidc";

pub fn is_among(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed.eq_ignore_ascii_case(word))
}

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn is_mixed_case(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_lowercase()) && text.contains(|c: char| c.is_ascii_uppercase())
}

/// The runs of letters and digits.
pub fn runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty())
}

/// `OAuth2Api_URL` is `O`, `Auth`, `2`, `Api` and `URL`.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    runs(text).flat_map(|mut rest| {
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
    })
}

fn rare_pairs(word: &str) -> usize {
    let is_rare = |pair: &[u8; 2]| {
        let [first, second] = pair.map(|byte| byte.to_ascii_lowercase());
        let followers = FOLLOWERS.split(' ').nth(usize::from(first.wrapping_sub(b'a')));
        second.is_ascii() && followers.is_some_and(|followers| !followers.as_bytes().contains(&second))
    };
    word.as_bytes().array_windows().filter(|pair| is_rare(pair)).count()
}

/// Whether one of [`words`] is very likely a real one.
pub fn is_word(word: &str) -> bool {
    word.len() >= 3 && !is_number(word) && rare_pairs(word) <= ((word.len() - 1) / 4).min(4)
        || is_among(ABBREVIATIONS, word)
}

/// The share of its letters and digits that stand in real words. Base64's is about a tenth.
pub fn word_share(text: &str) -> f32 {
    let length =
        |only_real: bool| words(text).filter(|word| !only_real || is_word(word)).map(str::len).sum::<usize>();
    length(true) as f32 / length(false).max(1) as f32
}

/// Whether a run could be part of a host's, a file's or a product's name, as `rabbitmq`, `k8s` and `20241022` are.
pub fn is_plain_run(run: &str) -> bool {
    let digits = run.bytes().filter(u8::is_ascii_digit).count();
    let is_sayable = |word: &str| word.len() <= 5 || rare_pairs(word) <= (word.len() / 3).min(3);
    let count = words(run).count();
    match digits {
        _ if digits == run.len() => digits <= 5 || digits == 8 && run.starts_with("20"),
        _ if !words(run).all(is_sayable) => false,
        0 => count == 1 || run.len() <= 5 || word_share(run) >= 0.7,
        _ if is_mixed_case(run) => run.len() <= 6 && run.ends_with(|c: char| c.is_ascii_digit()),
        _ => digits <= 4 && (run.len() <= 7 || count == 2),
    }
}

pub fn has_random_part(text: &str) -> bool {
    runs(text).any(|run| run.len() >= 8 && !is_plain_run(run))
}

/// Roughly how many bits a guesser has to find.
pub fn entropy(text: &str) -> f32 {
    let of_word = |word: &str| match word.len() as f32 {
        length if is_number(word) => 3.3 * length,
        length if is_word(word) => (12.0 * (length / 8.0).ceil()).min(4.7 * length),
        length => 4.7 * length,
    };
    let of_sign = |sign: char| if " -_./:@".contains(sign) { 2.0 } else { 5.0 };
    words(text).map(of_word).chain(text.chars().filter(|c| !c.is_alphanumeric()).map(of_sign)).sum()
}
