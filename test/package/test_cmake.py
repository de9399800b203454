"""Graft as its users get it, from outside the checkout."""

import json
import os
import re
import shutil
import sys
import tarfile
from collections import Counter
from pathlib import Path

import onnx
import pytest
from conftest import BUILD, EXAMPLE, ROOT, assert_optimized, build, operators, run

HERE = Path(__file__).parent
SYSTEM = {"PATH": "/usr/bin:/bin"}


def build_example(name, installed, tmp_path):
    source = shutil.copytree(ROOT / "examples" / name, tmp_path / "source")
    return build(source, tmp_path / "build", f"-DCMAKE_PREFIX_PATH={installed}")


def all_operators(graph):
    for node in graph.node:
        yield node.op_type
        for attribute in node.attribute:
            yield from all_operators(attribute.g)


def test_headers_and_libraries_show_only_graft(installed):
    for header in (installed / "include").rglob("*.h"):
        for name in re.findall(r'#include [<"](.*)[>"]', header.read_text()):
            assert "/" not in name or (installed / "include" / name).exists(), f"{header} includes {name}"
    for library in ("libgraft.so", "libgraft-std.so"):
        symbols = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", installed / "lib" / library).split()
        assert symbols and all(re.match(r"_Z[A-Z]+5graft|graft_", symbol) for symbol in symbols)
        needs = run("readelf", "--dynamic", "--version-info", installed / "lib" / library)
        assert not re.search(r"onnx|protobuf|LLVM|antlr|GLIBCXX_3\.4\.3[1-9]|CXXABI_1\.3\.1[4-9]", needs)


def declared_symbols(node):
    if "mangledName" in node:
        yield node["mangledName"]
    if node.get("kind") in ("NamespaceDecl", "CXXRecordDecl", "FriendDecl"):
        for inner in node.get("inner", []):
            yield from declared_symbols(inner)


def names_of(symbols):
    """Without parameters, since compilers spell a few types differently."""
    return {re.sub(r"\[abi:\w+\]", "", name) for name in run("c++filt", "--no-params", *symbols).splitlines()}


def test_every_binary_exports_what_the_headers_declare(installed, tmp_path):
    headers = [path for path in (installed / "include").rglob("*.h") if path.name != "pattern_ops.h"]
    (tmp_path / "all.cpp").write_text("".join(f'#include "{header}"\n' for header in headers))
    dump = ["-fsyntax-only", "-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=graft"]
    trees = run("clang++-22", "-std=c++20", "-I", installed / "include", *dump, tmp_path / "all.cpp")
    declared = set(re.findall(r"(graft_\w+)\(", (installed / "include/graft/c.h").read_text())) | names_of(
        declared_symbols({"kind": "NamespaceDecl", "inner": json.loads(f"[{trees}]".replace("\n}\n{", "},{"))})
    )

    def functions(binary, *flags):
        rows = map(str.split, run("nm", "--defined-only", *flags, binary).splitlines())
        return names_of(name for _, kind, name in rows if kind in "Tt" and re.match(r"_ZN[KRO]*5graft|graft_", name))

    library = installed / "lib" / "libgraft.so"
    exported = functions(library, "--dynamic")
    assert "graft::loadModel" in exported and not exported - declared
    # The rest of what is declared is inline, and weak in the objects.
    objects = run("nm", "--defined-only", "--extern-only", *BUILD.glob("runtime/*.a"), *BUILD.glob("optimizer/*.a"))
    assert declared & names_of(re.findall(r" T (\w+)", objects)) == exported
    for binary in (library, installed / "bin" / "graft", *BUILD.glob("python/graft/_native.*.so")):
        assert functions(binary, "--dynamic") == exported
        assert re.search(r"soname: \[libgraft\.so\.\d+\.\d+\]", run("readelf", "--dynamic", binary))


def test_only_what_loads_libonnx_searches_the_environment(installed):
    for binary in ("lib/libgraft.so", "bin/graftc"):
        dynamic = run("readelf", "--dynamic", "--version-info", installed / binary)
        assert sys.prefix not in dynamic and not re.search(r"GLIBCXX_3\.4\.3[1-9]|CXXABI_1\.3\.1[4-9]", dynamic)


def test_no_binary_names_a_header_of_the_environment(installed):
    for binary in [*(installed / "bin").iterdir(), *(installed / "lib").glob("*.so")]:
        assert not re.search(re.escape(sys.prefix.encode()) + rb"/[\w/.+-]*include/", binary.read_bytes()), binary


def test_vendor_compiler_lowers_and_follows_its_imports(installed, tmp_path):
    folder = build_example("vendor_compiler", installed, tmp_path)
    said = run(folder / "acmec", EXAMPLE, tmp_path / "out.onnx")
    assert f"linear: {operators(tmp_path / 'out.onnx').count('Linear')}" in said and "linear: 0" not in said

    rules, imported = tmp_path / "source" / "lower.rules", tmp_path / "source" / "limits.rules"
    rules.write_text('import "limits.rules"\n' + rules.read_text().replace("where ", "where enabled() and "))
    for answer, fires in [("true", True), ("false", False)]:
        imported.write_text(f"fn enabled() = {answer}\n")
        run("cmake", "--build", folder)
        run(folder / "acmec", EXAMPLE, tmp_path / "out.onnx")
        assert ("Linear" in operators(tmp_path / "out.onnx")) == fires
    assert_optimized(tmp_path / "out.onnx")


def test_plugin_loads_from_the_installed_folder(installed, tmp_path):
    plugin = Path(shutil.copy(build_example("plugin", installed, tmp_path) / "npu.so", installed / "lib/graft/plugins"))
    listing = run(installed / "bin" / "graft", "list")
    plugin.unlink()
    assert "fuse_matmul_relu" in listing and "stamp" in listing


def test_dropout_remover(installed, tmp_path):
    folder = build_example("dropout_remover", installed, tmp_path)
    assert run(folder / "dropout-remover", EXAMPLE, tmp_path / "out.onnx") == "removed 0\n"


def test_cpp_patterns(installed, tmp_path):
    (tmp_path / "in.onnxtxt").write_text("""<ir_version: 8, opset_import: ["" : 18]>
        g (float[N,2] x, float[2,3] w, float[3] b) => (float[N,3] y) <float zero = {0}>
        { s = Add(zero, x) p = MatMul(s, w) y = Add(b, p) }""")
    folder = build_example("cpp_patterns", installed, tmp_path)
    run(folder / "cpp-patterns", tmp_path / "in.onnxtxt", tmp_path / "out.onnx")
    assert operators(tmp_path / "out.onnx") == ["Gemm"]


def test_toy_compiler_ends_with_the_operators_of_graft_opt(installed, tmp_path):
    """GRAFT_MODELS names a folder of further models."""
    toyc = build_example("own_ir", installed, tmp_path) / "toyc"
    assert len((ROOT / "examples" / "own_ir" / "adaptor.cpp").read_text().splitlines()) < 150
    others = sorted(Path(os.environ["GRAFT_MODELS"]).glob("*.onnx")) if "GRAFT_MODELS" in os.environ else []
    for model in [EXAMPLE, *others]:
        run(installed / "bin" / "graft", "opt", model, "-o", tmp_path / "out.onnx")
        expected = Counter(all_operators(onnx.load(tmp_path / "out.onnx").graph))
        del expected["Constant"]
        assert Counter(line.split()[0] for line in run(toyc, model).splitlines()) == expected, model


def test_golden_tests_need_only_the_installation(installed, tmp_path):
    folder = build_example("rule_tests", installed, tmp_path)
    test = tmp_path / "source" / "gates.onnxtxt"
    (tmp_path / "source" / "lit.cfg.py").unlink()
    run("ctest", "--test-dir", folder, "--no-tests=error")
    test.write_text(test.read_text().replace("y = Sigmoid", "y = Tanh"))
    with pytest.raises(AssertionError, match="y = Tanh"):
        run("ctest", "--test-dir", folder, "--output-on-failure")
    run(installed / "bin" / "graft-update-checks", test)
    run("ctest", "--test-dir", folder)


def test_c_host(installed, tmp_path):
    run(build_example("c_host", installed, tmp_path) / "optimize", EXAMPLE, tmp_path / "out.onnx")
    assert_optimized(tmp_path / "out.onnx")


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    archive = run(sys.executable, ROOT / "scripts" / "package.py", "--build", BUILD, "--output", folder).strip()
    with tarfile.open(archive) as file:
        file.extractall(folder / "some place", filter="data")
    return next((folder / "some place").iterdir())


@pytest.mark.slow
def test_c_host_on_the_archive_leaks_nothing(unpacked, tmp_path):
    flags = [
        "-std=c99",
        "-pedantic",
        "-Werror",
        "-fsanitize=address",
        "-I",
        unpacked / "include",
        "-L",
        unpacked / "lib",
    ]
    source = ROOT / "examples" / "c_host" / "optimize.c"
    run(
        os.environ["CC"],
        *flags,
        source,
        "-lgraft",
        f"-Wl,--allow-shlib-undefined,-rpath,{unpacked}/lib",
        "-o",
        tmp_path / "optimize",
    )
    rules = ROOT / "examples" / "rule_tests" / "gates.rules"
    run(tmp_path / "optimize", EXAMPLE, tmp_path / "out.onnx", rules, env={"ASAN_OPTIONS": "detect_leaks=1"})
    assert_optimized(tmp_path / "out.onnx")


@pytest.mark.slow
def test_archive_runs_with_an_empty_environment(unpacked, tmp_path):
    graft = unpacked / "bin" / "graft"
    run(graft, "convert", EXAMPLE, "-o", tmp_path / "in.onnxtxt", env={})
    trace = {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(tmp_path / "loaded")}
    run(graft, "opt", tmp_path / "in.onnxtxt", "-o", tmp_path / "out.onnx", "--verify", env=trace)
    loaded = next(tmp_path.glob("loaded.*")).read_text()
    assert "libonnxruntime" in loaded and sys.prefix not in loaded
    assert_optimized(tmp_path / "out.onnx")


@pytest.mark.slow
def test_fetch_content_and_threads(tmp_path):
    commit = run("git", "-C", ROOT, "rev-parse", "HEAD").strip()
    flags = [f"-DGRAFT_URL=file://{ROOT}", f"-DGRAFT_COMMIT={commit}", "-DCMAKE_CXX_FLAGS=-fsanitize=thread"]
    folder = build(HERE / "fetching", tmp_path, *flags)
    assert "[  PASSED  ]" in run(folder / "threads", cwd=ROOT)
    run(folder / "vendor_compiler" / "acmec", EXAMPLE, tmp_path / "out.onnx")
    assert "Linear" in operators(tmp_path / "out.onnx")


@pytest.mark.slow
@pytest.mark.skipif(
    not all(map(Path.exists, map(Path, ["/usr/bin/g++", "/usr/include/onnx", "/usr/lib/llvm-14/include/llvm"]))),
    reason="needs Debian's g++, libonnx-dev, libprotobuf-dev and llvm-14-dev",
)
def test_host_with_the_systems_compiler_and_libraries(installed, tmp_path):
    cmake, ninja = shutil.which("cmake"), shutil.which("ninja")
    flags = [f"-DCMAKE_PREFIX_PATH={installed}", f"-DCMAKE_MAKE_PROGRAM={ninja}", "-DCMAKE_CXX_COMPILER=/usr/bin/g++"]
    run(cmake, "-S", HERE / "system_host", "-B", tmp_path, "-G", "Ninja", *flags, env=SYSTEM)
    run(cmake, "--build", tmp_path, env=SYSTEM)
    assert not run(tmp_path / "host", EXAMPLE, tmp_path / "out.onnx", env=SYSTEM).startswith("0 ")
    assert_optimized(tmp_path / "out.onnx")
