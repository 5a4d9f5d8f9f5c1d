//! `sabline explain`.

use std::process::ExitCode;

use anyhow::Result;
use sabline_abi::Code;

use crate::output::{UsageError, print};

/// Say what an error code means, or list them all
#[derive(clap::Args)]
pub struct Args {
    /// Such as E560
    code: Option<String>,
}

pub fn main(Args { code }: Args) -> Result<ExitCode> {
    let Some(written) = code else {
        Code::ALL.iter().try_for_each(|code| print(format_args!("{code}  {}", code.title())))?;
        return Ok(ExitCode::SUCCESS);
    };
    let code = written.trim_start_matches(['E', 'e']).parse().ok().and_then(Code::numbered);
    let code = code.ok_or_else(|| {
        UsageError(format!("`{written}` is not an error code; `sabline explain` lists them"))
    })?;
    print(format_args!("{code}: {}\n\n{}", code.title(), code.explanation()))?;
    if let Some(example) = code.example() {
        let [wrong, right] = [example.wrong, example.right].map(|text| text.replace('\n', "\n    "));
        print(format_args!("\nWrong:\n    {wrong}\nRight:\n    {right}"))?;
    }
    Ok(ExitCode::SUCCESS)
}
