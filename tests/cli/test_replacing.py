"""When an archive is replaced, and what its successor keeps."""

import os
import struct

import pytest

JOB = {"model": "batch", "measure": "critical", "runs": 2, "params": {"alpha": [1, 2], "N": 5}}
ACL = "system.posix_acl_access"


def acl_that_lets_read(user):
    anyone = 2**32 - 1
    entries = [(1, 6, anyone), (2, 4, user), (4, 0, anyone), (16, 4, anyone), (32, 0, anyone)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)


@pytest.fixture
def archive(etasweep):
    etasweep("run", etasweep.job(**JOB))
    return etasweep.folder / "job.h5"


@pytest.mark.parametrize("setting", ["seed=0", "alpha=2", "runs=1"])
def test_a_run_with_nothing_to_compute_leaves_the_archive_alone(etasweep, archive, setting):
    before = archive.stat()
    etasweep("run", "job.yaml", "--set", setting)
    assert (archive.stat().st_ino, archive.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    assert sorted(os.listdir(etasweep.folder)) == ["job.h5", "job.yaml"]


def test_the_group_and_the_mode_stay(etasweep, archive):
    groups = [4242] if os.geteuid() == 0 else [group for group in os.getgroups() if group != os.getegid()]
    if not groups:
        pytest.skip("this user is in one group only")
    os.chown(archive, -1, groups[0])
    archive.chmod(0o660)
    before = archive.stat()
    etasweep("run", "job.yaml", "--set", "alpha=3")
    assert archive.stat().st_ino != before.st_ino
    assert (archive.stat().st_gid, archive.stat().st_mode) == (before.st_gid, before.st_mode)


def test_access_lists_stay_and_the_folders_are_not_added(etasweep, archive):
    try:
        os.setxattr(etasweep.folder, "system.posix_acl_default", acl_that_lets_read(4343))
    except OSError:
        pytest.skip("this file system has no access lists")
    etasweep("run", "job.yaml", "--set", "alpha=3")
    assert ACL not in os.listxattr(archive)
    os.setxattr(archive, ACL, acl_that_lets_read(4242))
    etasweep("run", "job.yaml", "--set", "alpha=4")
    assert os.getxattr(archive, ACL) == acl_that_lets_read(4242)
