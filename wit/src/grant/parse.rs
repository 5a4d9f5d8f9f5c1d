//! Reads one grant from its text. Nothing is looked up on the machine.

use std::str::FromStr;

use super::{
    Access, Binding, CredentialLocation, FileGrant, Grant, GrantPath, HostPattern, SecretName, ToolPattern,
    USUAL_HEADER,
};
use crate::grant_text::{is_name, unescape};
use crate::{Effect, Effects};

/// The error says what is wrong with the text.
type Parsed<T> = Result<T, String>;

impl FromStr for Grant {
    type Err = String;

    fn from_str(text: &str) -> Parsed<Grant> {
        let (word, scope) = split_at_colon(text);
        Ok(match (Effect::named(word), scope) {
            (_, Some("")) => return Err("something must follow the `:`".into()),
            (Some(Effect::Tool), Some(scope)) => tool(scope)?,
            _ if text.contains('@') => {
                return Err("`@` is followed by a count; in a path or a host, write `%40`".into());
            }
            (Some(effect), None) => Grant::Whole(effect),
            (Some(Effect::Fs), Some(scope)) => Grant::Files(files(scope)?),
            (Some(Effect::Net), Some(host)) => Grant::Hosts(HostPattern::parse(host)?),
            (Some(Effect::Env), Some(name)) => Grant::Variable(variable(name)?),
            (Some(Effect::Declassify), Some(path)) if path.contains(['/', '.']) => {
                Grant::Declassify(unescape(path), Some(GrantPath::spelled(path.to_owned())))
            }
            (Some(Effect::Declassify), Some(name)) => Grant::Declassify(variable(name)?, None),
            (Some(Effect::Proc), Some(name)) => {
                Grant::Program(unescape(name), GrantPath::spelled(name.to_owned()))
            }
            (Some(Effect::Ffi), Some(name)) if is_name(name) => {
                Grant::Module(name.split('.').next().unwrap_or(name).to_owned())
            }
            (Some(Effect::Ffi), Some(_)) => return Err("that is not a module's name".into()),
            (Some(effect), Some(_)) => return Err(format!("`{effect}` takes no scope")),
            (None, Some(scope)) if word == "secret" => Grant::Binding(binding(scope)?),
            (None, None) if word == "all" => {
                return Err("`all` stands alone, and holds every other grant".into());
            }
            (None, _) => {
                return Err(format!(
                    "the effects are {}, in lower case; a key is bound with `secret:NAME:to=HOST`",
                    Effects::all()
                ));
            }
        })
    }
}

fn split_at_colon(text: &str) -> (&str, Option<&str>) {
    text.split_once(':').map_or((text, None), |(before, after)| (before, Some(after)))
}

fn files(text: &str) -> Parsed<FileGrant> {
    let (direction, path) = split_at_colon(text);
    let access = match (direction, path) {
        (_, Some("")) => return Err("a path must follow the `:`".into()),
        ("read", _) => Access::Read,
        ("write", _) => Access::Write,
        ("secret", Some(_)) => Access::Secret,
        _ => return Err("write `fs:read:PATH`, `fs:write:PATH` or `fs:secret:PATH`".into()),
    };
    Ok(FileGrant { access, scope: path.map(|path| GrantPath::spelled(path.to_owned())) })
}

fn tool(text: &str) -> Parsed<Grant> {
    const FORM: &str = "write `tool:NAME`, `tool:NAME@COUNT` or `tool:NAME:ARGUMENT=PATTERN`, with no `**`";
    let (name, rule) = split_at_colon(text);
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

fn binding(text: &str) -> Parsed<Binding> {
    const FORM: &str =
        "write `secret:NAME:to=HOST`, then perhaps `:PORT`, and `:header=NAME` or `:query=NAME`";
    let (name, destination) = text.split_once(":to=").ok_or(FORM)?;
    let (host, place) = match (destination.split_once(":header="), destination.split_once(":query=")) {
        (None, None) => (destination, CredentialLocation::Header(USUAL_HEADER.to_owned())),
        (Some((host, header)), None) => (host, CredentialLocation::Header(header_name(header)?)),
        (None, Some((host, query))) if !query.is_empty() => {
            (host, CredentialLocation::Query(unescape(query)))
        }
        _ => return Err(FORM.into()),
    };
    let secret = if name.contains('/') {
        SecretName::File(GrantPath::spelled(name.to_owned()))
    } else {
        SecretName::Variable(variable(name)?)
    };
    Ok(Binding { secret, to: HostPattern::parse(host)?, place })
}

/// A token, as RFC 9110 defines it.
fn header_name(text: &str) -> Parsed<String> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte);
    if text.is_empty() || !text.bytes().all(is_allowed) {
        return Err("that is not a header's name".into());
    }
    Ok(text.to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grant_is_spelled_as_it_was_read() {
        let texts = "io fs:read fs:write:./a%2Cb fs:secret:keys net:*.Example.com:443 env:A declassify:A declassify:./k \
            secret:T:to=a.test secret:./key:to=[::1]:8443:header=x-key secret:T:to=a.test:query=k proc:./run ffi:math \
            tool:search tool:mail:to=*@corp.test";
        for text in texts.split_whitespace() {
            assert_eq!(text.parse::<Grant>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn a_claimed_host_cannot_spell_a_second_grant() {
        assert_eq!(Grant::host("a.test,fs:write").to_string(), "net:a.test%2Cfs:write");
    }
}
