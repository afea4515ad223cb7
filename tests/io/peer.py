"""Checks shapecast against NumPy and safetensors: they write, the C++ tests read and write, and they read that.

usage: peer.py TEST_PROGRAM npy|npz|safetensors. Exits with 77 if a module that it needs is missing.
"""
import io
import itertools
import os
import pathlib
import subprocess
import sys
import tempfile
import warnings
import zipfile
from unittest import mock

program, kind = sys.argv[1:]
try:
    import numpy as np

    if kind == "safetensors":
        import safetensors.numpy
except ImportError as error:
    print(f"Skipped: {sys.executable}: {error}")
    sys.exit(77)

NAMES = """bool uint8 uint16 uint32 uint64 int8 int16 int32 int64 float16 float32 float64 longdouble complex64
           complex128 clongdouble""".split()
random = np.random.default_rng(9)


def sample(name, shape):
    """Values from the whole range of an integer type, or with every digit of a floating one."""
    dtype = np.dtype(name)
    if dtype.kind == "b":
        return np.asarray(random.random(shape) < 0.5)
    if dtype.kind in "iu":
        return np.asarray(random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True))
    real, imaginary = random.integers(0, 300, (2, *shape)).astype(np.longdouble) / 3
    return np.asarray(real - 1j * imaginary if dtype.kind == "c" else real).astype(dtype)


def run_cpp():
    subprocess.run([program, "[peer]"], env={**os.environ, "SHAPECAST_PEER_FOLDER": str(folder)}, check=True)


def check_same(got, wanted, what):
    same_type = got.dtype.newbyteorder("<") == wanted.dtype.newbyteorder("<")
    if not (same_type and np.array_equal(got, wanted, equal_nan=True)):
        sys.exit(f"{what}: got {got!r}, wanted {wanted!r}")


def check(condition, what):
    if not condition:
        sys.exit(f"failed: {what}")


def check_npy():
    written = {}
    shapes = [(), (5,), (3, 0), (2, 3, 4)]
    for number, (name, shape, byte_order, order) in enumerate(itertools.product(NAMES, shapes, "<>", "CF")):
        path = folder / f"{name}-{number}.npy"
        written[path] = np.array(sample(name, shape), np.dtype(name).newbyteorder(byte_order), order=order)
        with open(path, "wb") as file:
            np.lib.format.write_array(file, written[path], version=(1 + number % 3, 0))
    casts = {name: sample(name, (600,)) for name in NAMES}
    for name, array in casts.items():
        with open(folder / f"{name}.cast", "wb") as file:
            np.save(file, array)
    run_cpp()

    for path, array in written.items():
        copy = np.load(f"{path}.copy")
        check_same(copy, array, path.name)
        check(array.itemsize == 1 or copy.dtype.str[0] != array.dtype.str[0], f"the byte order of {path.name}")
        check(np.isfortran(copy) or array.ndim < 3 or np.isfortran(array) == (array.dtype.str[0] == ">"), path.name)
    warnings.simplefilter("ignore")  # about overflow and imaginary parts
    for (source, array), target in itertools.product(casts.items(), NAMES):
        # NumPy calls it safe to round a 64-bit integer to a double.
        rounds = source in ("int64", "uint64") and target in ("float64", "complex128")
        path = folder / f"{source}.cast.{target}.{'lossless' if np.can_cast(source, target) and not rounds else 'lossy'}"
        check(path.exists(), f"{path.name} was written")
        check_same(np.load(path), array.astype(target), path.name)


class Stream(io.FileIO):
    """zipfile puts the sizes after the data if it cannot seek."""

    def seek(self, *arguments):
        raise OSError


def check_npz():
    arrays = {name: sample(name, (3, 50)) for name in NAMES}
    arrays.update(fortran=sample("float32", (4, 5)).T, big=sample("int32", (7,)).astype(">i4"), größe=np.array(1.5))
    others = dict(text=np.array(["a"]), records=np.zeros(2, [("a", "i4"), ("b", [("c", "f4", 2)])]))
    others.update(objects=np.array([{}, None]))
    for save in (np.savez, np.savez_compressed):
        save(folder / f"{save.__name__}.npz", **others, **arrays)
        with Stream(folder / f"{save.__name__}-stream.npz", "w+") as file:
            save(file, **arrays)
        # With these limits, zipfile writes every zip64 field, as it would above 4 GiB.
        with mock.patch.multiple(zipfile, ZIP64_LIMIT=10, ZIP_FILECOUNT_LIMIT=1):
            save(folder / f"{save.__name__}-zip64.npz", **arrays)
        check(b"PK\6\6" in (folder / f"{save.__name__}-zip64.npz").read_bytes(), "the file is zip64")
    with zipfile.ZipFile(folder / "savez.npz", "a") as file:
        file.writestr("notes.txt", "no array")
    np.savez(folder / "empty.npz")
    run_cpp()

    for path, how in itertools.product(sorted(folder.glob("*.npz")), ("stored", "deflated")):
        with np.load(f"{path}.{how}") as copy:
            check(copy.files == ([] if path.stem == "empty" else list(arrays)), f"the names in {path.name}")
            for name in copy.files:
                check_same(copy[name], arrays[name], f"{path.name}, {name}")
                method = zipfile.ZIP_STORED if how == "stored" else zipfile.ZIP_DEFLATED
                check(copy.zip.getinfo(f"{name}.npy").compress_type == method, f"{name} is {how}")


def check_safetensors():
    has_complex = tuple(map(int, safetensors.__version__.split(".")[:2])) >= (0, 7)
    names = NAMES[: NAMES.index("longdouble")] + ["complex64"] * has_complex
    arrays = {f'{name} "{shape}" é': sample(name, shape) for name in names for shape in [(), (0, 2), (3, 5)]}
    metadata = {"format": "np", "größe": 'a "b"\n'}
    path = str(folder / "all.safetensors")
    safetensors.numpy.save_file(arrays, path, metadata)
    run_cpp()

    with safetensors.safe_open(f"{path}.copy", "np") as copy:
        check(copy.metadata() == metadata and sorted(copy.keys()) == sorted(arrays), "the names and metadata")
        for name, array in arrays.items():
            check_same(copy.get_tensor(name), array, name)


with tempfile.TemporaryDirectory() as temporary:
    folder = pathlib.Path(temporary)
    {"npy": check_npy, "npz": check_npz, "safetensors": check_safetensors}[kind]()
print(f"{kind} files agree, with NumPy {np.__version__}")
