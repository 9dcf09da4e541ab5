//! `.tracez`, written here from its description.

use crate::accelsim::sample;
use crate::{GROUPED, listing, read, try_read};

const LINES_PER_FRAME: usize = 5;

fn words(file: &mut Vec<u8>, words: &[usize]) {
    file.extend(words.iter().flat_map(|&word| (word as u32).to_le_bytes()));
}

fn pack(dictionary: &[u8]) -> Vec<u8> {
    let (header, warps) = sample();
    let mut file = [header.as_bytes(), b"\0"].concat();
    words(&mut file, &[dictionary.len(), LINES_PER_FRAME]);
    file.extend(dictionary);
    let mut compressor = zstd::bulk::Compressor::with_dictionary(3, dictionary).unwrap();
    let mut index = Vec::new();
    words(&mut index, &[2]);
    for block in warps.chunk_by(|a, b| a.0 == b.0) {
        words(&mut index, &[0, block[0].0[1] as usize, 0, 0, 0, 0, 0, 0, 0, 0, block.len()]);
        for (_, _, lines) in block {
            let frames = lines.chunks(LINES_PER_FRAME);
            words(&mut index, &[lines.len(), frames.len(), file.len(), 0]);
            words(&mut file, &[lines.len(), frames.len()]);
            for lines in frames {
                let frame = compressor.compress(lines.join("\n").as_bytes()).unwrap();
                words(&mut index, &[lines.len()]);
                words(&mut file, &[frame.len()]);
                file.extend(frame);
            }
        }
    }
    words(&mut index, &[file.len(), 0]);
    [file, index].concat()
}

#[test]
fn it_reads_as_its_grouped_form() {
    let grouped = read(GROUPED);
    let sample = include_bytes!("../samples/kernel-2.tracez").to_vec();
    for file in [pack(b""), pack(b"0070 ffffffff 0 BAR.SYNC.DEFER_BLOCKING 0 0 0 "), sample] {
        let launch = read(file);
        assert_eq!(
            (listing(&launch), launch.sites(), launch.info()),
            (listing(&grouped), grouped.sites(), grouped.info())
        );
    }
}

#[test]
fn a_cut_after_the_header_is_refused() {
    let file = pack(b"");
    for length in sample().0.len() + 1..file.len() {
        let error = try_read("cut.tracez", &file[..length]).unwrap_err().to_string();
        assert!(error.contains("truncated or damaged"), "{length}: {error}");
    }
}
