"""Sets the C library's allocator for a process that decodes one large picture after another."""

import ctypes

# The numbers of glibc's `mallopt`.
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8
_C_LIBRARY = ctypes.CDLL(None)


def reuse_freed_memory() -> None:
    """Has every thread take its next picture's memory from what any other has freed.

    By default each camera's thread would keep a pool of its own, the size of a few pictures, or
    hand the pages back and pay to have them zeroed again. Other C libraries are left as they are.
    """
    if mallopt := getattr(_C_LIBRARY, "mallopt", None):
        mallopt(_ARENA_MAX, 1)
        mallopt(_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(_TRIM_THRESHOLD, 64 * 2**20)


def return_freed_memory() -> None:
    """Gives back what a busy moment took, such as many cameras' starting at once."""
    if trim := getattr(_C_LIBRARY, "malloc_trim", None):
        trim(0)
