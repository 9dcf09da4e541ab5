//! Files as editors, other systems and compressors leave them give the clean file's result.

use std::io::Write;

use crate::{FIVE, FOUR, GROUPED, LOG, listing, try_read};

fn result(content: impl AsRef<[u8]>) -> Vec<impl PartialEq + std::fmt::Debug> {
    let launches = try_read("input", content).unwrap();
    launches
        .iter()
        .map(|launch| (listing(launch), launch.sites().clone(), launch.info().block))
        .collect()
}

pub fn compressed(bytes: &[u8], format: niffler::Format) -> Vec<u8> {
    let mut archive = Vec::new();
    niffler::get_writer(Box::new(&mut archive), format, niffler::Level::One)
        .unwrap()
        .write_all(bytes)
        .unwrap();
    archive
}

pub const COMPRESSIONS: [niffler::Format; 3] =
    [niffler::Format::Gzip, niffler::Format::Lzma, niffler::Format::Zstd];

#[test]
fn line_ends_marks_and_comments_change_nothing() {
    for text in [FOUR, FIVE, GROUPED, LOG] {
        let marked = format!("\u{feff}{text}");
        let forms: [Vec<u8>; _] = [
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\n\n \t\n").into(),
            text.replace('\n', " \n  ").into(),
            format!("# from the lab\n\n{}", text.replace('\n', "\n# a = 1 2 3\n")).into(),
            text.trim_end().into(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            marked.into(),
        ];
        for form in forms {
            assert_eq!(result(form.clone()), result(text.as_bytes().to_vec()));
        }
    }
}

#[test]
fn tabs_capitals_and_hexadecimal_change_nothing() {
    for text in [FOUR, FIVE, GROUPED] {
        let forms = [
            text.replace(' ', "\t"),
            text.replace(' ', "   "),
            text.to_uppercase(),
            text.replace(" 4096 ", " 0x1000 ").replace(" 4352 ", " 0X0000000000001100 "),
            text.replace("blocksize: ", "block_dim "),
        ];
        for form in forms {
            assert_eq!(result(form), result(text.to_owned()));
        }
    }
}

#[test]
fn archives_are_unpacked_even_when_joined() {
    for text in [FOUR, GROUPED, LOG].map(str::as_bytes) {
        for format in COMPRESSIONS {
            let joined =
                [compressed(&text[..50], format), compressed(&text[50..], format)].concat();
            for archive in [compressed(text, format), joined] {
                assert_eq!(result(archive), result(text.to_vec()), "{format:?}");
            }
        }
    }
}
