"""A place for numba's compiled kernels when the installation and the home folder are both read-only."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path


def ensure_kernel_cache() -> None:
    """Point numba to a temporary folder if it can write to none of its own. Call this before any kernel is defined."""
    if any(_can_write(folder) for folder in _numbas_folders()):
        return
    with suppress(OSError):  # with no temporary folder either, the commands without kernels still run
        os.environ["NUMBA_CACHE_DIR"] = str(_private_folder())
    if "numba" in sys.modules:
        sys.modules["numba"].config.reload_config()


def _numbas_folders() -> list[Path]:
    """Where numba tries to cache: the folder that the user named, beside the source, and the user's own cache."""
    if sys.platform == "win32":
        user_cache = os.environ.get("LOCALAPPDATA", "~/AppData/Local")
    elif sys.platform == "darwin":
        user_cache = "~/Library/Caches"
    else:
        user_cache = os.environ.get("XDG_CACHE_HOME", "~/.cache")
    named = os.environ.get("NUMBA_CACHE_DIR")
    usual = [Path(__file__).parent / "__pycache__", Path(os.path.expanduser(user_cache), "numba")]
    return [Path(named), *usual] if named else usual


def _can_write(folder: Path) -> bool:
    """Whether we can write in the folder, or make it."""
    nearest = next((path for path in (folder, *folder.parents) if os.path.exists(path)), folder)
    return os.path.isdir(nearest) and os.access(nearest, os.W_OK | os.X_OK)


def _private_folder() -> Path:
    """A temporary folder that later runs find again. Numba runs what it finds there, so it must be ours alone."""
    import atexit
    import shutil
    import tempfile

    if sys.platform == "win32":  # where each user has a temporary folder of their own
        return Path(tempfile.gettempdir(), "tractwise-kernels")
    folder = Path(tempfile.gettempdir(), f"tractwise-kernels-{os.getuid()}")
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    status = folder.lstat()
    open_to_others = status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    if stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not open_to_others:
        return folder
    for_this_run = tempfile.mkdtemp(prefix="tractwise-kernels-")
    atexit.register(shutil.rmtree, for_this_run, ignore_errors=True)
    return Path(for_this_run)
