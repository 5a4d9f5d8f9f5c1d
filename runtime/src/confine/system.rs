//! Lists the system files needed to start programs, resolve names and verify certificates.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::{AllowedPaths, Rights};
use crate::environment::Environment;

/// Not all of `/usr`, since containers keep the application, and its `.env`, in `/usr/src`.
const SOFTWARE: &str = "
    /bin /sbin /lib /lib32 /lib64 /usr/bin /usr/sbin /usr/lib /usr/lib32 /usr/lib64 /usr/libexec /usr/share
    /usr/local/bin /usr/local/sbin /usr/local/lib /usr/local/lib64 /usr/local/libexec /usr/local/share
    /nix/store /gnu/store
";

/// Not all of `/etc`, which holds keys and passwords.
const SETTINGS: &str = "
    /etc/ld.so.cache /etc/ld.so.preload /etc/localtime /etc/timezone /etc/locale.alias /etc/nsswitch.conf
    /etc/passwd /etc/group /etc/os-release /etc/mime.types /etc/magic /etc/fonts /etc/ssl/openssl.cnf
    /etc/gitconfig /etc/gitattributes /usr/local/etc/gitconfig /dev/null /dev/random /dev/urandom
";

/// The resolver reads these again when they are replaced, so they are allowed by their folders.
const FOR_REQUESTS: &str = "/etc /usr/lib /usr/lib64 /lib /lib64 /usr/share /usr/local/share /nix/store /gnu/store \
    /var/lib/ca-certificates";

/// `installations` are the folders of the programs' own libraries.
pub fn allow_system_files<'a>(
    allowed: &mut AllowedPaths,
    installations: &[PathBuf],
    secrets: impl Iterator<Item = &'a PathBuf>,
    environment: &Environment,
) {
    let private = [
        Some(environment.path("")),
        environment.variable("HOME").map(PathBuf::from),
        env::home_dir(),
        sabline_secrets::config_dir(),
    ];
    let private: Vec<_> = private
        .into_iter()
        .flatten()
        .chain(secrets.cloned())
        .filter_map(|path| path.canonicalize().ok())
        .collect();
    let software =
        SOFTWARE.split_whitespace().map(Path::new).chain(installations.iter().map(PathBuf::as_path));
    software
        .filter_map(|tree| tree.canonicalize().ok())
        .for_each(|tree| allow_around(allowed, &tree, &private));
    SETTINGS.split_whitespace().for_each(|path| allowed.allow_found(path, Rights::Read));
    allowed.allow_found("/dev/null", Rights::Write);
}

/// A project or a home that lies among the system's files does not become one of them.
fn allow_around(allowed: &mut AllowedPaths, tree: &Path, private: &[PathBuf]) {
    if !private.iter().any(|folder| folder != tree && folder.starts_with(tree)) {
        return allowed.allow(tree, Rights::Load);
    }
    for entry in fs::read_dir(tree).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if !private.contains(&entry) {
            allow_around(allowed, &entry, private);
        }
    }
}

pub fn allow_requests(allowed: &mut AllowedPaths) {
    let resolver = fs::canonicalize("/etc/resolv.conf").ok().and_then(|file| Some(file.parent()?.to_owned()));
    let named = ["SSL_CERT_FILE", "SSL_CERT_DIR"].into_iter().filter_map(env::var_os).collect::<Vec<_>>();
    let usual = FOR_REQUESTS.split_whitespace().map(PathBuf::from);
    for path in usual.chain(resolver) {
        allowed.allow_found(path, Rights::Load);
    }
    for path in named.iter().flat_map(env::split_paths) {
        // A folder of certificates is mostly links to them. The system's own lead to the usual places.
        let entries = (!path.starts_with("/etc")).then(|| fs::read_dir(&path).ok()).flatten();
        let links = entries
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .filter(|entry| entry.is_symlink());
        links.chain([path]).for_each(|path| allowed.allow_found(path, Rights::Load));
    }
}

/// `parse_time` reads them.
pub fn allow_time_zones(allowed: &mut AllowedPaths) {
    for folder in env::var_os("TZDIR").into_iter().chain(["/usr/share/zoneinfo".into()]) {
        allowed.allow_found(folder, Rights::Load);
    }
}
