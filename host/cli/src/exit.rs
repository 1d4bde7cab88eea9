use std::io::ErrorKind;
use std::process::ExitCode;

use pricetrail_history::Progress;
use pricetrail_model::UsageError;

use crate::logging;

/// How a command ended, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    Done,
    /// It finished, but a person must look.
    Attention,
    /// Wrong usage or settings.
    Usage,
    Failed,
}

impl Exit {
    pub(crate) fn attention_if(needed: bool) -> Self {
        if needed { Self::Attention } else { Self::Done }
    }

    /// How a command ends that goes on past damaged pages. It says so if there were any.
    pub(crate) fn after_damage(progress: &Progress) -> Self {
        if progress.damaged() > 0 {
            logging::note("Damaged pages were left out: `pricetrail audit` names them all.");
        }
        Self::attention_if(progress.damaged() > 0)
    }

    /// Shows an error, and says how it ends the command.
    pub(crate) fn report(error: &anyhow::Error) -> Self {
        // `pricetrail rows | head` is not a failure.
        if error
            .downcast_ref::<crate::output::StdoutError>()
            .is_some_and(|error| error.0.kind() == ErrorKind::BrokenPipe)
        {
            return Self::Done;
        }
        logging::error(&format!("{error:#}"));
        if error.chain().any(|cause| cause.is::<UsageError>()) { Self::Usage } else { Self::Failed }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Done => 0,
            Exit::Failed => 1,
            Exit::Usage => 2,
            Exit::Attention => 3,
        })
    }
}
