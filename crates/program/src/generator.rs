//! Gets one kernel's variants, from the cache or else from the compiler.

use crate::cache::{self, Key};
use crate::loader::Loaded;
use crate::settings::SETTINGS;
use crate::{Binary, Error, pool};
use std::sync::Arc;
use weft_abi::protocol::{Code, Digest, Generate};
use weft_abi::variant::{Effort, Variant};

pub(crate) struct Generator {
    pub binary: Binary,
    pub program: Digest,
    pub kernel: u32,
    pub name: String,
}

impl Generator {
    pub fn generate(&self, variant: &Variant) -> Result<Arc<Loaded>, Error> {
        let job = self.job(variant);
        let key = Key::new("code", &job);
        let code = match cache::load(&key) {
            Some(code) => code,
            None => pool::generate(&job, self.binary.bitcode()).inspect(|code| cache::store(&key, code))?,
        };
        self.load(code, variant, &key)
    }

    /// The schedule that an earlier process found fastest. `variant` names schedule 0.
    pub fn recall_winner(&self, variant: &Variant) -> Option<Arc<Loaded>> {
        let winner = with_schedule(variant, cache::load(&Key::new("winner", &self.job(variant)))?);
        let key = Key::new("code", &self.job(&winner));
        self.load(cache::load(&key)?, &winner, &key).ok()
    }

    pub fn record_winner(&self, variant: &Variant, schedule: u8) {
        cache::store(&Key::new("winner", &self.job(variant)), &schedule);
    }

    fn job(&self, variant: &Variant) -> Generate {
        let (isa, width, check) = (SETTINGS.isa, SETTINGS.width, SETTINGS.check_file.is_some());
        Generate { program: self.program, kernel: self.kernel, variant: variant.clone(), isa, width, check }
    }

    fn load(&self, code: Code, variant: &Variant, key: &Key) -> Result<Arc<Loaded>, Error> {
        let name: String = self.name.chars().filter(|&c| c.is_ascii_alphanumeric() || c == '_').take(64).collect();
        let effort = match variant.effort {
            Effort::Quick => "quick".to_owned(),
            Effort::Tuned { schedule, .. } => format!("tuned{schedule}"),
        };
        let loaded = Loaded::new(code, &format!("{name}-{effort}-{}.so", &key.name()[..16]));
        loaded.map(Arc::new).map_err(|error| Error::Failed(format!("error: cannot load kernel '{name}': {error}\n")))
    }
}

pub(crate) fn with_schedule(variant: &Variant, number: u8) -> Variant {
    let mut variant = variant.clone();
    if let Effort::Tuned { schedule, .. } = &mut variant.effort {
        *schedule = number;
    }
    variant
}
