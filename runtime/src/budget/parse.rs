//! Reads a list of grants with their counts, and finds the files and programs that they name.

use std::path::Path;

use sabline_abi::Effect;
use sabline_abi::grant::{FileGrant, Grant};
use sabline_abi::grant_text::escape;

use super::{BudgetEntry, BudgetError};
use crate::environment::Environment;

type Parsed<T> = Result<T, String>;

/// What the paths and programs in grants stand for.
#[derive(Clone, Copy)]
pub enum Paths<'a> {
    /// Files of this machine, from a folder of the environment.
    From(&'a Environment, &'a Path),
    AsText,
}

/// Empty items, and the empty quotes that some shells leave, are passed over.
pub fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|item| !matches!(*item, "" | "''" | "\"\""))
}

pub fn parse(text: &str, paths: Paths) -> Result<Vec<BudgetEntry>, BudgetError> {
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
fn keep_counts_narrow(items: &mut [BudgetEntry]) {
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

fn item(text: &str, paths: Paths) -> Parsed<BudgetEntry> {
    let is_count = |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    let (body, count) = match text.rsplit_once('@') {
        Some((body, digits)) if is_count(digits) => (body, Some(digits.parse().unwrap_or(u64::MAX))),
        _ => (text, None),
    };
    let mut grant = body.parse()?;
    if let Paths::From(environment, folder) = paths {
        resolve(&mut grant, environment, folder)?;
    }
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
    let canonical = match &grant {
        Grant::Files(FileGrant { scope: Some(scope), access }) => {
            format!("fs:{access}:{}", escape(&scope.resolved.to_string_lossy()))
        }
        Grant::Declassify(name, Some(scope)) if name.contains('/') => {
            format!("declassify:{}", escape(&scope.resolved.to_string_lossy()))
        }
        Grant::Module(_) => grant.to_string(),
        _ => body.to_owned(),
    };
    Ok(BudgetEntry { text: text.to_owned(), canonical, grant, count })
}

pub fn resolve(grant: &mut Grant, environment: &Environment, folder: &Path) -> Parsed<()> {
    if let Grant::Program(name, file) = grant {
        *file = environment.find_program(name, folder).ok_or("there is no such program on PATH")?;
    } else if let Some(scope) = grant.scope_mut() {
        let found = environment.scope(&folder.join(scope.path()));
        let found = found.map_err(|error| format!("its path cannot be resolved: {error}"))?;
        (scope.written, scope.resolved) = (found.written, found.resolved);
    }
    Ok(())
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
    fn the_smallest_count_applies_and_deny_overrides_allow() {
        let budget = Budget::parse("io,net:a.test@9,net:b.test@2,fs@7,secret:T:to=a.test").unwrap();
        assert_eq!((budget.count(Effect::Net), budget.count(Effect::Fs)), (Some(2), Some(7)));
        let budget = budget.deny("net,env").unwrap();
        assert_eq!(budget.to_string(), "io,fs@7");
        assert_eq!(budget.named_variables().count(), 0);
    }
}
