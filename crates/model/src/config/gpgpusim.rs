//! Importing a GPGPU-Sim configuration.

use hashbrown::HashMap;
use nom::branch::alt;
use nom::bytes::complete::{is_not, take_till};
use nom::character::complete::{char, multispace1, not_line_ending, space0};
use nom::combinator::value;
use nom::multi::many0_count;
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};
use toml::Value;

use super::settings::Assignment;
use super::{ConfigError, Settings};

/// Options that are one of our fields under another name.
const DIRECT: [(&str, &str); 6] = [
    ("gpgpu_shader_cta", "gpu.max_blocks_per_sm"),
    ("gpgpu_shader_registers", "gpu.registers_per_sm"),
    ("gpgpu_shmem_size", "gpu.shared_per_sm"),
    ("gpgpu_num_sched_per_core", "gpu.schedulers"),
    ("gpgpu_l1_latency", "l1.latency"),
    ("dram_latency", "dram.latency"),
];

/// Cache options with no counterpart, each with the value that asks for nothing and the reason.
const UNMODELLED: [(&str, &str, &str); 11] = [
    ("gpgpu_flush_l1_cache", "1", "L1 is always emptied between launches"),
    ("gpgpu_flush_l2_cache", "0", "--l2 cold or keep decides that"),
    ("gpgpu_l1_cache_write_ratio", "0", "written lines are evicted like any others"),
    ("gpgpu_l1_banks", "1", "L1 looks up one line a cycle"),
    ("gpgpu_cache:dl1prefl1", "none", "a kernel's cache preference is not in a trace"),
    ("gpgpu_cache:dl1prefshared", "none", "a kernel's cache preference is not in a trace"),
    ("gpgpu_cache:dl2_texture_only", "0", "L2 holds all data"),
    ("gpgpu_cache:il1", "none", "there is no instruction cache"),
    ("gpgpu_tex_cache:l1", "none", "there is no texture cache"),
    ("gpgpu_const_cache:l1", "none", "constant loads are counted, not cached"),
    ("gpgpu_mem_addr_mapping", "", "addresses go to slices by l2.interleave and l2.slice_indexing"),
];

pub(super) fn import(name: &str, text: &str) -> Result<Settings, ConfigError> {
    let mut import =
        Import { name, options: options(name, text)?, layer: Vec::new(), lost: Vec::new() };
    import.cores()?;
    import.l1()?;
    import.l2()?;
    for (option, harmless, reason) in UNMODELLED {
        if import.options.get(option).is_some_and(|&(_, value)| value != harmless) {
            import.lose(option, reason);
        }
    }
    import.put("description", "Imported from a GPGPU-Sim configuration", "");
    let mut settings = Settings::preset("generic")?;
    settings.apply(import.layer, false)?;
    settings.not_honoured = import.lost;
    Ok(settings)
}

fn blank(text: &str) -> IResult<&str, usize> {
    many0_count(alt((value((), multispace1), value((), preceded(char('#'), not_line_ending)))))
        .parse(text)
}

/// `-name value`, where a quoted value may span lines.
fn option(text: &str) -> IResult<&str, (&str, &str)> {
    let quoted = delimited(char('"'), take_till(|next| next == '"'), char('"'));
    let bare = take_till(|next| "#\r\n".contains(next)).map(str::trim);
    (preceded(char('-'), is_not(" \t\r\n#")), preceded(space0, alt((quoted, bare)))).parse(text)
}

/// Each option's line and value; a later one replaces an earlier.
fn options<'a>(
    name: &str,
    mut text: &'a str,
) -> Result<HashMap<String, (usize, &'a str)>, ConfigError> {
    let (mut options, mut line) = (HashMap::new(), 1);
    let lines_to = |from: &str, to: &str| from[..from.len() - to.len()].matches('\n').count();
    loop {
        let start = blank(text).map_or(text, |(rest, _)| rest);
        line += lines_to(text, start);
        if start.is_empty() {
            return Ok(options);
        }
        let (rest, (key, value)) = option(start).map_err(|_| {
            ConfigError(format!("{name}:{line}: expected `-option value` or a # comment"))
        })?;
        options.insert(key.to_lowercase(), (line, value));
        line += lines_to(start, rest);
        text = rest;
    }
}

struct Import<'a> {
    name: &'a str,
    options: HashMap<String, (usize, &'a str)>,
    layer: Vec<Assignment>,
    lost: Vec<String>,
}

impl<'a> Import<'a> {
    fn place(&self, option: &str) -> String {
        self.options
            .get(option)
            .map_or(self.name.to_owned(), |(line, _)| format!("{}:{line}", self.name))
    }

    fn refuse(&self, option: &str, cause: &str) -> ConfigError {
        ConfigError(format!("{}: -{option} {cause}", self.place(option)))
    }

    fn put(&mut self, key: &str, value: impl Into<Value>, option: &str) {
        self.layer.push(Assignment {
            key: key.to_owned(),
            value: value.into(),
            place: self.place(option),
        });
    }

    fn lose(&mut self, option: &str, reason: &str) {
        self.lost.push(format!("-{option}: {reason}"));
    }

    fn text(&self, option: &str) -> Result<&'a str, ConfigError> {
        self.options
            .get(option)
            .map(|&(_, value)| value)
            .ok_or_else(|| self.refuse(option, "is missing"))
    }

    fn parse(&self, option: &str, word: &str) -> Result<i64, ConfigError> {
        let number = word.trim().parse::<u32>().ok().filter(|&number| number <= 1 << 30);
        number
            .map(i64::from)
            .ok_or_else(|| self.refuse(option, &format!("has `{word}` where a number belongs")))
    }

    fn number(&self, option: &str) -> Result<Option<i64>, ConfigError> {
        self.options.get(option).map(|(_, word)| self.parse(option, word)).transpose()
    }

    fn cores(&mut self) -> Result<(), ConfigError> {
        let clusters = self.parse("gpgpu_n_clusters", self.text("gpgpu_n_clusters")?)?;
        let cores = self.number("gpgpu_n_cores_per_cluster")?.unwrap_or(1);
        self.put("gpu.sms", clusters * cores, "gpgpu_n_clusters");
        let pipeline = "gpgpu_shader_core_pipeline";
        for (key, word) in
            ["gpu.max_threads_per_sm", "gpu.warp_size"].iter().zip(self.text(pipeline)?.split(':'))
        {
            self.put(key, self.parse(pipeline, word)?, pipeline);
        }
        for (option, key) in DIRECT {
            if let Some(number) = self.number(option)? {
                self.put(key, number, option);
            }
        }
        if self.text("gpgpu_scheduler").is_ok_and(|name| name.eq_ignore_ascii_case("lrr")) {
            self.put("gpu.scheduler", "round-robin", "gpgpu_scheduler");
        }
        self.clocks()
    }

    /// The clocks are those of the cores, the interconnect, L2 and DRAM, in MHz.
    fn clocks(&mut self) -> Result<(), ConfigError> {
        let option = "gpgpu_clock_domains";
        let Ok(text) = self.text(option) else { return Ok(()) };
        let clocks: Result<Vec<f64>, _> = text.split(':').map(|word| word.trim().parse()).collect();
        let Ok(&[core, _, _, dram]) = clocks.as_deref() else {
            return Err(self.refuse(option, "must be four numbers"));
        };
        self.put("gpu.clock_mhz", core as i64, option);
        let factors = [
            "gpgpu_n_mem",
            "gpgpu_n_mem_per_ctrlr",
            "gpgpu_dram_buswidth",
            "dram_data_command_freq_ratio",
        ];
        let mut bytes = dram / core;
        for (option, default) in factors.into_iter().zip([1, 1, 4, 2]) {
            bytes *= self.number(option)?.unwrap_or(default) as f64;
        }
        self.put("dram.sectors_per_cycle", bytes / 32.0, option);
        Ok(())
    }

    fn l1(&mut self) -> Result<(), ConfigError> {
        let option = "gpgpu_cache:dl1";
        let Some((sets, ways)) = self.cache("l1", option)? else { return Ok(()) };
        self.put("l1.caches_global", self.number("gpgpu_gmem_skip_l1d")? != Some(1), option);
        self.put("l1.sets", sets, option);
        if self.number("gpgpu_adaptive_cache_config")?.unwrap_or(0) == 0 {
            self.put("l1.ways", ways, option);
            return Ok(());
        }
        let (unified, choices) = ("gpgpu_unified_l1d_size", "gpgpu_shmem_option");
        let carveouts =
            self.text(choices)?.split(',').map(|word| Ok(self.parse(choices, word)? << 10));
        let mut carveouts = carveouts.collect::<Result<Vec<i64>, ConfigError>>()?;
        carveouts.sort_unstable();
        self.put("l1.size", "auto", unified);
        self.put("l1.unified_size", self.parse(unified, self.text(unified)?)? << 10, unified);
        self.put("l1.carveouts", carveouts, choices);
        Ok(())
    }

    fn l2(&mut self) -> Result<(), ConfigError> {
        let delays = [
            self.number("gpgpu_l1_latency")?,
            self.number("gpgpu_l2_rop_latency")?.or(self.number("rop_latency")?),
        ];
        if delays[1].is_some() {
            self.put(
                "l2.latency",
                delays.into_iter().flatten().sum::<i64>(),
                "gpgpu_l2_rop_latency",
            );
        }
        let option = "gpgpu_cache:dl2";
        let Some((sets, ways)) = self.cache("l2", option)? else { return Ok(()) };
        let channels = self.parse("gpgpu_n_mem", self.text("gpgpu_n_mem")?)?;
        let slices = channels * self.number("gpgpu_n_sub_partition_per_mchannel")?.unwrap_or(1);
        self.put("l2.slices", slices, "gpgpu_n_mem");
        self.put("l2.sets", sets, option);
        self.put("l2.ways", ways, option);
        self.put("l2.interleave", 256, option);
        self.put("l2.sectors_per_cycle", 1.0, option);
        let choice = "gpgpu_memory_partition_indexing";
        let indexing = match self.number(choice)?.unwrap_or(0) {
            0 => "modulo",
            1 => "xor",
            _ => {
                self.lose(choice, "this hash is replaced by `hashed`");
                "hashed"
            }
        };
        self.put("l2.slice_indexing", indexing, choice);
        if self.number("gpgpu_perf_sim_memcpy")? == Some(1) {
            let reason = "copies do not fill L2, as in Accel-Sim 1.x on 64-bit addresses; l2.filled_by_host_copies=true makes them";
            self.lose("gpgpu_perf_sim_memcpy", reason);
        }
        Ok(())
    }

    /// Reads a cache string, and gives its sets and ways unless the level is off.
    fn cache(&mut self, level: &str, option: &str) -> Result<Option<(i64, i64)>, ConfigError> {
        let text = self.text(option)?;
        if text.eq_ignore_ascii_case("none") {
            self.put(&format!("{level}.enabled"), false, option);
            return Ok(None);
        }
        let groups: Vec<Vec<&str>> =
            text.split(',').map(|group| group.split(':').map(str::trim).collect()).collect();
        let shape = "is not kind:sets:line:ways,replacement:write:allocate:write_miss:index,mshr:entries:merges,queue";
        let [geometry, policies, mshrs, ..] = &groups[..] else {
            return Err(self.refuse(option, shape));
        };
        // GPGPU-Sim 3.x has no kind, and may have no index.
        let (
            &[.., sets, line, ways],
            &[replacement, write, allocate, write_miss, ..],
            &[_, entries, ..],
        ) = (&geometry[..], &policies[..], &mshrs[..])
        else {
            return Err(self.refuse(option, shape));
        };
        let kind = if geometry.len() > 3 { geometry[0] } else { "N" };
        let index = policies.get(4).copied().unwrap_or("L");
        let line = self.parse(option, line)?;
        let choose = |letter: &str, choices: &[(&str, Value)]| {
            let found = choices
                .iter()
                .find(|(letters, _)| letter.len() == 1 && letters.contains(&letter.to_uppercase()));
            found
                .map(|(_, value)| value.clone())
                .ok_or_else(|| self.refuse(option, &format!("has an unknown code `{letter}`")))
        };
        let fields = [
            ("line", line.into()),
            ("sector", choose(kind, &[("N", "line".into()), ("S", 32.into())])?),
            ("policy", choose(replacement, &[("L", "lru".into()), ("F", "fifo".into())])?),
            (
                "write_policy",
                choose(
                    write,
                    &[("B", "back".into()), ("T", "through".into()), ("ELR", "evict".into())],
                )?,
            ),
            ("write_allocate", choose(write_miss, &[("N", false.into()), ("WFL", true.into())])?),
            (
                "indexing",
                choose(
                    index,
                    &[
                        ("L", "modulo".into()),
                        ("X", "xor".into()),
                        ("H", "fermi".into()),
                        ("PC", "hashed".into()),
                    ],
                )?,
            ),
            ("mshrs", self.parse(option, entries)?.into()),
        ];
        for (field, value) in fields {
            self.put(&format!("{level}.{field}"), value, option);
        }
        if level == "l1" {
            self.put("l1.local_write_back", write.eq_ignore_ascii_case("L"), option);
        }
        let is = |letter: &str, letters: &str| letters.contains(&letter.to_uppercase());
        let losses = [
            (is(index, "PC"), "its index hash is replaced by `hashed`"),
            (!is(allocate, "M"), "a line is reserved at the miss, not at the fill"),
            (is(write_miss, "WF"), "a write miss allocates without fetching"),
            (
                true,
                "requests that share an MSHR are not limited, and queue and port sizes are not used",
            ),
        ];
        for (_, reason) in losses.into_iter().filter(|&(applies, _)| applies) {
            self.lose(option, reason);
        }
        Ok(Some((self.parse(option, sets)?, self.parse(option, ways)?)))
    }
}
