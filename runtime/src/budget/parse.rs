//! The grammar of `--allow`.

use std::path::{Component, Path, PathBuf};

use reqwest::header::{AUTHORIZATION, HeaderName};
use sabline_abi::grant_text::{escape, is_name, unescape};
use sabline_abi::{Effect, Effects};

use super::{
    Access, Binding, BudgetError, FileGrant, Grant, HostPattern, Item, Place, SecretName, ToolPattern,
};
use crate::paths::{self, Scope};

type Parsed<T> = Result<T, String>;

/// What the paths and programs in grants stand for.
#[derive(Clone, Copy)]
pub enum Paths<'a> {
    /// Files of this machine, from a folder.
    From(&'a Path),
    AsText,
}

/// Empty items, and the empty quotes that some shells leave, are passed over.
pub fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|item| !matches!(*item, "" | "''" | "\"\""))
}

pub fn parse(text: &str, paths: Paths) -> Result<Vec<Item>, BudgetError> {
    let mut parsed = Vec::new();
    let mut lists_modules = false;
    for text in text.split(',').map(str::trim) {
        // After `ffi:math`, a bare word that is no effect is one more module.
        lists_modules &= !text.is_empty() && Effect::named(text).is_none() && !text.contains([':', '@']);
        let Some(text) = items(text).next() else { continue };
        let text = if lists_modules { format!("ffi:{text}") } else { text.to_owned() };
        lists_modules = text.starts_with("ffi:");
        parsed.push(item(&text, paths).map_err(|reason| BudgetError { item: text, reason })?);
    }
    keep_counts_narrow(&mut parsed);
    Ok(parsed)
}

/// Adding `tool@5` to `tool:search`, or `tool:mail@5` to a pattern, must not grant more.
fn keep_counts_narrow(items: &mut [Item]) {
    let tools = items.iter().filter_map(|item| match &item.grant {
        Grant::Tool(name, pattern) => Some((name.clone(), pattern.is_some())),
        _ => None,
    });
    let tools: foldhash::HashSet<_> = tools.collect();
    for item in items.iter_mut().filter(|item| item.count.is_some()) {
        item.grant = match &item.grant {
            Grant::Whole(Effect::Tool) if !tools.is_empty() => Grant::ToolCount(None),
            Grant::Tool(name, None) if tools.contains(&(name.clone(), true)) => {
                Grant::ToolCount(Some(name.clone()))
            }
            _ => continue,
        };
    }
}

fn item(text: &str, paths: Paths) -> Parsed<Item> {
    let is_count = |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    let (body, count) = match text.rsplit_once('@') {
        Some((body, digits)) if is_count(digits) => (body, Some(digits.parse().unwrap_or(u64::MAX))),
        _ => (text, None),
    };
    let grant = grant(body, paths)?;
    let is_counted = matches!(
        grant,
        Grant::Whole(Effect::Fs | Effect::Net | Effect::Tool)
            | Grant::Files(_)
            | Grant::Hosts(_)
            | Grant::Tool(_, None)
    );
    if count.is_some() && !is_counted {
        return Err("only `fs`, `net`, `tool` and `tool:NAME` take a count".into());
    }
    let canonical = match (&grant, body.split(':').nth(1)) {
        (Grant::Files(FileGrant { scope: Some(scope), .. }), Some(access)) => {
            format!("fs:{access}:{}", escape(&scope.resolved.to_string_lossy()))
        }
        (Grant::Reveal(name, Some(scope)), _) if name.contains('/') => {
            format!("declassify:{}", escape(&scope.resolved.to_string_lossy()))
        }
        (Grant::Module(name), _) => format!("ffi:{name}"),
        _ => body.to_owned(),
    };
    Ok(Item { text: text.to_owned(), canonical, grant, count })
}

fn grant(text: &str, paths: Paths) -> Parsed<Grant> {
    let (word, scope) = text.split_once(':').map_or((text, None), |(word, scope)| (word, Some(scope)));
    Ok(match (Effect::named(word), scope) {
        (_, Some("")) => return Err("something must follow the `:`".into()),
        (Some(Effect::Tool), Some(scope)) => tool(scope)?,
        _ if text.contains('@') => {
            return Err("`@` is followed by a count; in a path or a host, write `%40`".into());
        }
        (Some(effect), None) => Grant::Whole(effect),
        (Some(Effect::Fs), Some(scope)) => Grant::Files(files(scope, paths)?),
        (Some(Effect::Net), Some(host)) => Grant::Hosts(HostPattern::parse(host)?),
        (Some(Effect::Env), Some(name)) => Grant::Variable(variable(name)?),
        (Some(Effect::Declassify), Some(path)) if path.contains(['/', '.']) => {
            Grant::Reveal(unescape(path), Some(self::scope(&unescape(path), paths)?))
        }
        (Some(Effect::Declassify), Some(name)) => Grant::Reveal(variable(name)?, None),
        (Some(Effect::Proc), Some(name)) => program(unescape(name), paths)?,
        (Some(Effect::Ffi), Some(name)) if is_name(name) => {
            Grant::Module(name.split('.').next().unwrap_or(name).to_owned())
        }
        (Some(Effect::Ffi), Some(_)) => return Err("that is not a module's name".into()),
        (Some(effect), Some(_)) => return Err(format!("`{effect}` takes no scope")),
        (None, Some(scope)) if word == "secret" => Grant::Binding(binding(scope, paths)?),
        (None, None) if word == "all" => {
            return Err("`all` stands alone; take effects away with `--deny`".into());
        }
        (None, _) => {
            return Err(format!(
                "the effects are {}, in lower case; a key is bound with `secret:NAME:to=HOST`",
                Effects::all()
            ));
        }
    })
}

fn files(text: &str, paths: Paths) -> Parsed<FileGrant> {
    let (direction, path) =
        text.split_once(':').map_or((text, None), |(direction, path)| (direction, Some(path)));
    let access = match (direction, path) {
        (_, Some("")) => return Err("a path must follow the `:`".into()),
        ("read", _) => Access::Read,
        ("write", _) => Access::Write,
        ("secret", Some(_)) => Access::Secret,
        _ => return Err("write `fs:read:PATH`, `fs:write:PATH` or `fs:secret:PATH`".into()),
    };
    Ok(FileGrant { access, scope: path.map(|path| scope(&unescape(path), paths)).transpose()? })
}

fn scope(path: &str, paths: Paths) -> Parsed<Scope> {
    let Paths::From(folder) = paths else {
        let mut normal = PathBuf::new();
        for part in Path::new(path).components() {
            match (part, normal.components().next_back()) {
                (Component::CurDir, _) => {}
                (Component::ParentDir, Some(Component::Normal(_) | Component::RootDir)) => _ = normal.pop(),
                _ => normal.push(part),
            }
        }
        return Ok(Scope { written: normal.clone(), resolved: normal });
    };
    paths::scope(&folder.join(path)).map_err(|error| format!("its path cannot be resolved: {error}"))
}

fn program(name: String, paths: Paths) -> Parsed<Grant> {
    let file = match paths {
        Paths::From(folder) => {
            paths::find_program(&name, folder).ok_or("there is no such program on PATH")?
        }
        Paths::AsText => scope(&name, paths)?,
    };
    Ok(Grant::Program(name, file))
}

fn tool(text: &str) -> Parsed<Grant> {
    const FORM: &str = "write `tool:NAME`, `tool:NAME@COUNT` or `tool:NAME:ARGUMENT=PATTERN`, with no `**`";
    let (name, rule) = text.split_once(':').map_or((text, None), |(name, rule)| (name, Some(rule)));
    let pattern = rule.map(|rule| match rule.split_once('=') {
        Some((argument, pattern)) if is_name(argument) && !pattern.is_empty() && !pattern.contains("**") => {
            Ok(ToolPattern { argument: argument.to_owned(), pattern: unescape(pattern) })
        }
        _ => Err(FORM),
    });
    if is_name(name) { Ok(Grant::Tool(name.to_owned(), pattern.transpose()?)) } else { Err(FORM.into()) }
}

fn variable(name: &str) -> Parsed<String> {
    let name = unescape(name);
    if name.is_empty() || name.contains(['=', ':', '*', '\0']) || name.contains(char::is_whitespace) {
        return Err("give one variable's name, and no value".into());
    }
    Ok(name)
}

fn binding(text: &str, paths: Paths) -> Parsed<Binding> {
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
        SecretName::File(scope(&unescape(name), paths)?)
    } else {
        SecretName::Variable(variable(name)?)
    };
    Ok(Binding { secret, to: HostPattern::parse(host)?, place })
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
            "env:HOME,declassify:HOME,proc,proc:sh",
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
            env:A=1 env:A* env:A@1 ffi: ffi:math,,json proc:no-such-program proc:sh@1 tool:1 tool:a:b=c@1 tool:a:b tool:a:b=** secret secret:T secret:T:to= \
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
