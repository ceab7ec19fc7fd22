"""Processes that take themselves for hosts of an NFS, by tests/nfs/shim.cpp."""

import os


def on_host(etasweep, name, lease=None, cache=1, **more):
    """The environment of a process on that host, with the test's folder as the mount."""
    shim = etasweep.binary.parent / "tests" / "nfs" / "nfs_shim.so"
    assert shim.exists(), "build the target nfs_shim"
    settings = {"NFS_HOST": name, "NFS_ROOT": etasweep.folder, "NFS_CACHE": cache, "LD_PRELOAD": shim, **more}
    if lease:
        settings["ETASWEEP_LEASE"] = lease
    return {**os.environ, **{key: str(value) for key, value in settings.items()}}
