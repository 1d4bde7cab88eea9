use wasmtime::ResourceLimiter;

pub(crate) const TABLE_ELEMENTS: usize = 100_000;

/// What a module may use on one page. Past a limit it traps, and the reading is `aborted`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Fuel for any page, at about one unit for each instruction.
    pub fuel: u64,
    /// More fuel for each byte of the body.
    pub fuel_per_byte: u64,
    /// Bytes of linear memory.
    pub memory: usize,
    /// Bytes of native stack.
    pub stack: usize,
    /// Bytes of output.
    pub output: usize,
}

impl Limits {
    /// For readings that will be stored.
    pub const COLLECTION: Self = Self {
        fuel: 1_000_000_000,
        fuel_per_byte: 2_000,
        memory: 512 << 20,
        stack: 512 << 10,
        output: 64 << 20,
    };

    /// For reproducing them. Fuel and stack use differ between hosts, so these are four times as high.
    pub const REPLAY: Self = Self {
        fuel: 4 * Self::COLLECTION.fuel,
        fuel_per_byte: 4 * Self::COLLECTION.fuel_per_byte,
        memory: 4 * Self::COLLECTION.memory,
        stack: 4 * Self::COLLECTION.stack,
        output: 4 * Self::COLLECTION.output,
    };
}

/// A refused `memory.grow` must trap: a module that saw it fail could give a different reading
/// under a different limit.
impl ResourceLimiter for Limits {
    fn memory_growing(
        &mut self,
        _: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        wasmtime::ensure!(
            desired <= self.memory,
            "the parser asked for more than its {} MiB of memory",
            self.memory >> 20
        );
        Ok(true)
    }

    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        Err(error.context("the parser's memory could not grow"))
    }

    fn table_growing(
        &mut self,
        _: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        wasmtime::ensure!(
            desired <= TABLE_ELEMENTS,
            "the parser asked for more than {TABLE_ELEMENTS} table elements"
        );
        Ok(true)
    }

    fn table_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        Err(error.context("the parser's table could not grow"))
    }
}
