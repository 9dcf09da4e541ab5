//! One combination of the varied values.

use std::collections::HashMap;

use anyhow::{Result, anyhow, bail, ensure};
use cachesim_experiment::{Level, Model, l2_mode, load_settings};
use cachesim_model::internal::spell_size;
use cachesim_model::{Config, Settings};
use cachesim_report::Cell;
use cachesim_trace::{LaunchBuilder, LaunchInfo, Origin};
use serde_json::{Value, json};

use crate::study::{Study, beside};
use crate::values::Choice;

/// The keys that are options of a run rather than fields of a config.
const OPTIONS: [&str; 3] = ["config", "model", "l2"];

#[derive(Debug)]
pub(crate) struct Point {
    /// For each varied key, the value as it was given.
    pub asked: Vec<String>,
    /// The same, but a size that had to be rounded is as it was simulated.
    pub labels: Vec<String>,
    /// For each varied key, the value as it was understood: sizes in bytes.
    pub values: Vec<Value>,
    pub model: Model,
    pub keeps_l2: bool,
    pub config: Config,
}

impl Point {
    /// Resolves and checks a point. `loaded` keeps each preset or file that has been read.
    pub fn new(
        study: &Study,
        choices: &[&Choice],
        loaded: &mut HashMap<String, Settings>,
    ) -> Result<Self> {
        let asked: Vec<String> = choices.iter().map(|choice| choice.text.clone()).collect();
        let varied = || study.axes.iter().map(|axis| axis.key.as_str()).zip(&asked);
        let option = |name| varied().find(|&(key, _)| key == name).map(|(_, value)| value);
        let model = option("model").or(study.model.as_ref());
        let model = model
            .map_or(Ok(Model::default()), |name| name.parse().map_err(|it| anyhow!("{it}")))?;
        let l2 = option("l2").or(study.l2.as_ref()).map_or("cold".into(), |it| it.to_lowercase());
        let keeps_l2 = match l2.as_str() {
            "cold" => false,
            "keep" => true,
            other => bail!("l2 is cold or keep, not `{other}`"),
        };
        let axis = study.axes.iter().find(|axis| axis.key == "config");
        let name = axis.zip(option("config")).map(|(axis, name)| beside(&axis.folder, name));
        let name = &name.or(study.config.clone()).unwrap_or(model.default_preset().into());
        if !loaded.contains_key(name) {
            loaded.insert(name.clone(), load_settings(name)?);
        }
        let fields = varied().filter(|(key, _)| !OPTIONS.contains(key));
        let mut overrides = study.overrides.clone();
        overrides.extend(fields.map(|(key, value)| format!("{key}={value}")));
        let mut settings = loaded[name].clone().with(&overrides)?;

        let mut labels = asked.clone();
        for ((axis, choice), label) in study.axes.iter().zip(choices).zip(&mut labels) {
            let nearest = choice.is_from_range.then(|| settings.rounded_size(&axis.key));
            if let Some(size) = nearest.flatten() {
                *label = spell_size(size);
                settings = settings.with(&[format!("{}={size}", axis.key)])?;
            }
        }
        let config = settings.resolve()?;
        if model == Model::Reuse {
            check_for_reuse_model(study, &config)?;
        }

        let resolved = json!(config);
        let values = varied().map(|(key, label)| match key {
            "model" => model.name().into(),
            "l2" => l2.as_str().into(),
            _ => resolved
                .pointer(&format!("/{}", key.replace('.', "/")))
                .map_or(json!(label), Value::clone),
        });
        Ok(Self { values: values.collect(), asked, labels, model, keeps_l2, config })
    }

    /// All that it asks of a replay.
    pub fn to_json(&self) -> Value {
        let l2 = l2_mode(self.keeps_l2);
        json!({"model": self.model.name(), "l2": l2, "seed": self.config.seed, "config": self.config})
    }

    /// Its values for a table that people read.
    pub fn label_cells(&self) -> Vec<Cell> {
        self.labels.iter().map(|label| label.as_str().into()).collect()
    }
}

fn check_for_reuse_model(study: &Study, config: &Config) -> Result<()> {
    ensure!(!study.classify, "classify needs the hierarchy model; the reuse model always does");
    let by = study.level()?;
    let has_rows = matches!(by, Level::Line | Level::Site) || !by.is_of_parts();
    ensure!(has_rows, "rows by {} need the hierarchy model", by.name());
    // That model takes only some configs, and says so for any launch.
    let empty = LaunchBuilder::default().finish(LaunchInfo::default(), Vec::new())?;
    cachesim_reuse::simulate(&empty, Origin::default(), config)?;
    Ok(())
}

/// Names a point by its values, as in `l1.size=16KiB, l1.ways=4`.
pub(crate) fn describe<'a>(
    keys: impl IntoIterator<Item = &'a String>,
    labels: impl IntoIterator<Item = &'a String>,
) -> String {
    let pairs = keys.into_iter().zip(labels).map(|(key, label)| format!("{key}={label}"));
    pairs.collect::<Vec<_>>().join(", ")
}
