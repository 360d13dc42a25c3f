"""What a new process loads and says."""

import subprocess
import sys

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


def test_only_the_first_run_says_that_it_compiles(tmp_path):
    (tmp_path / "script.py").write_text(COMPILING)
    assert [python(tmp_path / "script.py").stderr.count("compiling") for _ in range(2)] == [1, 0]
