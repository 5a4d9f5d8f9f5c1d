//! Generates f-strings, with format specs that suit their values.

use super::Generator;
use super::expression::receiver;
use super::types::Type;

const LAYOUTS: &str = "7 <6 >9 ^8 *^11 é>5";
const INT_SPECS: &str = "d +d , 012, _ 05 =+7 x 08X b o";
const FLOAT_SPECS: &str = "f .0f .2f +.3f ,.1f 09.2f .1% e .2e >12.3e ,";

impl Generator {
    pub(super) fn f_string(&mut self, depth: usize) -> String {
        let pieces: String =
            (0..self.between(1, 3)).map(|_| self.hole(depth) + self.word(r"| {{ }} é\t ::")).collect();
        format!("f\"{pieces}\"")
    }

    fn hole(&mut self, depth: usize) -> String {
        let ty = if self.one_in(5) { Type::Float } else { self.data_type() };
        // A text cannot span lines.
        let value = receiver(self.expression(&ty, depth).replace('\n', " "));
        let spec = match (self.between(0, 5), ty) {
            (0 | 1, _) | (_, Type::Optional(_)) => return format!("{{{value}}}"),
            (2, _) => format!(">{{{} % 12 + 1}}", self.leaf(&Type::Int)),
            (3 | 4, Type::Int) => self.word(INT_SPECS).to_owned(),
            (3 | 4, Type::Float) => self.word(FLOAT_SPECS).to_owned(),
            (3, Type::Text) => self.word(".2 >6.3 s").to_owned(),
            _ => self.word(LAYOUTS).to_owned(),
        };
        format!("{{{value}:{spec}}}")
    }
}
