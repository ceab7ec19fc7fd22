"""The files that `plot` reads and writes, and the surroundings that it is started from."""

import os
import resource

import h5py
import pytest
from etasweep import load, studies
from etasweep.command_line import main
from etasweep.files import replace_file


def test_a_failed_write_leaves_the_old_picture(etasweep, small_archive):
    picture = etasweep.folder / "a.png"
    picture.write_bytes(b"old")

    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    words = ["plot", small_archive, "--study", "single", "-o", picture.name]
    done = etasweep(*words, status=1, preexec_fn=small_files)
    assert "cannot write a.png: File too large" in done.stderr
    assert picture.read_bytes() == b"old"
    assert list(etasweep.folder.iterdir()) == [picture]


def test_a_replaced_file_keeps_its_link_and_permissions(tmp_path):
    picture, link = tmp_path / "a.png", tmp_path / "link.png"
    picture.write_bytes(b"old")
    picture.chmod(0o640)
    os.utime(picture, (0, 0))
    link.symlink_to(picture.name)
    replace_file(link, b"new")
    assert link.is_symlink() and picture.read_bytes() == b"new"
    assert picture.stat().st_mode & 0o777 == 0o640
    assert picture.stat().st_mtime > 0


@pytest.mark.parametrize("expand_refs", [False, True])
def test_a_copy_made_with_h5py_reads_as_the_original(small_archive, tmp_path, expand_refs):
    copy = tmp_path / "copy.h5"
    with h5py.File(small_archive) as source, h5py.File(copy, "w") as target:
        target.attrs.update(source.attrs)
        for name in ("curves", "units"):
            source.copy(name, target, expand_refs=expand_refs)
        target["curves/mine"] = [1, 2, 3]
    assert studies(copy) == ["curves", "units"]
    for name in studies(copy):
        assert load(copy, name).identical(load(small_archive, name))
    assert main(["plot", str(copy), "--study", "units", "--dpi", "30", "-o", str(tmp_path / "a.png")]) == 0


@pytest.mark.parametrize("backend", ["module://absent_notebook.backend_inline", "inline"])
def test_a_notebooks_backend_is_ignored(etasweep, small_archive, backend):
    etasweep("plot", small_archive, "--study", "single", env=os.environ | {"MPLBACKEND": backend})
    assert (etasweep.folder / "single.png").read_bytes().startswith(b"\x89PNG")
