//! Generates uses of the generic library, slices and bit operators, from tables of templates.
//!
//! In a template, `@x`, `@y` and `@k` are values of three chosen types, of which `k` is ordered, and
//! `@X`, `@Y` and `@K` are lists of them. `@M`, `@S` and `@H` are a map from `k` to `x`, and a set and
//! a heap of `k`. `@>xy` is a lambda from `x` to `y`, and `@P` is the bound of a slice.

use super::Generator;
use super::expression::{append, plain_type};
use super::types::Type;

pub struct Chosen {
    pub x: Type,
    pub y: Type,
    pub k: Type,
}

/// Types, each with the templates that give it.
type Table = Vec<(Type, &'static [&'static str])>;

impl Chosen {
    fn type_for(&self, letter: char) -> Type {
        match letter {
            'x' => self.x.clone(),
            'y' => self.y.clone(),
            'k' => self.k.clone(),
            'X' | 'Y' | 'K' => self.type_for(letter.to_ascii_lowercase()).list(),
            'M' => self.k.map_to(&self.x),
            'S' => Type::Set(Box::new(self.k.clone())),
            'H' => Type::Heap(Box::new(self.k.clone())),
            'W' => Type::Text.list(),
            _ => plain_type(letter).unwrap(),
        }
    }

    fn calls(&self) -> Table {
        let Chosen { x, y, k } = self;
        vec![
            (x.clone(), &["concat(@X, [@x])[-1]", "concat([@x], @X)[0]", "@M.get_or(@k, @x)", "(@x, @y).0"]),
            (x.clone(), &["push(@X, @x).min_by(@>xk)", "max_by(push(@X, @x), @>xk)"]),
            (k.clone(), &["min(@k, @k)", "max(@k, @k)", "push(@K, @k).max_of()", "min_of(push(@K, @k))"]),
            (
                x.list(),
                &["@X[@P:@P]", "@X[@P:]", "@X[:@P]", "extend(@X, @X)", "insert(@X, 0, @x)", "@M.values()"],
            ),
            (x.list(), &["@Y.map_to(@>yx)", "@Y.flat_map(@>yX)", "@X.keep_if(@>xB)", "sort_by(@X, @>xk)"]),
            (x.list(), &["(@X + @X)", "(@X * (@I % 3))", "remove_at(push(@X, @x), 0)"]),
            (k.list(), &["sort(@K)", "sort(@S)", "@S.to_list()", "@M.keys()"]),
            (x.list().list(), &["@X.chunks(@I % 3 + 1)"]),
            (x.and(y).list(), &["zip(@X, @Y)"]),
            (k.and(x).list(), &["@M.entries()"]),
            (Type::Int.and(x).list(), &["enumerate(@X)", "@X.enumerate(start: @I % 5)"]),
            (k.map_to(x), &["to_map(zip(@K, @X))", "remove(@M, @k)", "@M.put(@k, @x)", "(@M | @M)"]),
            (k.map_to(&x.list()), &["@X.group_by(@>xk)"]),
            (k.map_to(&Type::Int), &["@X.count_by(@>xk)"]),
            (self.type_for('S'), &["to_set(@K)", "add(@S, @k)", "remove(@S, @k)", "extend(@S, @K)"]),
            (self.type_for('S'), &["@S.union(@S)", "intersection(@S, @S)", "difference(@S, @S)"]),
            (self.type_for('S'), &["(@S | @S)", "(@S & @S)", "(@S - @S)"]),
            (x.optional(), if x == x.unwrapped() { &["@X.find_first(@>xB)"] } else { &[] }),
            (Type::Bool, &["(@x in @X)", "(@x not in @X)", "(@k in @S)", "(@k in @M)", "(@T not in @T)"]),
            (Type::Bool, &["((@k, @I) < (@k, @I))", "(@K >= @K)", "@X.any_of(@>xB)", "@X.all_of(@>xB)"]),
            (Type::Int, &["(@I & @I)", "(@I | @I)", "(@I ^ 0xff)", "(~@I)", "((@I % 99) << (@I % 9))"]),
            (Type::Int, &["(@I >> (@I % 70))", "@S.length()", "@O.length()", "(@O + to_bytes([7]))[-1]"]),
            (Type::Int, &["@X.count_where(@>xB)"]),
            (
                Type::Float,
                &["mean([@I % 99, @I % 99])", "[@F, @F, @F].mean()", "median([@I % 9, @I % 9, 2, @I % 9])"],
            ),
            (Type::Text, &["@T[@P:@P]", "@T[:@P]", "(@T + \"é\")[-1]", "(@T + \"é!\")[1]", "@x.to_text()"]),
            (Type::Text, &["@T.strip_prefix(@T)", "strip_suffix(@T, @T[-1:])"]),
            (Type::Text.and(&Type::Text).optional(), &["@T.split_once(\",\")", "split_once(@T, @T)"]),
            (Type::Bytes, &["(@O + @O)", "@O[@P:@P]", "to_bytes([@I % 256, @I & 0x7f])"]),
            (Type::Int.list(), &["@O.to_list()"]),
        ]
    }

    fn fallible_calls(&self) -> Table {
        vec![
            (self.x.clone(), &["@M[@k]"]),
            (Type::Json, &["@J[\"k1\"]", "@J[\"k0\"][-1]", "@J[abs(@I % 2)]"]),
            (Type::Int, &["json_len(@J, \"\")"]),
            (Type::Text, &["decode(@O)", "json_type(@J, \"k1\")", "@J.json_get(\"k0\")"]),
            (Type::Text, &["regex_replace_with(@T, `(a)|,(.)`, @>WT)"]),
            (Type::Text.list().list(), &["regex_all_groups(@T, `([a-z])(,)?`)"]),
        ]
    }
}

impl Generator {
    /// If it must fail, it is a call with a lambda that can.
    pub(super) fn library_call(&mut self, ty: &Type, depth: usize, must_fail: bool) -> Option<String> {
        let (template, chosen) =
            self.template_for(ty, Chosen::calls, |template| !must_fail || template.contains("@>"))?;
        Some(self.fill(template, &chosen, depth, must_fail))
    }

    pub(super) fn fallible_library_call(&mut self, ty: &Type, depth: usize) -> Option<String> {
        let (template, chosen) = self.template_for(ty, Chosen::fallible_calls, |_| true)?;
        Some(self.fill(template, &chosen, depth, false))
    }

    /// The result of some call, which is often a type that the program does not otherwise use.
    pub(super) fn library_type(&mut self) -> Type {
        let chosen = Chosen { x: self.data_type(), y: self.data_type(), k: self.ordered_type() };
        let table = if self.one_in(12) { chosen.fallible_calls() } else { chosen.calls() };
        self.one_of(&table).unwrap().0
    }

    fn template_for(
        &mut self,
        ty: &Type,
        table: fn(&Chosen) -> Table,
        suits: impl Fn(&str) -> bool,
    ) -> Option<(&'static str, Chosen)> {
        let parts = self.types_in(ty);
        for _ in 0..8 {
            let [x, y, k] = [(); 3]
                .map(|()| if self.one_in(3) { self.data_type() } else { self.one_of(&parts).unwrap() });
            let chosen = Chosen { x, y, k: if self.is_ordered(&k) { k } else { self.ordered_type() } };
            let rows = table(&chosen).into_iter().filter(|(result, _)| result == ty);
            let templates: Vec<_> =
                rows.flat_map(|(_, row)| row).filter(|template| suits(template)).collect();
            if let Some(template) = self.one_of(&templates) {
                return Some((template, chosen));
            }
        }
        None
    }

    pub(super) fn fill(&mut self, template: &str, chosen: &Chosen, depth: usize, must_fail: bool) -> String {
        let mut pieces = template.split('@');
        let mut text = pieces.next().unwrap().to_owned();
        for piece in pieces {
            let mut rest = piece.chars();
            let value = match rest.next().unwrap() {
                'P' => self.bound(),
                '>' => {
                    let [param, result] = [(); 2].map(|()| chosen.type_for(rest.next().unwrap()));
                    self.short_lambda(&param, &result, depth.max(1), must_fail)
                }
                letter => self.expression(&chosen.type_for(letter), depth),
            };
            append(&mut text, value, rest.as_str());
        }
        text
    }

    fn bound(&mut self) -> String {
        match self.between(0, 3) {
            0 => self.filled("abs(@ % 5)", &Type::Int, 1),
            1 => self.filled("-(@ % 5)", &Type::Int, 1),
            _ => (self.between(0, 6) as i64 - 3).to_string(),
        }
    }
}
