//! Generates updates in place, of a variable or of a part at any depth.
//!
//! An update is wrapped in the tests that its place exists, since a missing one would end the run.

use super::library::Chosen;
use super::types::Type;
use super::{Access, Generator};

/// The way from a variable to one of its parts.
struct Path {
    ty: Type,
    /// For the update. Its indexes may print.
    written: String,
    /// For the tests.
    plain: String,
    /// Whether it has a key, so that reading it can fail.
    has_key: bool,
    /// The test that its last key is there, if that has not been made.
    untested: Option<String>,
    /// How many `if`s are open.
    tests: usize,
}

impl Path {
    fn extend(&mut self, ty: &Type, written: &str, plain: &str) {
        self.ty = ty.clone();
        self.written += written;
        self.plain += plain;
    }
}

impl Generator {
    pub(super) fn update(&mut self) {
        // Most variables are Ints and texts, which have no parts.
        let wants_parts = !self.one_in(5);
        let suits = |ty: &Type| ty.is_data() && !(wants_parts && matches!(ty, Type::Int | Type::Text));
        let Some(root) = self.variable(Access::Update, suits) else { return };
        let (written, plain) = (root.name.clone(), root.name.clone());
        let mut path = Path { ty: root.ty.clone(), written, plain, has_key: false, untested: None, tests: 0 };
        for _ in 0..self.between(0, 4) {
            self.descend(&mut path);
        }
        let (template, chosen) = self.change(&mut path, &root.name);
        // A new value that removed a key would undo the tests.
        let locked = path.has_key.then_some(&*root.name);
        let template = template.replace('#', &path.written);
        let statement = self.leaving_alone(locked, |generator| generator.fill(&template, &chosen, 1, false));
        self.line(statement + &" }".repeat(path.tests));
        if self.place.loops > 0 {
            self.keep_small(&root.name, &root.ty);
        }
    }

    fn descend(&mut self, path: &mut Path) {
        match path.ty.clone() {
            Type::List(item) => {
                let (position, least) = self.one_of(&[("0", 1), ("-1", 1), ("1", 2), ("-2", 2)]).unwrap();
                self.test(path, &format!("length({}) >= {least}", path.plain));
                let written =
                    if position.starts_with('-') { position.to_owned() } else { self.maybe_traced(position) };
                path.extend(&item, &format!("[{written}]"), &format!("[{position}]"));
            }
            Type::Map(key, value) => {
                let (name, mut chosen) = (self.fresh_name(), self.key(&key));
                if self.one_in(2) {
                    let fallback = if path.has_key { " else []" } else { "" };
                    chosen =
                        format!("pick(keys({}){fallback}, {}, {chosen})", path.plain, self.between(0, 2));
                }
                self.line(format!("let {name}: {key} = {chosen}"));
                let test = format!("{name} in {}", path.plain);
                path.untested = Some(if path.has_key { format!("({test}) else false") } else { test });
                path.extend(&value, &format!("[{}]", self.maybe_traced(&name)), &format!("[{name}]"));
                path.has_key = true;
            }
            Type::Json => {
                let step = self.word(r#"["k0"] ["k1"] ["k2"] [0] [-1]"#);
                self.test_json(path, if step.contains('k') { "object" } else { "array" });
                if !step.contains('k') {
                    self.test(path, &format!("length({}) > 0", path.plain));
                }
                path.extend(&Type::Json, step, step);
                path.has_key = true;
            }
            ty => {
                let Some(field) = self.one_of(&self.fields(&ty)) else { return };
                let step = format!(".{}", field.name);
                self.test_key(path);
                path.extend(&field.ty, &step, &step);
            }
        }
    }

    /// A statement as a template of the library's kind, with `#` for the place.
    fn change(&mut self, path: &mut Path, root: &str) -> (String, Chosen) {
        let mut chosen = Chosen { x: self.data_type(), y: path.ty.clone(), k: self.ordered_type() };
        // The first kind start a missing key from zero or empty.
        let (starting, others): (&[&str], &[&str]) = match path.ty.clone() {
            Type::Json => return (self.change_json(path), chosen),
            _ if self.one_in(4) => return (self.replace(path, root), chosen),
            Type::Int => (&["# += @y", "# -= @y"], &["# *= @y % 3", "# /= -2", "# %= 5"]),
            Type::Float | Type::Money => (&["# += @y", "# -= @y"], &["# *= 2"]),
            Type::Text | Type::Bytes => (&["# += @y"], &[]),
            Type::List(item) if self.is_ordered(&item) && self.one_in(6) => (&[], &["#.sort()"]),
            Type::List(item) => {
                chosen.x = *item;
                (
                    &["#.push(@x)", "#.extend(@X)", "# += @X"],
                    &["#.insert(0, @x)", "#.reverse()", "#.sort_by(@>xk)", "$ #.pop() else @x"],
                )
            }
            Type::Set(item) => {
                chosen.k = *item;
                (&["#.add(@k)"], &["#.remove(@k)", "#.extend(@K)"])
            }
            Type::Heap(item) => {
                chosen.k = *item;
                (&[], &["#.push(@k)", "$ #.pop() else @k"])
            }
            Type::Map(key, _) => {
                chosen.k = *key;
                (&[], &["#.remove(@k)"])
            }
            _ => return (self.replace(path, root), chosen),
        };
        let template = self.one_of(&[starting, others].concat()).unwrap();
        if others.contains(&template) {
            self.test_key(path);
        }
        (template.strip_prefix("$ ").map_or(template.to_owned(), |value| self.shown(value)), chosen)
    }

    /// An update that suits any type.
    fn replace(&mut self, path: &mut Path, root: &str) -> String {
        let other = self.variable(Access::Update, |ty| *ty == path.ty).filter(|other| other.name != root);
        let template = match (self.between(0, 6), other) {
            (0, _) => self.shown("exchange(#, @y)"),
            (1, _) => self.shown("risky_exchange(#, @y, @I) else @y"),
            (2, Some(other)) => format!("swap(#, {})", other.name),
            (3, Some(other)) if !path.has_key => format!("(#, {0}) = ({0}, {1})", other.name, path.plain),
            _ if path.plain == root => return "# = copy(@y)".to_owned(),
            _ => return "# = @y".to_owned(),
        };
        self.test_key(path);
        template
    }

    fn change_json(&mut self, path: &mut Path) -> String {
        match self.between(0, 3) {
            0 => {
                self.test_json(path, "array");
                format!("#.push({})", self.mixed(1))
            }
            1 => {
                self.test_json(path, "object");
                "#.remove(\"k1\")".to_owned()
            }
            _ => "# = @J".to_owned(),
        }
    }

    /// A statement that uses the value.
    fn shown(&mut self, value: &str) -> String {
        if self.place.prints {
            format!("print({value})")
        } else {
            format!("let {} = {value}", self.fresh_name())
        }
    }

    fn maybe_traced(&mut self, index: &str) -> String {
        match self.place.prints && self.one_in(3) {
            true => format!("traced({}, {index})", self.fresh_number()),
            false => index.to_owned(),
        }
    }

    /// Opens a test that reads the path, and so also finds whether its keys are there.
    fn test(&mut self, path: &mut Path, test: &str) {
        path.untested = Some(if path.has_key { format!("({test}) else false") } else { test.to_owned() });
        self.test_key(path);
    }

    fn test_json(&mut self, path: &mut Path, kind: &str) {
        path.untested = Some(format!("(json_type({}, \"\") == \"{kind}\") else false", path.plain));
        self.test_key(path);
    }

    fn test_key(&mut self, path: &mut Path) {
        if let Some(test) = path.untested.take() {
            self.line(format!("if ({test}) {{"));
            path.tests += 1;
        }
    }
}
