//! The grammar of `--allow`.

use reqwest::header::{AUTHORIZATION, HeaderName};
use sabline_abi::grant_text::unescape;
use sabline_abi::{Effect, Effects};

use super::{Access, Binding, BudgetError, FileGrant, Grant, HostPattern, Item, Place, Scope, SecretName};
use crate::effects::fs;

type Parsed<T> = Result<T, String>;

/// Empty items, and the empty quotes that some shells leave, are passed over.
pub fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|item| !matches!(*item, "" | "''" | "\"\""))
}

pub fn parse(text: &str) -> Result<Vec<Item>, BudgetError> {
    let mut parsed = Vec::new();
    let mut lists_modules = false;
    for text in text.split(',').map(str::trim) {
        // After `ffi:math`, a bare word that is no effect is one more module.
        lists_modules &= !text.is_empty() && Effect::named(text).is_none() && !text.contains([':', '@']);
        let Some(text) = items(text).next() else { continue };
        let text = if lists_modules { format!("ffi:{text}") } else { text.to_owned() };
        lists_modules = text.starts_with("ffi:");
        let (grant, count) = item(&text).map_err(|reason| BudgetError { item: text.clone(), reason })?;
        parsed.push(Item { text, grant, count });
    }
    Ok(parsed)
}

fn item(text: &str) -> Parsed<(Grant, Option<u64>)> {
    // A tool's pattern may hold `@`, and takes no count.
    if let Some((name, rule)) = text.strip_prefix("tool:").and_then(|rest| rest.split_once(':')) {
        let (argument, pattern) = rule.split_once('=').ok_or("write `tool:NAME:ARGUMENT=PATTERN`")?;
        let is_valid =
            is_tool_word(name) && is_tool_word(argument) && !pattern.is_empty() && !pattern.contains("**");
        return if is_valid {
            Ok((Grant::Unused(Effect::Tool), None))
        } else {
            Err("write `tool:NAME:ARGUMENT=PATTERN`, with no `**`".into())
        };
    }
    let (text, count) = match text.split_once('@') {
        Some((text, digits)) if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) => {
            (text, Some(digits.parse().unwrap_or(u64::MAX)))
        }
        Some(_) => return Err("`@` is followed by a count; in a path or a host, write `%40`".into()),
        None => (text, None),
    };
    let (word, scope) = text.split_once(':').map_or((text, None), |(word, scope)| (word, Some(scope)));
    let grant = match (Effect::named(word), scope) {
        (_, Some("")) => return Err("something must follow the `:`".into()),
        (Some(effect), None) => Grant::Whole(effect),
        (Some(Effect::Fs), Some(scope)) => Grant::Files(files(scope)?),
        (Some(Effect::Net), Some(host)) => Grant::Hosts(HostPattern::parse(host)?),
        (Some(Effect::Env), Some(name)) => Grant::Variable(variable(name)?),
        (Some(Effect::Declassify), Some(name)) => Grant::Reveal(variable(name)?),
        (Some(effect @ (Effect::Ffi | Effect::Tool)), Some(name)) if is_tool_word(name) => {
            Grant::Unused(effect)
        }
        (Some(Effect::Ffi | Effect::Tool), Some(_)) => return Err("that is not a name".into()),
        (Some(effect), Some(_)) => return Err(format!("`{effect}` takes no scope")),
        (None, Some(scope)) if word == "secret" => Grant::Binding(binding(scope)?),
        (None, None) if word == "all" => {
            return Err("`all` stands alone; take effects away with `--deny`".into());
        }
        (None, _) => {
            return Err(format!(
                "the effects are {}, in lower case; a key is bound with `secret:NAME:to=HOST`",
                Effects::all()
            ));
        }
    };
    if count.is_some() && !matches!(word, "fs" | "net" | "tool") {
        return Err("only `fs`, `net` and `tool` take a count".into());
    }
    Ok((grant, count))
}

fn files(text: &str) -> Parsed<FileGrant> {
    let (direction, path) =
        text.split_once(':').map_or((text, None), |(direction, path)| (direction, Some(path)));
    let access = match (direction, path) {
        (_, Some("")) => return Err("a path must follow the `:`".into()),
        ("read", _) => Access::Read,
        ("write", _) => Access::Write,
        ("secret", Some(_)) => Access::Secret,
        _ => return Err("write `fs:read:PATH`, `fs:write:PATH` or `fs:secret:PATH`".into()),
    };
    Ok(FileGrant { access, scope: path.map(scope).transpose()? })
}

fn scope(path: &str) -> Parsed<Scope> {
    fs::scope(&unescape(path)).map_err(|error| format!("its path cannot be resolved: {error}"))
}

fn variable(name: &str) -> Parsed<String> {
    let name = unescape(name);
    if name.is_empty() || name.contains(['=', ':', '*', '\0']) || name.contains(char::is_whitespace) {
        return Err("give one variable's name, and no value".into());
    }
    Ok(name)
}

fn binding(text: &str) -> Parsed<Binding> {
    const FORM: &str =
        "write `secret:NAME:to=HOST`, then perhaps `:PORT`, and `:header=NAME` or `:query=NAME`";
    let (name, destination) = text.split_once(":to=").ok_or(FORM)?;
    let (host, place) = match (destination.split_once(":header="), destination.split_once(":query=")) {
        (None, None) => (destination, Place::Header(AUTHORIZATION)),
        (Some((host, header)), None) => {
            (host, Place::Header(HeaderName::try_from(header).map_err(|_| "that is not a header's name")?))
        }
        (None, Some((host, query))) if !query.is_empty() => (host, Place::Query(unescape(query))),
        _ => return Err(FORM.into()),
    };
    let secret = if name.contains('/') {
        SecretName::File(scope(name)?)
    } else {
        SecretName::Variable(variable(name)?)
    };
    Ok(Binding { secret, to: HostPattern::parse(host)?, place })
}

fn is_tool_word(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
}

#[cfg(test)]
mod tests {
    use crate::Budget;

    use super::*;

    #[test]
    fn accepts_the_whole_grammar() {
        for text in [
            "io, env ,clock,rand,declassify,,''",
            "fs,fs@0,fs:read,fs:write@3,fs:read:./a%2Cb@50,fs:secret:./keys",
            "net,net@5,net:example.com,net:example.com:443@100,net:*.example.com,net:[::1]:8080",
            "ffi,ffi:math,json,os.path,io",
            "tool,tool@3,tool:search@20,tool:send_email:to=*@corp.com",
            "env:HOME,declassify:HOME",
            "secret:T:to=a.test,secret:T:to=a.test:8443:header=X-Key,secret:./key:to=[::1]:query=key",
            "all",
        ] {
            assert!(Budget::parse(text).is_ok(), "{text}");
        }
    }

    #[test]
    fn refuses_what_is_malformed() {
        let malformed = "IO all,io io:x io@1 fs: fs:./data fs:read: fs:secret fs:read:a@b fs@ fs@-1 fs@1@2 net: net:a:0 \
            net:a:65536 net:a:+1 net:::1 net:[::1 net:*.com net:*.1.2 net:a.*.com net:* net:https://a.test net:a.test/x env: \
            env:A=1 env:A* env:A@1 ffi: ffi:math,,json tool:1 tool:a:b tool:a:b=** secret secret:T secret:T:to= \
            secret:T:to=a.test:header= secret:T:to=a.test:header=a:query=b secret:T:to=a.test@1";
        for text in malformed.split_whitespace() {
            assert!(Budget::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn the_smallest_count_governs_and_deny_comes_last() {
        let budget = Budget::parse("io,net:a.test@9,net:b.test@2,fs@7,secret:T:to=a.test").unwrap();
        assert_eq!((budget.count(Effect::Net), budget.count(Effect::Fs)), (Some(2), Some(7)));
        let budget = budget.deny("net,env").unwrap();
        assert_eq!(budget.to_string(), "io,fs@7");
        assert_eq!(budget.named_variables().count(), 0);
    }
}
