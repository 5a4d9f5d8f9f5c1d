//! Which Rust function serves each of Sabline's own imports.

use crate::canonical::{Args, Returned};
use crate::effects::{control, ffi, fs, net, proc, secrets, tool};
use crate::host::Host;
use crate::pure::{csv, encoding, json, number, regex, run, text, time};
use crate::stop::Answer;

pub type Handler = fn(&mut Host, &mut Args) -> Answer<Returned>;

/// `[host]` passes the run's state before the import's own arguments.
macro_rules! handlers {
    ($($symbol:ident => $($segment:ident)::+ $([$host:ident])? ($($param:ident),*),)*) => {
        pub fn handler(symbol: &str) -> Option<Handler> {
            Some(match symbol {
                $(stringify!($symbol) => |_host, _args| {
                    $(let $host = _host;)?
                    $(let $param = _args.next()?;)*
                    Ok($($segment)::+($($host,)? $($param),*)?.into())
                },)*
                _ => return None,
            })
        }

        #[cfg(test)]
        const SERVED: &[(&str, &[&str])] = &[$((stringify!($symbol), &[$(stringify!($param)),*])),*];
    };
}

handlers! {
    io_exit => control::exit(status),
    clock_sleep => control::sleep[host](milliseconds),

    env_get => secrets::variable[host](name),
    env_has => secrets::is_set[host](name),
    declassify_announce => secrets::announce[host](reason),
    declassify_reveal => secrets::reveal[host](secret),

    fs_read => fs::read::text[host](path),
    fs_read_exact => fs::read::exact[host](path),
    fs_read_secret => fs::read::secret[host](path),
    fs_sha256 => fs::read::sha256[host](path),
    fs_size => fs::read::size[host](path),
    fs_exists => fs::list::exists[host](path),
    fs_is_dir => fs::list::is_dir[host](path),
    fs_is_link => fs::list::is_link[host](path),
    fs_list_dir => fs::list::names[host](path),
    fs_walk => fs::walk::walk[host](path),
    fs_glob => fs::walk::glob[host](pattern),
    fs_write => fs::write::replace[host](path, text),
    fs_append => fs::write::append[host](path, text),
    fs_make_dir => fs::write::make_dir[host](path),
    fs_rename => fs::write::rename[host](source, target),
    fs_copy => fs::write::copy[host](source, target),
    fs_remove => fs::remove::file[host](path),
    fs_remove_tree => fs::remove::tree[host](path),

    net_fetch => net::fetch[host](url),
    net_status => net::status[host](url),
    net_post => net::post[host](url, body),
    net_request => net::request[host](method, url, body, headers),
    net_request_auth => net::request_auth[host](method, url, body, headers, secret, prefix, basic),

    proc_run => proc::run[host](name, args),

    ffi_call_plain => ffi::call_plain[host](module, function, args, wanted),
    ffi_call => ffi::call[host](module, function, args),
    ffi_create => ffi::create[host](module, function, args),
    ffi_method => ffi::method[host](object, name, args),
    ffi_field => ffi::field[host](object, name),
    ffi_close => ffi::close[host](object),

    tool_call => tool::call[host](name, arguments),
    tool_call_secret => tool::call_secret[host](name, arguments),

    run_fault => run::fault(code, message),
    run_fail => run::fail(reason),
    run_hash_seed => run::hash_seed[host](),
    run_type_of => ffi::type_of[host](object),

    text_upper => text::upper(text),
    text_lower => text::lower(text),
    text_search => text::search(text, part, start),
    text_one_line => text::one_line(text),

    number_parse_int => number::parse_int(text),
    number_parse_float => number::parse_float(text),
    number_float_text => number::float_text(value),
    number_fixed => number::fixed(value, digits),
    number_remainder => number::remainder(value, divisor),
    number_pow => number::pow(base, exponent),
    number_ln => number::ln(value),
    number_exp => number::exp(value),
    number_scale => number::scale(value, numerator, denominator, rounding),

    encoding_sha256 => encoding::sha256(text),
    encoding_hmac_sha256 => encoding::hmac_sha256(key, message),
    encoding_hex_encode => encoding::hex_encode(text),
    encoding_hex_decode => encoding::hex_decode(text),
    encoding_base64_encode => encoding::base64_encode(text),
    encoding_base64_decode => encoding::base64_decode(text),
    encoding_url_encode => encoding::url_encode(text),
    encoding_url_join => encoding::url_join(base, reference),

    json_parse => json::parse[host](text),
    json_drop => json::drop[host](document),
    json_get => json::get[host](document, path),
    json_int => json::int[host](document, path),
    json_float => json::float[host](document, path),
    json_len => json::len[host](document, path),
    json_has => json::has[host](document, path),
    json_kind => json::kind[host](document, path),
    json_keys => json::keys[host](document, path),
    json_items => json::items[host](document, path),
    json_set => json::set[host](document, path, value),
    json_pretty => json::pretty[host](document),
    json_from_toml => json::from_toml[host](text),
    json_node_text => json::typed::text[host](document, node),
    json_node_int => json::typed::int[host](document, node),
    json_node_float => json::typed::float[host](document, node),
    json_node_bool => json::typed::bool[host](document, node),
    json_node_field => json::typed::field[host](document, node, name),
    json_node_items => json::typed::items[host](document, node),
    json_node_entries => json::typed::entries[host](document, node),

    regex_matches => regex::matches[host](text, pattern),
    regex_find_all => regex::find_all[host](text, pattern),
    regex_groups => regex::groups[host](text, pattern),
    regex_replace => regex::replace[host](text, pattern, replacement),

    csv_parse => csv::parse(text, separator),
    csv_separator => csv::separator(text),
    time_parse => time::parse(text),
    time_format => time::format(seconds, pattern),
}

#[cfg(test)]
mod tests {
    use sabline_abi::IMPORTS;

    use super::*;

    /// Each call checks the types of its arguments and of its result, in debug builds.
    #[test]
    fn the_handlers_are_exactly_the_imports_of_the_wit_files() {
        let mut declared: Vec<_> = IMPORTS
            .iter()
            .filter(|import| import.module.starts_with("sabline:"))
            .map(|import| (import.symbol, import.params.len()))
            .collect();
        let mut served: Vec<_> = SERVED.iter().map(|&(symbol, params)| (symbol, params.len())).collect();
        declared.sort_unstable();
        served.sort_unstable();
        assert_eq!(served, declared);
    }
}
