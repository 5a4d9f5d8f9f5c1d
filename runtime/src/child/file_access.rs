//! Works out which files a child process gets, from the `fs` grants.
//!
//! The kernel allows whole hierarchies and knows no names. So a child reads the largest parts of a
//! grant that hold no secret, and writes only beneath a grant that holds nothing protected.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use cap_fs_ext::DirExt;
use cap_std::ambient_authority;
use cap_std::fs::Dir;
use rustix::fs::DirEntryExt;

use crate::confine::{AllowedPaths, Rights};
use crate::deadline::Deadline;
use crate::judge::{AllowedPath, OpenGrant, PathJudge};
use crate::paths::credentials::{found_in, is_git_setting, may_hold_credential};
use crate::paths::{LONGEST_PATH, Resolved, protected};
use sabline_abi::grant::Access;
use sabline_abi::quoted;

#[derive(Default)]
pub struct FileAccess {
    pub allowed: AllowedPaths,
    /// The folders in which it may create files.
    pub writable: Vec<PathBuf>,
    /// Why it cannot write somewhere that the script can.
    pub withheld: Vec<String>,
    /// The credentials in the settings that git may read, which are to be masked in what it prints.
    pub git_credentials: Vec<String>,
}

/// What a child is to be given.
pub struct ChildNeeds<'a> {
    /// Folders that it needs, and that could hold a credential as any grant could.
    pub libraries: &'a [PathBuf],
    pub has_grants: bool,
    /// Git cannot start without its repository's settings, even if they hold a credential.
    pub is_git: bool,
}

pub fn file_access(
    paths: &PathJudge,
    deadline: &Deadline,
    ChildNeeds { libraries, has_grants, is_git }: ChildNeeds,
) -> FileAccess {
    let mut walk = Walk {
        paths,
        deadline,
        writes: false,
        git_credentials: is_git.then(Vec::new),
        unprotected: Vec::new(),
        first_protected: None,
        aliased: HashSet::new(),
    };
    loop {
        let (mut access, known) = (FileAccess::default(), walk.aliased.len());
        for library in libraries {
            walk.library(library, &mut access);
        }
        for open in paths.grants().iter().filter(|_| has_grants) {
            walk.grant(open, &mut access);
        }
        // A credential's other name may have been passed before the credential was met.
        if walk.aliased.len() == known {
            return FileAccess { git_credentials: walk.git_credentials.unwrap_or_default(), ..access };
        }
    }
}

struct Walk<'a> {
    paths: &'a PathJudge,
    deadline: &'a Deadline,
    writes: bool,
    /// `None` for any other program.
    git_credentials: Option<Vec<String>>,
    /// Files, and folders with nothing protected beneath them.
    unprotected: Vec<PathBuf>,
    first_protected: Option<PathBuf>,
    /// The inodes of credentials that have another name, through a link of either kind.
    aliased: HashSet<u64>,
}

impl Walk<'_> {
    fn library(&mut self, path: &Path, access: &mut FileAccess) {
        let Ok(path) = path.canonicalize() else { return };
        self.writes = false;
        let folder = Dir::open_ambient_dir(&path, ambient_authority()).ok();
        self.start(&path, folder.as_ref(), fs::metadata(&path).ok().map(|found| found.ino()));
        self.unprotected.iter().for_each(|path| access.allowed.allow(path, Rights::Load));
        folder.inspect(|_| access.allowed.allow(&path, Rights::List));
    }

    fn grant(&mut self, open: &OpenGrant, access: &mut FileAccess) {
        let paths = self.paths;
        let path_of = |open: &OpenGrant| {
            open.grant.scope.as_ref().map_or(paths.working_dir(), |scope| &scope.resolved).to_owned()
        };
        let (granted, path) = (open.grant.access, path_of(open));
        let gives = |grants: &[OpenGrant], wanted| {
            grants.iter().any(|above| above.grant.access == wanted && path.starts_with(path_of(above)))
        };
        let root = open.root();
        let Ok(relative) = path.strip_prefix(&root.path) else { return };
        if granted == Access::Secret || !paths.layers().iter().all(|layer| gives(layer, granted)) {
            return;
        }
        let place = AllowedPath::new(root.handle.clone(), relative.to_owned(), Resolved::of(path.clone()));
        let (folder, found) =
            (place.folder().ok(), place.metadata().ok().filter(|found| found.is_file() || found.is_dir()));
        self.writes = granted == Access::Write;
        self.start(&path, folder.as_ref(), found.as_ref().map(cap_std::fs::MetadataExt::ino));
        if !self.writes {
            self.unprotected.iter().for_each(|path| access.allowed.allow(path, Rights::Read));
            if folder.is_some() && !paths.is_forbidden(&path) {
                access.allowed.allow(&path, Rights::List);
            }
            return;
        }
        let mut fixed = paths.fixed_places();
        let is_beneath = |fixed: &&PathBuf| protected::fold(fixed).starts_with(protected::fold(&path));
        let shown = |path: &Path| quoted(&path.to_string_lossy());
        if let Some(found) = self.first_protected.as_ref().or_else(|| fixed.find(is_beneath)) {
            return access.withheld.push(match *found == path {
                true => format!("{} is protected", shown(&path)),
                false => format!("{} holds {}, which is protected", shown(&path), shown(found)),
            });
        }
        self.unprotected.iter().for_each(|path| access.allowed.allow(path, Rights::Write));
        if folder.is_none() {
            access.withheld.push(format!("{} is not an existing folder", shown(&path)));
        } else if !gives(paths.grants(), Access::Read) {
            access
                .withheld
                .push(format!("{} is not granted for reading too, which most programs need", shown(&path)));
        }
        access.writable.extend(folder.map(|_| path));
    }

    /// `inode` is `None` if nothing usable is there.
    fn start(&mut self, path: &Path, folder: Option<&Dir>, inode: Option<u64>) {
        (self.unprotected, self.first_protected) = (Vec::new(), None);
        let is_unprotected = self.admits(path, folder.is_some(), inode.unwrap_or_default())
            && folder.map_or(inode.is_some(), |folder| self.folder(folder, path));
        self.unprotected.extend(is_unprotected.then(|| path.to_owned()));
    }

    /// Whether all beneath it is unprotected. If not, the parts that are have been noted.
    fn folder(&mut self, folder: &Dir, path: &Path) -> bool {
        let is_walkable = self.deadline.check().is_ok() && path.as_os_str().len() < LONGEST_PATH;
        let Some(entries) = folder.entries().ok().filter(|_| is_walkable) else { return self.refuse(path) };
        let (mut unprotected, mut is_whole) = (Vec::new(), true);
        for entry in entries {
            let Ok((name, kind, inode)) =
                entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?, entry.ino())))
            else {
                return self.refuse(path);
            };
            let inner = path.join(&name);
            let is_unprotected = self.admits(&inner, kind.is_dir(), inode)
                && (!kind.is_dir()
                    || match folder.open_dir_nofollow(&name) {
                        Ok(opened) => self.folder(&opened, &inner),
                        Err(_) => self.refuse(&inner),
                    });
            if !is_unprotected && self.writes {
                return false;
            }
            is_whole &= is_unprotected;
            // The kernel judges a link by where it leads, so a link needs no rule.
            unprotected.extend((is_unprotected && (kind.is_dir() || kind.is_file())).then_some(inner));
        }
        if !is_whole {
            self.unprotected.append(&mut unprotected);
        }
        is_whole
    }

    fn admits(&mut self, path: &Path, is_folder: bool, inode: u64) -> bool {
        // A folder called `.env` is somebody's Python environment, and what is in it is judged by its own name.
        let is_secret = if is_folder {
            self.paths.is_secret(&path.join("_"))
        } else {
            self.paths.is_secret(path) || self.holds_credential(path)
        };
        if is_secret && !is_folder {
            let target = fs::metadata(path).ok().filter(|found| found.nlink() > 1 || path.is_symlink());
            self.aliased.extend(target.map(|found| found.ino()));
        }
        let startup = self.paths.startup_files();
        let is_startup_file = || startup.has(path) || startup.has_folder(path);
        !(is_secret
            || self.aliased.contains(&inode)
            || self.paths.is_forbidden(path)
            || self.writes && is_startup_file())
            || self.refuse(path)
    }

    fn holds_credential(&mut self, path: &Path) -> bool {
        let found = if may_hold_credential(path) { found_in(path) } else { Vec::new() };
        match &mut self.git_credentials {
            Some(git_credentials)
                if !found.is_empty() && !self.writes && is_git_setting(&protected::fold(path)) =>
            {
                git_credentials.extend(found);
                false
            }
            _ => !found.is_empty(),
        }
    }

    fn refuse(&mut self, path: &Path) -> bool {
        self.first_protected.get_or_insert_with(|| path.to_owned());
        false
    }
}
