//! The gain and the delta, for all channels or for each.

use super::taps::check_finite;
use crate::{
    Device, Error, Result,
    runtime::{Table, TableCache},
};
use selvedge_kernel::block::tile::Linear;
use std::{slice, sync::Arc};

#[derive(Clone, Debug)]
pub(super) struct Scaling {
    values: [Values; 2],
    /// By whether there is no delta.
    table: Arc<TableCache<bool>>,
}

#[derive(Clone, Debug)]
pub(super) enum Values {
    All(f32),
    Each(Arc<[f32]>),
}

impl Values {
    fn as_slice(&self) -> &[f32] {
        match self {
            Self::All(value) => slice::from_ref(value),
            Self::Each(values) => values,
        }
    }
}

impl Default for Scaling {
    fn default() -> Self {
        Self::new([Values::All(1.0), Values::All(0.0)])
    }
}

impl Scaling {
    fn new(values: [Values; 2]) -> Self {
        Self { values, table: Arc::default() }
    }

    pub fn with_gain(self, gain: Values) -> Self {
        let [_, delta] = self.values;
        Self::new([gain, delta])
    }

    pub fn with_delta(self, delta: Values) -> Self {
        let [gain, _] = self.values;
        Self::new([gain, delta])
    }

    /// The gains alone, which keep their table with this one's.
    pub fn without_delta(&self) -> Self {
        Self { values: [self.values[0].clone(), Values::All(0.0)], table: self.table.clone() }
    }

    /// For an input of so many channels, or whatever else the `operation` calls each.
    pub fn check(&self, operation: &'static str, channels: usize, noun: &str) -> Result<()> {
        let names = [["gain", "channel_gains"], ["delta", "channel_deltas"]];
        self.values.iter().zip(names).try_for_each(|(values, [all, each])| match values {
            Values::All(value) => check_finite(all, &[*value]),
            Values::Each(values) if values.len() == channels => check_finite(each, values),
            Values::Each(values) => {
                let needs = format!("{channels}, one for each {noun}");
                Err(Error::argument(operation, each, format!("{} values", values.len()), needs))
            }
        })
    }

    /// Whether it counts the channels, even if their values are the same.
    pub fn is_for_each(&self) -> bool {
        self.values.iter().any(|values| matches!(values, Values::Each(_)))
    }

    /// The gain and the delta, if no channels differ.
    pub fn uniform(&self) -> Option<[f32; 2]> {
        let [gain, delta] = self.values.each_ref().map(|values| {
            let (&first, rest) = values.as_slice().split_first().unwrap_or((&0.0, &[]));
            rest.iter().all(|&value| value == first).then_some(first)
        });
        Some([gain?, delta?])
    }

    /// A pair for each channel. It has been checked.
    pub fn table(&self, device: &Device) -> Result<Arc<Table<()>>> {
        self.table.get(device, matches!(self.values[1], Values::All(0.0)), || {
            let channels = self.values.iter().map(|values| values.as_slice().len()).max();
            let pairs = self.each().take(channels.unwrap_or(1));
            (
                pairs
                    .flat_map(|Linear { gain, delta }| [gain, delta])
                    .flat_map(f32::to_le_bytes)
                    .collect(),
                (),
            )
        })
    }

    /// That of each channel, without end. It has been checked.
    pub fn each(&self) -> impl Iterator<Item = Linear> {
        let [gains, deltas] = self.values.each_ref().map(|values| values.as_slice().iter().cycle());
        gains.zip(deltas).map(|(&gain, &delta)| Linear { gain, delta })
    }
}
