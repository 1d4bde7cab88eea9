//! Durable and cheap use of a local disk.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

/// Makes new names durable. Writers to one folder share a sync, which costs more than their writes.
#[derive(Default)]
pub(crate) struct FolderSyncs(Mutex<HashMap<PathBuf, Arc<Queue>>>);

#[derive(Default)]
struct Queue {
    asked: AtomicU64,
    /// How many of those who asked have been served. Its holder is the one who syncs.
    served: Mutex<u64>,
}

impl FolderSyncs {
    /// Returns after a sync of `folder` that began after this call did.
    pub(crate) fn sync(&self, folder: &Path) -> io::Result<()> {
        let queue = {
            let mut queues = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            queues.retain(|_, queue| Arc::strong_count(queue) > 1);
            queues.entry(folder.to_owned()).or_default().clone()
        };
        let ticket = queue.asked.fetch_add(1, Ordering::SeqCst);
        let mut served = queue.served.lock().unwrap_or_else(PoisonError::into_inner);
        if *served <= ticket {
            let waiting = queue.asked.load(Ordering::SeqCst);
            sync_folder(folder)?;
            *served = waiting;
        }
        Ok(())
    }
}

fn sync_folder(path: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(path)?.sync_all() } else { Ok(()) }
}

/// Like `create_dir_all`, but each new folder survives a power cut.
pub(crate) fn make_folder(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    make_folder(parent(path))?;
    fs::create_dir_all(path)?;
    sync_folder(parent(path))
}

pub(crate) fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A small file, if the kernel can give it without waiting for the disk. Handing that read to
/// another thread would cost more than the read.
#[cfg(target_os = "linux")]
pub(crate) fn read_if_cached(path: &Path) -> Option<Vec<u8>> {
    use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
    use rustix::io::{ReadWriteFlags, preadv2};

    const SMALL: u64 = 64 << 10;

    let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK;
    let file = File::from(openat2(CWD, path, flags, Mode::empty(), ResolveFlags::CACHED).ok()?);
    let size = file.metadata().ok().filter(|file| file.is_file() && file.len() <= SMALL)?.len();
    let mut bytes = vec![0; size as usize];
    let read = preadv2(&file, &mut [io::IoSliceMut::new(&mut bytes)], 0, ReadWriteFlags::NOWAIT);
    (read == Ok(bytes.len())).then_some(bytes)
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn read_if_cached(_: &Path) -> Option<Vec<u8>> {
    None
}
