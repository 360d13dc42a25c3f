"""What a new process loads and says."""

import subprocess
import sys

import pytest
from scenes import noisy, photograph

from pixtune import io
from pixtune.core.arrays import cast

LISTING_MODULES = "import sys; from pixtune.cli.app import run; assert run(sys.argv[1:]) == 0; print(*sys.modules)"

COMPILING = """
from pixtune.cli.compiling import announcing_compilation
from pixtune.cli.messages import messages_on_stderr
from pixtune.core.jit import kernel

@kernel
def double(x):
    return 2 * x

with messages_on_stderr():
    announcing_compilation(lambda: (double(1), double(1.0)))()
"""


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)


def test_help_loads_no_numerical_library():
    assert not {"numpy", "numba"} & set(python("-c", LISTING_MODULES, "denoise", "--help").stdout.split())


def test_denoising_a_png_loads_no_library_of_another_job(tmp_path):
    io.write(tmp_path / "in.png", cast(noisy(photograph()), "uint8"))
    ran = python("-c", LISTING_MODULES, "denoise", tmp_path / "in.png", "-o", tmp_path / "out.png", "--method", "nlm")
    assert not {"astropy", "dask", "matplotlib", "rich", "skimage", "tifffile", "zarr"} & set(ran.stdout.split())


@pytest.mark.parametrize(("cache", "expected"), [("home", [1, 0]), ("script.py/nowhere", [1, 1])])
def test_read_only_install_compiles_and_says_so(tmp_path, monkeypatch, cache, expected):
    (tmp_path / "script.py").write_text(COMPILING)
    (tmp_path / "__pycache__").touch()  # stops even root from making the folder
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    for name in "HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(name, str(tmp_path / cache))
    assert [python(tmp_path / "script.py").stderr.count("compiling") for _ in range(2)] == expected
