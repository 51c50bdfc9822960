//! Constant data that an operation uploads once for each device, such as its taps.

use super::{allocation::Allocation, device::Device};
use crate::{Result, sync::lock};
use std::{
    fmt,
    sync::{Arc, Mutex},
};

/// Read-only device memory, with what the host must remember about its contents.
pub(crate) struct Table<V> {
    pub memory: Arc<Allocation>,
    pub facts: V,
}

/// An operation's tables, by device and key.
pub(crate) struct TableCache<K, V = ()>(Mutex<Vec<(K, Arc<Table<V>>)>>);

impl<K: PartialEq, V> TableCache<K, V> {
    /// The table for `key`, made by `build` on first use. Any stream may read it at once.
    pub fn get(
        &self,
        device: &Device,
        key: K,
        build: impl FnOnce() -> (Vec<u8>, V),
    ) -> Result<Arc<Table<V>>> {
        device.check_process()?;
        let mut tables = lock(&self.0);
        let known =
            tables.iter().find(|(known, table)| *known == key && table.memory.device() == device);
        if let Some((_, table)) = known {
            return Ok(table.clone());
        }
        let (contents, facts) = build();
        let table = Arc::new(Table { memory: Allocation::settled(device, &contents)?, facts });
        tables.push((key, table.clone()));
        Ok(table)
    }
}

impl<K, V> Default for TableCache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K, V> fmt::Debug for TableCache<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TableCache").finish_non_exhaustive()
    }
}
