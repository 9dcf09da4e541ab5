//! Gathering values in layers: the generic GPU, presets, a file, then overrides.

use std::collections::BTreeMap;

use include_dir::{Dir, include_dir};
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use super::values::{bytes, nearest};
use super::{Config, ConfigError, gpgpusim, six_keys};

static PRESETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../configs");
const GENERIC: &str = "generic";
const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_KEY_BYTES: usize = 100;

/// The names of the presets, in alphabetical order.
pub fn preset_names() -> Vec<&'static str> {
    let mut names: Vec<_> =
        PRESETS.files().filter_map(|file| file.path().file_stem()?.to_str()).collect();
    names.sort_unstable();
    names
}

/// Whether a preset has this name, in any letter case.
pub fn is_preset(name: &str) -> bool {
    preset_names().iter().any(|preset| preset.eq_ignore_ascii_case(name))
}

/// One value given to one key.
pub(super) struct Assignment {
    pub key: String,
    pub value: Value,
    /// Where it was given, for errors.
    pub place: String,
}

/// A value for every field, each of the right type, but not yet checked against the others.
#[derive(Clone, Debug)]
pub struct Settings {
    name: String,
    values: BTreeMap<String, Value>,
    pub(super) not_honoured: Vec<String>,
}

impl Settings {
    /// A preset, by its name in any letter case.
    pub fn preset(name: &str) -> Result<Self, ConfigError> {
        let name = name.to_lowercase();
        let Some(text) =
            PRESETS.get_file(format!("{name}.toml")).and_then(|file| file.contents_utf8())
        else {
            let shown: String = name.chars().take(MAX_KEY_BYTES).collect();
            let closest = nearest(&shown, preset_names()).unwrap_or(GENERIC);
            let all = preset_names().join(", ");
            return Err(ConfigError(format!(
                "there is no preset `{shown}`; the nearest is `{closest}` (of {all})"
            )));
        };
        if name == GENERIC {
            let values = read_toml(&name, text)?.into_iter().map(|given| (given.key, given.value));
            return Ok(Self { name, values: values.collect(), not_honoured: Vec::new() });
        }
        Self::from_toml(&name, text, true)
    }

    /// The text of a file called `name`: TOML, a `gpgpusim.config` or a six-key `.conf`, told apart
    /// by content.
    pub fn parse(name: &str, text: &str) -> Result<Self, ConfigError> {
        if text.len() > MAX_FILE_BYTES {
            return Err(ConfigError(format!("{name}: a config is at most 1 MiB")));
        }
        let content = || text.lines().map(|line| line.split('#').next().unwrap_or("").trim());
        let mut settings = if content().all(str::is_empty) {
            return Err(ConfigError(format!("{name}: the config is empty")));
        } else if content()
            .any(|line| line.get(..7).is_some_and(|head| head.eq_ignore_ascii_case("-gpgpu_")))
        {
            gpgpusim::import(name, text)?
        } else if content().any(|line| line.contains('=') || line.starts_with('[')) {
            Self::from_toml(name, text, false)?
        } else {
            six_keys::import(name, text)?
        };
        name.clone_into(&mut settings.name);
        Ok(settings)
    }

    /// Applies `key=value` overrides. A value is TOML, or else plain text.
    pub fn with(mut self, overrides: &[impl AsRef<str>]) -> Result<Self, ConfigError> {
        let read = |given: &str| {
            let (key, text) = given.split_once('=').ok_or_else(|| {
                ConfigError(format!("`{given}` is not KEY=VALUE, as in l1.size=64KiB"))
            })?;
            let text = text.trim();
            let value = text.to_lowercase().parse().ok().filter(Value::is_bool);
            let value = value.or_else(|| text.parse().ok()).unwrap_or_else(|| text.into());
            Ok(Assignment { key: key.trim().to_lowercase(), value, place: format!("`{given}`") })
        };
        let layer = overrides.iter().map(|given| read(given.as_ref())).collect::<Result<_, _>>()?;
        self.apply(layer, false)?;
        Ok(self)
    }

    /// Checks the fields against each other.
    pub fn resolve(&self) -> Result<Config, ConfigError> {
        let mut config = self.typed().map_err(ConfigError)?;
        (config.name, config.not_honoured) = (self.name.clone(), self.not_honoured.clone());
        config.check()?;
        Ok(config)
    }

    fn from_toml(name: &str, text: &str, is_preset: bool) -> Result<Self, ConfigError> {
        let mut layer = read_toml(name, text)?;
        let mut settings = match layer.iter().position(|given| given.key == "extends") {
            Some(position) => {
                let Assignment { value, place, .. } = layer.remove(position);
                Self::preset(value.as_str().unwrap_or_default())
                    .map_err(|error| ConfigError(format!("{place}: {error}")))?
            }
            None => Self::preset(GENERIC)?,
        };
        // A printed config names itself, and should read back.
        layer.retain(|given| !["name", "not_honoured"].contains(&given.key.as_str()));
        settings.apply(layer, is_preset)?;
        name.clone_into(&mut settings.name);
        Ok(settings)
    }

    /// Presets are tested, so they skip the check of each value that finds the place of an error.
    pub(super) fn apply(
        &mut self,
        layer: Vec<Assignment>,
        is_preset: bool,
    ) -> Result<(), ConfigError> {
        let before = (!is_preset).then(|| self.typed().ok()).flatten();
        for Assignment { key, value, place } in &layer {
            let Some(slot) = self.values.get_mut(key) else {
                let key: String = key.chars().take(MAX_KEY_BYTES).collect();
                let closest = nearest(&key, self.values.keys()).cloned().unwrap_or_default();
                return Err(ConfigError(format!(
                    "{place}: there is no field `{key}`; the nearest is `{closest}`"
                )));
            };
            slot.clone_from(value);
            if !is_preset {
                self.typed().map_err(|cause| ConfigError(format!("{place}: {key}: {cause}")))?;
            }
        }
        for level in ["l1", "l2"] {
            self.reshape(level, &layer);
        }
        // Evidence for one GPU is none for another.
        if let (Some(mut before), Ok(after)) = (before, self.typed()) {
            (before.seed, before.reuse, before.description) =
                (after.seed, after.reuse.clone(), after.description.clone());
            if before != after {
                self.values.insert("validation".into(), "".into());
            }
        }
        Ok(())
    }

    /// Of size, sets and ways, whichever a layer does not give follows from the others.
    fn reshape(&mut self, level: &str, layer: &[Assignment]) {
        let key = |field: &str| format!("{level}.{field}");
        let given = |field: &str| layer.iter().rfind(|given| given.key == key(field));
        let number = |field: &str| bytes(&given(field)?.value).ok();
        let (field, value) = match (number("sets"), number("ways")) {
            (Some(_), None) => ("ways", "auto".into()),
            (None, Some(_)) => ("sets", "auto".into()),
            (Some(sets), Some(ways)) if given("size").is_none() => {
                let held = |field| self.values.get(&key(field)).and_then(|value| bytes(value).ok());
                let factors = [ways, held("line").unwrap_or(1), held("slices").unwrap_or(1)];
                let size = factors.into_iter().fold(sets, u64::saturating_mul);
                ("size", Value::Integer(size.try_into().unwrap_or(i64::MAX)))
            }
            _ => return,
        };
        self.values.insert(key(field), value);
    }

    fn typed(&self) -> Result<Config, String> {
        let mut table = Table::new();
        for (key, value) in &self.values {
            let (section, field) = match key.split_once('.') {
                Some((section, field)) => {
                    let section = table.entry(section).or_insert_with(|| Table::new().into());
                    (section.as_table_mut().expect("sections are tables"), field)
                }
                None => (&mut table, key.as_str()),
            };
            section.insert(field.to_owned(), value.clone());
        }
        table.try_into().map_err(|error: toml::de::Error| {
            let cause = error.message().trim().replace("unknown variant", "unknown choice");
            cause
                .replace("expected u32", "expected a whole number")
                .replace("expected f64", "expected a number")
        })
    }
}

/// Every value of a TOML text under its dotted key, in the order of the text.
fn read_toml(name: &str, text: &str) -> Result<Vec<Assignment>, ConfigError> {
    let line_ends: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
    let place =
        |offset: usize| format!("{name}:{}", 1 + line_ends.partition_point(|&end| end < offset));
    let refuse = |error: toml::de::Error| {
        ConfigError(format!(
            "{}: {}",
            place(error.span().unwrap_or_default().start),
            error.message()
        ))
    };
    let mut tables = vec![(String::new(), DeTable::parse(text).map_err(refuse)?.into_inner())];
    let mut found = Vec::new();
    while let Some((prefix, table)) = tables.pop() {
        for (key, value) in table {
            let (offset, key) = (key.span().start, prefix.clone() + &key.get_ref().to_lowercase());
            if let DeValue::Table(inner) = value.get_ref() {
                tables.push((key + ".", inner.clone()));
            } else {
                let value =
                    serde::Deserialize::deserialize(toml::de::ValueDeserializer::from(value));
                found.push((
                    offset,
                    Assignment { key, value: value.map_err(refuse)?, place: place(offset) },
                ));
            }
        }
    }
    found.sort_by_key(|&(offset, _)| offset);
    Ok(found.into_iter().map(|(_, assignment)| assignment).collect())
}
