//! Memory for weights and caches, and for threads that write parts of one buffer.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};
use std::slice;

use half::f16;
use memmap2::{MmapMut, MmapOptions};

use crate::{Error, Result};

/// Zeroes that cost no memory until they are written, and go back to the system when they are dropped.
pub struct Pages(MmapMut);

impl Pages {
    /// For what is filled at once and then read from end to end. Huge pages spare the address translations.
    pub fn dense(bytes: usize) -> Result<Self> {
        let map = MmapMut::map_anon(bytes).map_err(Error::Memory)?;
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self(map))
    }

    /// For what is filled a little in many places.
    pub fn sparse(bytes: usize) -> Result<Self> {
        let map = MmapOptions::new().len(bytes).no_reserve_swap().map_anon().map_err(Error::Memory)?;
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::NoHugePage);
        Ok(Self(map))
    }

    pub(super) fn halves(&mut self) -> &mut [f16] {
        // SAFETY: pages are aligned, and any two bytes are an `f16`.
        unsafe { slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), self.0.len() / 2) }
    }
}

impl Deref for Pages {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl DerefMut for Pages {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

/// A slice of which several threads each write their own parts.
pub struct Disjoint<'a, T> {
    items: *mut [T],
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: no item is reached from two threads, as the callers of `part` promise.
unsafe impl<T: Send> Sync for Disjoint<'_, T> {}

impl<'a, T> Disjoint<'a, T> {
    pub fn new(items: &'a mut [T]) -> Self {
        Self { items, borrow: PhantomData }
    }

    /// # Safety
    /// No other part that is in use may overlap `range`.
    #[allow(clippy::mut_from_ref)]
    pub unsafe fn part(&self, range: Range<usize>) -> &mut [T] {
        assert!(range.start <= range.end && range.end <= self.items.len());
        // SAFETY: the range is within the slice, and the caller has it alone.
        unsafe { slice::from_raw_parts_mut(self.items.cast::<T>().add(range.start), range.len()) }
    }
}
